//go:build unix

package compat

import (
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// keptWithoutKeys is the kind that no part can write, since their fleets have authentication.
const keptWithoutKeys = string(wire.KindToken)

func TestTokensComeThroughAWhileUnderTheRelease(t *testing.T) {
	t.Parallel()
	old := released(t)
	for _, auth := range []string{"--auth=true", "--auth=false"} {
		t.Run(auth, func(t *testing.T) {
			t.Parallel()
			data, listen, web := t.TempDir(), rig.FreeAddr(t), rig.FreeAddr(t)
			start := func(v version) *rig.Process {
				up := v.start(t, "up", auth, "--data", data, "--listen", listen, "--http", web)
				up.Await("Console:")
				return up
			}
			creds := func(v version, args ...string) string {
				args = append([]string{"creds", "--data", data, "--server", listen}, args...)
				return strings.TrimSpace(v.run(t, 0, args...))
			}
			up := start(today())
			kept := creds(today(), "issue", "--http", "--viewer")
			revoked := creds(today(), "issue", "--http", "--viewer")
			creds(today(), "revoke", revoked)
			stop(t, up)

			up = start(old)
			var login []nats.Option
			if file := filepath.Join(t.TempDir(), "operator.creds"); auth == "--auth=true" {
				creds(old, "issue", "--operator", "--out", file) // It writes the list anew.
				login = append(login, nats.UserCredentials(file))
			}
			connect(t, "nats://"+listen, wire.DefaultFleet, nil, login...).trim()
			stop(t, up)

			start(today())
			for token, want := range map[string]int{kept: http.StatusOK, revoked: http.StatusUnauthorized} {
				request := rig.Must(http.NewRequest(http.MethodGet, "http://"+web+"/v1/query/status", nil))(t)
				request.Header.Set("Authorization", "Bearer "+token)
				rig.Same(t, "the status", rig.Must(rig.Do(request))(t).Status, want)
			}
		})
	}
}
