package link

import (
	"cmp"
	"os"
	"slices"
	"strconv"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
)

// Variables returns the names of those that [Resolve] reads.
func Variables() []string {
	return []string{
		"NATS_URL", "NATS_CREDS", "NATS_CA", "NATS_CERT", "NATS_KEY", "MUSTER_INBOX_PREFIX",
		"NATS_USER", "NATS_PASSWORD", "NATS_TOKEN", "NATS_NKEY", "MUSTER_TLS_FIRST", "MUSTER_CONTEXT",
	}
}

// Target is a NATS and the way into it.
type Target struct {
	Server, Creds string
	Access
}

// Resolve fills in what was not given: from the named context, the environment, the context that the environment
// names if none is named here, and the default server, in that order. Resolving the result again changes nothing.
func Resolve(given Target, context string) (Target, error) {
	environment, err := fromEnvironment()
	if err != nil {
		return Target{}, err
	}
	saved, err := ReadContext(cmp.Or(context, os.Getenv("MUSTER_CONTEXT")))
	if err != nil {
		return Target{}, err
	}
	saved.Password = cmp.Or(saved.Password, environment.Password) // So that it need not be saved.
	fallback := Target{Server: nats.DefaultURL}
	if context != "" {
		return Merge(given, saved, environment, fallback), nil
	}
	return Merge(given, environment, saved, fallback), nil
}

func fromEnvironment() (Target, error) {
	tlsFirst, err := strconv.ParseBool(cmp.Or(os.Getenv("MUSTER_TLS_FIRST"), "false"))
	if err != nil {
		return Target{}, wire.Errorf(wire.CodeInvalid, "MUSTER_TLS_FIRST must be true or false")
	}
	t := Target{Server: os.Getenv("NATS_URL"), Creds: os.Getenv("NATS_CREDS"), Access: Access{
		CA: os.Getenv("NATS_CA"), Cert: os.Getenv("NATS_CERT"), Key: os.Getenv("NATS_KEY"),
		InboxPrefix: os.Getenv("MUSTER_INBOX_PREFIX"), TLSFirst: tlsFirst,
		User: os.Getenv("NATS_USER"), Password: os.Getenv("NATS_PASSWORD"),
		Token: os.Getenv("NATS_TOKEN"), NKey: os.Getenv("NATS_NKEY"),
	}}
	if t.User != "" && t.Password == "" { // As the nats command has it.
		t.User, t.Token = "", t.User
	}
	return t, nil
}

// Merge takes each setting from the first source that has it. The credential comes whole from one source.
func Merge(sources ...Target) Target {
	var t Target
	if i := slices.IndexFunc(sources, func(s Target) bool { return s.Creds != "" || s.hasLogin() }); i >= 0 {
		s := sources[i]
		t = Target{Creds: s.Creds, Access: Access{User: s.User, Password: s.Password, Token: s.Token, NKey: s.NKey}}
	}
	for _, s := range sources {
		t.Server, t.InboxPrefix = cmp.Or(t.Server, s.Server), cmp.Or(t.InboxPrefix, s.InboxPrefix)
		t.CA, t.Cert, t.Key = cmp.Or(t.CA, s.CA), cmp.Or(t.Cert, s.Cert), cmp.Or(t.Key, s.Key)
		t.TLSFirst = t.TLSFirst || s.TLSFirst
	}
	if t.Creds != "" || strings.Contains(t.Server, "@") || !t.hasLogin() {
		t.Access = t.WithoutLogin()
	}
	return t
}

// Environ returns the variables, as NAME=VALUE, from which [Resolve] gives a resolved target back.
// One with no value must be removed. Those that are left out would have no effect.
func (t Target) Environ() []string {
	tlsFirst := ""
	if t.TLSFirst {
		tlsFirst = "true"
	}
	variables := []string{
		"NATS_URL=" + t.Server, "NATS_CREDS=" + t.Creds, "NATS_CA=" + t.CA, "NATS_CERT=" + t.Cert, "NATS_KEY=" + t.Key,
		"MUSTER_INBOX_PREFIX=" + t.InboxPrefix, "MUSTER_TLS_FIRST=" + tlsFirst, "MUSTER_CONTEXT=",
	}
	if t.hasLogin() {
		variables = append(variables,
			"NATS_USER="+t.User, "NATS_PASSWORD="+t.Password, "NATS_TOKEN="+t.Token, "NATS_NKEY="+t.NKey)
	}
	return variables
}

// Files returns the settings that are paths, so that they can be made absolute.
func (t *Target) Files() []*string { return []*string{&t.Creds, &t.CA, &t.Cert, &t.Key, &t.NKey} }
