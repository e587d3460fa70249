package link

import (
	"cmp"
	"fmt"
	"net/url"
	"os"
	"strings"

	"github.com/nats-io/jwt/v2"
	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
)

// Inbox returns the prefix of the reply subjects of an agent, or of another holder of a fleet's credentials.
func Inbox(fleet wire.Fleet, holder string) string { return "_INBOX_" + string(fleet) + "." + holder }

// Access is the SDK's type of that name.
type Access struct {
	CA, Cert, Key, InboxPrefix  string
	TLSFirst                    bool
	User, Password, Token, NKey string
}

// Options returns what lets a client into those servers, with the credentials in a file if one is named.
// It reads the files, and names the one that is at fault.
func (a Access) Options(servers, creds string) (options []nats.Option, err error) {
	if err := checkServers(servers); err != nil {
		return nil, err
	}
	if creds == "" {
		options, err = a.login()
		if err != nil {
			return nil, err
		}
	} else {
		claims, err := ReadCreds(creds)
		if err != nil {
			return nil, err
		}
		for _, allowed := range claims.Sub.Allow {
			if prefix, all := strings.CutSuffix(allowed, ".>"); all && strings.HasPrefix(prefix, "_INBOX_") &&
				!strings.Contains(prefix, "*") {
				a.InboxPrefix = cmp.Or(a.InboxPrefix, prefix)
			}
		}
		options = append(options, nats.UserCredentials(creds))
	}
	if a.TLSFirst {
		options = append(options, nats.TLSHandshakeFirst())
	}
	if (a.Cert == "") != (a.Key == "") {
		return nil, wire.Errorf(wire.CodeInvalid, "give a TLS certificate and its key together")
	}
	if a.Cert != "" {
		options = append(options, nats.ClientCert(a.Cert, a.Key))
	}
	if a.CA != "" {
		options = append(options, nats.RootCAs(a.CA))
	}
	if a.InboxPrefix != "" {
		options = append(options, nats.CustomInboxPrefix(a.InboxPrefix))
	}
	var trial nats.Options
	for _, option := range options {
		if err := option(&trial); err != nil {
			return nil, wire.Errorf(wire.CodeInvalid, "%v", err)
		}
	}
	return options, nil
}

// ReadCreds returns what a .creds file claims. Its error never quotes the file.
func ReadCreds(path string) (*jwt.UserClaims, error) {
	if strings.Contains(path, "-----BEGIN") {
		return nil, wire.Errorf(wire.CodeInvalid, "give the path of a credentials file, not its contents")
	}
	file, err := os.ReadFile(path)
	if err != nil {
		return nil, fmt.Errorf("read the credentials: %w", err)
	}
	token, _ := jwt.ParseDecoratedJWT(file) // It never fails.
	claims, noToken := jwt.DecodeUserClaims(token)
	if _, noSeed := jwt.ParseDecoratedUserNKey(file); cmp.Or(noToken, noSeed) != nil {
		return nil, wire.Errorf(wire.CodeInvalid,
			"%s is not a NATS credentials file, which is UTF-8 text with a user's JWT and seed; make one with: "+
				"muster creds issue", path)
	}
	return claims, nil
}

// checkServers refuses a URL that NATS could not parse, since its own error would repeat the password.
func checkServers(servers string) error {
	for server := range strings.SplitSeq(servers, ",") {
		server = strings.TrimSpace(server)
		if !strings.Contains(server, "://") {
			server = "nats://" + server
		}
		if _, err := url.Parse(server); err != nil {
			return wire.Errorf(wire.CodeInvalid,
				"a server must be a URL such as nats://host:4222, "+
					"with any special character of a password escaped as %%XX")
		}
	}
	return nil
}
