//go:build unix

package notify

import (
	"fmt"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// webhooksFile is saved as Notepad would.
func webhooksFile(t *testing.T, urls map[string]string) string {
	text, path := "\ufeff# Where alarms go\r\n\r\n", filepath.Join(t.TempDir(), "webhooks.env")
	for name, url := range urls {
		text += fmt.Sprintf("MUSTER_WEBHOOK_%s_URL=%q\r\nMUSTER_WEBHOOK_%[1]s_SECRET=%[3]s\r\n", name, url, secret)
	}
	rig.Check(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func issue(t *testing.T, up *rig.Up, holder ...string) string {
	t.Helper()
	rig.Until(t, "the mesh is up", func() bool { return strings.Contains(up.Output(), "is up at") })
	path := filepath.Join(t.TempDir(), "creds")
	expect(t, 0, "", append([]string{"creds", "issue", "--data", up.Data, "--out", path}, holder...)...)
	return path
}

func TestFailuresAreShownUnderAuthenticationAndNoSecretIs(t *testing.T) {
	t.Parallel()
	ops, broken, elsewhere := newReceiver(t, nil), newReceiver(t, failing), newReceiver(t, nil)
	moved := newReceiver(t, http.RedirectHandler(elsewhere.url, http.StatusTemporaryRedirect).ServeHTTP)
	garbled := newReceiver(t, func(w http.ResponseWriter, request *http.Request) {
		if conn, _, err := http.NewResponseController(w).Hijack(); err == nil {
			fmt.Fprintln(conn, request.URL.Path)
			_ = conn.Close()
		}
	})
	up := rig.StartUp(t, "--auth", "--notify-quiet", "10ms", "--webhooks",
		webhooksFile(t, map[string]string{
			"OPS": ops.url, "BROKEN": broken.url, "MOVED": moved.url, "GARBLED": garbled.url,
		}))
	operator, viewer := issue(t, up, "--operator"), issue(t, up, "--viewer")
	var shown string
	as := func(creds string, code int, words string, args ...string) {
		t.Helper()
		shown += expect(t, code, words, append(args, "--server", up.URL, "--creds", creds)...)
	}
	client := rig.Connect(t, up.URL, nats.UserCredentials(operator))
	rig.Check(t, failAs(t.Context(), client, "alice"))
	ops.nth(1)
	as(operator, 0, "accepted", "notify", "test", "ops")
	rig.Same(t, "type", ops.nth(2).Type, wire.NotificationTest)
	as(operator, 1, "redirects are not followed", "notify", "test", "moved")
	as(operator, 1, "without a valid HTTP response", "notify", "test", "garbled")
	as(viewer, 77, "permission denied", "mute", "1h")
	rig.Until(t, "status warns", func() bool {
		return strings.Contains(strings.Join(rig.Must(client.Status(t.Context()))(t).Warnings, ""),
			`webhook "broken" has failed`)
	})
	as(viewer, 0, "HTTP 500", "notify", "ls")
	as(viewer, 0, "webhook.failed", "log", "--json")
	rig.Same(t, "requests that followed the redirect", len(elsewhere.all()), 0)

	up.Kill()
	shown += up.Output()
	rig.Check(t, filepath.WalkDir(up.Data, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Type().IsRegular() {
			shown += rig.ReadFile(t, path)
		}
		return err
	}))
	for _, private := range []string{"private-path", strings.TrimPrefix(secret, "whsec_")} {
		rig.Same(t, "whether "+private+" was shown or stored", strings.Contains(shown, private), false)
	}
}

func TestASettingThatACommentHidesIsWarnedOfAndStopsNothing(t *testing.T) {
	t.Parallel()
	up := rig.StartUp(t, "--webhooks",
		rig.WriteFile(t, filepath.Join(t.TempDir(), "webhooks.env"), "# One\n# Two\rMUSTER_WEBHOOK_FORMAT=slack\n"))
	up.Await("is up at")
	rig.Says(t, up.Output(), "line 2 of the webhooks file", "carriage return")
}

func TestStandbyResendsTheSameNotificationAfterItsSenderIsKilled(t *testing.T) {
	t.Parallel()
	ops := newReceiver(t, func(_ http.ResponseWriter, request *http.Request) { <-request.Context().Done() })
	f := start(t, ops.as("ops"))
	f.Mesh.StopService(t, wire.ServiceNotify)
	f.fail("alice")
	sender := rig.Muster(t, "serve", "notify", "--server", f.URL, "--notify-quiet", "10ms", "--webhooks",
		webhooksFile(t, map[string]string{"OPS": ops.url}))
	first := ops.nth(1)
	f.Mesh.StartService(t, wire.ServiceNotify)
	ops.mend()
	sender.Kill()
	rig.Same(t, "the second attempt", ops.nth(2).id+ops.nth(2).body, first.id+first.body)
	f.awaitDelivered("ops")
}
