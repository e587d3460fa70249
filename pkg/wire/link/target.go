package link

import (
	"cmp"
	"os"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
)

// Target is a NATS and the way into it.
type Target struct {
	Server, Creds string
	Access
}

// Resolve fills in what was not given: from the named context, the environment, the context that the environment
// names if none is named here, and the default server, in that order. Resolving the result again changes nothing.
//
// What the environment holds for one server is not taken to another. Beside a given server, its files still are.
func Resolve(given Target, context string) (Target, error) {
	saved, err := ReadContext(cmp.Or(context, os.Getenv("MUSTER_CONTEXT")))
	if err != nil {
		return Target{}, err
	}
	if context == "" && !saved.isFor(cmp.Or(given.Server, os.Getenv("NATS_URL"))) {
		saved = Target{}
	}
	environment, err := fromEnvironment(cmp.Or(given.Cert, saved.Cert))
	if err != nil {
		return Target{}, err
	}
	switch {
	case context != "" && !environment.isFor(cmp.Or(given.Server, saved.Server)):
		environment = Target{}
	case !environment.isFor(given.Server):
		environment.Access = environment.WithoutLogin()
		environment.TLSFirst = false
	}
	if user := os.Getenv("NATS_USER"); user == "" || user == saved.User && environment.hasLogin() {
		saved.Password = cmp.Or(saved.Password, os.Getenv("NATS_PASSWORD")) // So that it need not be saved.
	}
	fallback := Target{Server: nats.DefaultURL}
	if context != "" {
		return Merge(given, saved, environment, fallback), nil
	}
	return Merge(given, environment, saved, fallback), nil
}

// isFor reports false if both name servers, and have none in common.
func (t Target) isFor(servers string) bool {
	theirs := Addresses(servers)
	return t.Server == "" || servers == "" ||
		slices.ContainsFunc(Addresses(t.Server), func(own string) bool { return slices.Contains(theirs, own) })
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
	if t.outranksLogin() || !t.hasLogin() {
		t.Access = t.WithoutLogin()
	}
	return t
}

func (t Target) outranksLogin() bool { return t.Creds != "" || strings.Contains(t.Server, "@") }

// Files returns the settings that are paths, so that they can be made absolute.
func (t *Target) Files() []*string { return []*string{&t.Creds, &t.CA, &t.Cert, &t.Key, &t.NKey} }
