//go:build unix

package gateway

import (
	"fmt"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// A caller takes a 401 as final.
func TestACopyThatIsBehindDoesNotCallANewTokenWrong(t *testing.T) {
	rig.Long(t, "it starts NATS")
	t.Parallel()
	f := rig.StartNATS(t, 1, "").Fleet(t)
	serve(f)
	f.Ready()
	relay := proxy.Start(t, f.URL)
	_, behind := serve(f, "--server", relay.URL())
	f.Ready()
	ok[wire.FleetStatus](t, behind.loaded().get("query/status"))

	relay.HoldReplies()
	token, _, err := f.IssueToken(f.Ctx, wire.Order{}, wire.TokenUser{Kind: wire.UserViewer}, 0)
	rig.Check(t, err)
	refused(t, behind.as(token).get("query/status"), http.StatusServiceUnavailable, wire.CodeUnavailable, "")
	relay.Heal()
	rig.Until(t, "it takes the token", func() bool {
		return behind.as(token).get("query/status").Status == http.StatusOK
	})
	rig.Until(t, "it refuses another", func() bool {
		return behind.as(link.NewToken()).get("query/status").Status == http.StatusUnauthorized
	})
}

func TestAStreamGoesOnAtAnotherCopyWhenItsOwnIsKilled(t *testing.T) {
	rig.Long(t, "it starts a cluster")
	t.Parallel()
	f := rig.StartNATS(t, 3, "").Fleet(t)
	active, first := serve(f, "--replicas", "3")
	f.Ready()
	_, second := serve(f, "--replicas", "3")
	f.Ready()
	const query = "?type=session.opened"
	lost, kept := first.listen(query), second.listen(query)
	f.Session("alice")
	id := lost.next()["id"]

	active.Kill()
	f.Copies = f.Copies[1:]
	f.Ready()
	f.Session("bob")
	rig.Same(t, "the resumed stream hears of", second.with("Last-Event-ID: "+id).listen(query).fact().Agent, "bob")
	rig.Same(t, "the other hears of", []wire.Agent{kept.fact().Agent, kept.fact().Agent}, []wire.Agent{"alice", "bob"})
}

func TestATokenFromBeforeAuthenticationWorksAtNoCopy(t *testing.T) {
	rig.Long(t, "it restarts the mesh, and starts a copy beside it")
	up, _ := start(t)
	token := rig.NewShell(t).OK("creds", "issue", "--http", "--operator", "--server", up.URL)
	up.Stop()
	up.Process = rig.Muster(t, "up", "--auth", "--http", "off", "--data", up.Data,
		"--listen", strings.TrimPrefix(up.URL, "nats://"))
	addr := rig.FreeAddr(t)
	rig.Muster(t, "serve", "--server", up.URL, "--creds", up.Issue(t, "--service"), "--http", addr).Await("is up")
	denied(t, newAPI(t, addr).loaded().as(token).get("query/status"), http.StatusUnauthorized, "revoked")
}

func TestACopyThatNATSHasNoConnectionLeftForServesOnAndAnswersOnceThereIsOne(t *testing.T) {
	rig.Long(t, "it starts NATS")
	t.Parallel()
	server := &rig.Server{URL: "nats://" + rig.FreeAddr(t)}
	server.Launch(t, "nats", rig.WriteFile(t, filepath.Join(t.TempDir(), "nats.conf"), fmt.Sprintf(
		"listen: %q\nmax_connections: 8\njetstream {store_dir: %q}",
		strings.TrimPrefix(server.URL, "nats://"), t.TempDir())))
	f := rig.Cluster{server}.Fleet(t)
	process, a := serve(f)
	f.Ready()
	var last *nats.Conn
	for conn, err := nats.Connect(server.URL); err == nil; conn, err = nats.Connect(server.URL) {
		t.Cleanup(conn.Close)
		last = conn
	}
	rig.Until(t, "it names the cause", func() bool {
		refusal := refused(t, a.get("query/status"), http.StatusServiceUnavailable, wire.CodeUnavailable, "")
		return strings.Contains(refusal.Message, "maximum connections")
	})
	last.Close()
	rig.AwaitHTTP(t, a.url+"/v1/query/status", http.StatusOK)
	rig.StillRunning(t, process)
}
