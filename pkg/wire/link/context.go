package link

import (
	"bytes"
	"cmp"
	"errors"
	"io/fs"
	"maps"
	"os"
	"os/user"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// savedContext is a file of the nats command's. Synadia's natscontext reads one only to connect with it, and
// Muster needs the settings first: to rank them, to name the server in a run's record, and to hand them down.
type savedContext struct {
	URL         string `json:"url"`
	Creds       string `json:"creds"`
	User        string `json:"user"`
	Password    string `json:"password"`
	Token       string `json:"token"`
	NKey        string `json:"nkey"`
	CA          string `json:"ca"`
	Cert        string `json:"cert"`
	Key         string `json:"key"`
	InboxPrefix string `json:"inbox_prefix"`
	TLSFirst    bool   `json:"tls_first"`
	// The rest would change where or as whom it connects, so they are refused rather than ignored.
	NSC       string `json:"nsc"`
	JWT       string `json:"user_jwt"`
	Proxy     string `json:"socks_proxy"`
	CertStore string `json:"windows_cert_store"`
}

// ReadContext returns what the nats command has saved under a name, or in a .json file. No name gives nothing:
// the context that is selected there is never used. Its error never quotes a setting.
func ReadContext(name string) (Target, error) {
	if name == "" {
		return Target{}, nil
	}
	path := name
	if !IsContextFile(name) {
		path = filepath.Join(cmp.Or(os.Getenv("XDG_CONFIG_HOME"), expand("~/.config")), "nats", "context", name+".json")
	}
	file, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return Target{}, wire.Errorf(wire.CodeInvalid,
			"there is no NATS context %q (%s); list them with: nats context ls", name, path)
	}
	if err != nil {
		return Target{}, wire.Errorf(wire.CodeInvalid, "read NATS context %q: %v", name, err)
	}
	var c savedContext
	if wire.Unmarshal(bytes.TrimPrefix(file, []byte("\ufeff")), &c) != nil {
		return Target{}, wire.Errorf(wire.CodeInvalid,
			"%s is not a NATS context, which is JSON in UTF-8; make one with: nats context save", path)
	}
	if what := c.unsupported(); what != "" {
		return Target{}, wire.Errorf(wire.CodeInvalid, "NATS context %q has %s, which Muster cannot use; "+
			"save one with a credentials file, a user and password, a token or an NKey's file", name, what)
	}
	return Target{Server: c.URL, Creds: expand(c.Creds), Access: Access{
		CA: expand(c.CA), Cert: expand(c.Cert), Key: expand(c.Key), InboxPrefix: c.InboxPrefix, TLSFirst: c.TLSFirst,
		User: c.User, Password: c.Password, Token: c.Token, NKey: expand(c.NKey),
	}}, nil
}

// IsContextFile reports whether a context is named by the path of its file.
func IsContextFile(name string) bool { return strings.EqualFold(filepath.Ext(name), ".json") }

// reference matches a setting that the nats command would fetch from elsewhere, or decode.
var reference = regexp.MustCompile(`(?i)^(?:(?:op|nsc|env|file)://|data:)`)

func (c savedContext) unsupported() string {
	others := map[string]string{
		"nsc": c.NSC, "user_jwt": c.JWT, "socks_proxy": c.Proxy, "windows_cert_store": c.CertStore,
	}
	for _, name := range slices.Sorted(maps.Keys(others)) {
		if others[name] != "" {
			return "the setting " + name
		}
	}
	for _, path := range []string{c.Creds, c.NKey, c.CA, c.Cert, c.Key} {
		if scheme := reference.FindString(expand(path)); scheme != "" {
			return "a reference to " + scheme
		}
	}
	if scheme := cmp.Or(reference.FindString(c.Password), reference.FindString(c.Token)); scheme != "" {
		return "a reference to " + scheme
	}
	if c.Creds != "" && c.User+c.Token != "" {
		return "a user or a token beside its credentials file"
	}
	return ""
}

// expand reads a path as the nats command does, whose home is the account's and not $HOME.
func expand(path string) string {
	path = os.ExpandEnv(strings.TrimPrefix(path, "file://"))
	if rest, inHome := strings.CutPrefix(path, "~"); inHome {
		if account, err := user.Current(); err == nil {
			return account.HomeDir + rest
		}
	}
	return path
}
