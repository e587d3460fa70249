package link

import (
	"errors"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nkeys"

	"github.com/muster/muster/pkg/wire"
)

// withContexts gives a test an environment with no settings, and contexts of which "prod" is selected.
func withContexts(t *testing.T, contexts map[string]string) {
	for _, name := range Variables() {
		t.Setenv(name, "")
	}
	home := t.TempDir()
	t.Setenv("XDG_CONFIG_HOME", home)
	err := errors.Join(os.MkdirAll(filepath.Join(home, "nats", "context"), 0o700),
		os.WriteFile(filepath.Join(home, "nats", "context.txt"), []byte("prod"), 0o600))
	for name, text := range contexts {
		err = errors.Join(err, os.WriteFile(filepath.Join(home, "nats", "context", name+".json"), []byte(text), 0o600))
	}
	if err != nil {
		t.Fatal(err)
	}
}

func setVariables(t *testing.T, variables []string) {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		t.Setenv(name, value)
	}
}

func TestEachSettingComesFromTheFirstSourceAndIsHandedDownWhole(t *testing.T) {
	const local, login = nats.DefaultURL, "NATS_USER=u NATS_PASSWORD=p "
	user := Target{Server: local, Access: Access{User: "u", Password: "p"}}
	prod := Access{User: "ops", Password: "saved", TLSFirst: true, CA: "ca.pem"}
	for name, c := range map[string]struct {
		given                Target
		context, environment string
		want                 Target
	}{
		"a selected context is not used": {environment: "NATS_CONTEXT=prod", want: Target{Server: local}},
		"a user":                         {environment: login, want: user},
		"a lone user is a token":         {environment: "NATS_USER=t", want: Target{local, "", Access{Token: "t"}}},
		"a lone password is nothing":     {environment: "NATS_PASSWORD=p", want: Target{Server: local}},
		"a file of credentials wins":     {environment: login + "NATS_CREDS=c", want: Target{Server: local, Creds: "c"}},
		"a given file wins":              {Target{Creds: "c"}, "", "NATS_NKEY=k", Target{Server: local, Creds: "c"}},
		"a URL's user wins":              {environment: "NATS_TOKEN=t NATS_URL=a:b@h", want: Target{Server: "a:b@h"}},
		"a named context is before the variables": {
			context: "prod", environment: login + "NATS_URL=h NATS_CREDS=c", want: Target{"prod:1", "", prod},
		},
		"the environment's context is after them": {
			environment: "MUSTER_CONTEXT=prod NATS_URL=h NATS_TOKEN=t",
			want:        Target{"h", "", Access{Token: "t", TLSFirst: true, CA: "ca.pem"}},
		},
		"only one context is read": {
			context: "open", environment: "MUSTER_CONTEXT=prod", want: Target{Server: "open:1"},
		},
		"flags are before a context": {
			given: Target{Server: "h", Creds: "c"}, context: "prod", want: Target{"h", "c", prod.WithoutLogin()},
		},
		"a password need not be saved": {
			context: "unsaved", environment: "NATS_PASSWORD=p", want: user,
		},
		"paths are expanded": {
			context: "paths", environment: "KEYS=/keys", want: Target{Server: local, Creds: "/keys/c"},
		},
	} {
		t.Run(name, func(t *testing.T) {
			withContexts(t, map[string]string{
				"prod": `{"url":"prod:1","user":"ops","password":"saved","tls_first":true,"ca":"ca.pem"}`,
				"open": "\ufeff{\r\n\"url\":\"open:1\"}", "unsaved": `{"user":"u"}`,
				"paths": `{"creds":"file://$KEYS/c"}`,
			})
			setVariables(t, strings.Fields(c.environment))
			resolves := func(what string, given Target, context string) {
				if got, err := Resolve(given, context); err != nil || got != c.want {
					t.Errorf("%s: got %+v, %v; want %+v", what, got, err, c.want)
				}
			}
			resolves("at first", c.given, c.context)
			resolves("again", c.want, c.context)
			setVariables(t, c.want.Environ())
			resolves("in a child", Target{}, "")
		})
	}
}

func TestWhatCannotBeUsedIsNamedButNotQuoted(t *testing.T) {
	user, err := nkeys.CreateUser()
	if err != nil {
		t.Fatal(err)
	}
	seed, _ := user.Seed()
	for saved, want := range map[string]string{
		`{"password":"private`:                   "is not a NATS context",
		`{"user":"u","password":"op://private"}`: "a reference to op://",
		`{"creds":"data:;base64,private"}`:       "a reference to data:",
		`{"socks_proxy":"private:1"}`:            "socks_proxy",
		`{"creds":"c","token":"private"}`:        "a token beside",
		`{"user":"private"}`:                     "set NATS_PASSWORD",
		`{"nkey":"` + string(seed) + `"}`:        "not the seed",
	} {
		withContexts(t, map[string]string{"prod": saved})
		target, err := Resolve(Target{}, "prod")
		if err == nil {
			_, err = target.Options(target.Server, target.Creds)
		}
		if !errors.Is(err, wire.CodeInvalid) || !strings.Contains(err.Error(), want) ||
			strings.Contains(err.Error(), "private") || strings.Contains(err.Error(), string(seed)) {
			t.Errorf("%s gave %v; want %q", saved, err, want)
		}
	}
}
