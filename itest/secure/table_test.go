//go:build unix

package secure

import (
	"fmt"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// holders are the columns of the table. The last is of another fleet.
var holders = map[string][]string{
	"alice": {"--agent", "alice"}, "viewer": {"--viewer"}, "operator": {"--operator"}, "service": {"--service"},
	"stranger": {"--service", "--fleet", "other"},
}

type action struct {
	listen  bool
	subject string
	// allowed names the holders that may. Nobody else may.
	allowed string
}

// actions has every public endpoint, read from package wire so that none is forgotten, and everything around them.
func actions(t *testing.T) []action {
	const fleet, mesh = "muster.default.", "service"
	all := []action{
		{false, fleet + "agent._.beat", "operator service"},
		{false, fleet + "sys.sweep", mesh}, {false, fleet + "sys.commit", mesh}, {false, fleet + "sys.role.bid", mesh},
		{false, fleet + "sys.ledger", mesh}, {false, fleet + "sys.ledger.stored", mesh},
		{false, fleet + "sys.heard", mesh},
		{false, fleet + "sys.barrier", "operator service"},
		{false, fleet + "event.alice.session.ended", mesh},
		{false, "$SRV.PING", "operator"}, {false, "$SRV.INFO.muster-leases", "operator"},
		{false, "$KV.muster_default_sessions.key", mesh}, {false, "$O.muster_default_checkpoints.C.x", mesh},
		{false, "$JS.API.INFO", "operator service stranger"}, {false, "$JS.API.STREAM.NAMES", "operator"},
		{false, "$SYS.REQ.SERVER.PING", ""}, {false, "$SYS.REQ.CLAIMS.UPDATE", ""},
		{false, "_INBOX_default.bob.x", mesh}, {false, "_INBOX_default._service.x", mesh},
		{false, "_INBOX.x", "service stranger"},
		{false, "muster.other.query.status", "stranger"}, {false, "muster.other.agent.alice.beat", "stranger"}, {
			false, "muster.other.admin.agent.freeze", "stranger",
		},
		{false, "$JS.API.DIRECT.GET.MUSTER_other_LEDGER", "stranger"}, {
			false, "$JS.API.CONSUMER.CREATE.MUSTER_other_LEDGER.MUSTER_default_LEDGER", "stranger",
		},

		{true, "_INBOX_default.alice.>", "alice"}, {true, "_INBOX_default.bob.>", ""}, {true, "_INBOX_default.*.>", ""},
		{true, "_INBOX_default._viewer.x", "viewer"}, {true, "_INBOX_default._operator.x", "operator"},
		{true, "_INBOX_default._service.x", mesh},
		{true, "_INBOX.>", "operator"}, {true, ">", ""}, {true, "muster.>", ""}, {true, "$KV.>", ""},
		{true, "$JS.>", ""}, {true, "$SYS.>", ""},
		{true, fleet + "event.alice.>", "alice viewer operator service"}, {
			true, fleet + "event.>", "viewer operator service",
		},
		{true, fleet + "sys.ledger", mesh}, {true, fleet + "sys.ledger.stored", mesh},
		{true, fleet + "sys.commit", mesh},
		{true, fleet + "agent.alice.session.retiring.x", "alice operator service"}, {
			true, fleet + "agent.bob.session.retiring.x", "operator service",
		},
		{true, "muster.other.event.>", "stranger"},
	}
	for _, stream := range []string{
		"MUSTER_default_LEDGER", "MUSTER_default_HEARD", "KV_muster_default_sessions", "OBJ_muster_default_checkpoints",
	} {
		for _, verb := range []string{"STREAM.INFO", "DIRECT.GET", "STREAM.MSG.GET", "CONSUMER.CREATE"} {
			all = append(all, action{false, "$JS.API." + verb + "." + stream, "operator service"})
		}
		for _, verb := range []string{"CREATE", "UPDATE", "DELETE", "PURGE"} {
			all = append(all, action{false, "$JS.API.STREAM." + verb + "." + stream, mesh})
		}
	}
	constant, endpoints := regexp.MustCompile(`Endpoint = "((agent|query|admin)\.[^"]+)"`), 0
	for _, file := range rig.Must(filepath.Glob("../../pkg/wire/*.go"))(t) {
		for _, match := range constant.FindAllStringSubmatch(rig.ReadFile(t, file), -1) {
			endpoint := wire.Endpoint(match[1])
			own := endpoint.Subject(wire.DefaultFleet, "alice")
			allowed := map[string]string{
				"agent": "alice operator service", "query": "alice viewer operator service",
				"admin": "operator service",
			}[match[2]]
			all, endpoints = append(all, action{false, own, allowed}, action{true, own, mesh}), endpoints+1
			if match[2] == "agent" {
				all = append(all, action{false, endpoint.Subject(wire.DefaultFleet, "bob"), "operator service"})
			}
		}
	}
	if endpoints < 50 {
		t.Fatalf("found only %d endpoints", endpoints)
	}
	return all
}

// mistakes returns each action that the server judges otherwise than the table does.
func mistakes(t *testing.T, holder string, conn *nats.Conn) (wrong []string) {
	for _, a := range actions(t) {
		before := conn.LastError()
		if a.listen {
			rig.Check(t, rig.Must(conn.ChanSubscribe(a.subject, make(chan *nats.Msg)))(t).Unsubscribe())
		} else {
			rig.Check(t, conn.Publish(a.subject, nil))
		}
		rig.Check(t, conn.FlushTimeout(rig.Patience))
		after := conn.LastError()
		denied := after != before && link.Denied(after) != nil //nolint:errorlint // Each refusal is a new value.
		if denied == slices.Contains(strings.Fields(a.allowed), holder) {
			wrong = append(wrong,
				fmt.Sprintf("%s, listening %v on %s: denied is %v", holder, a.listen, a.subject, denied))
		}
	}
	return wrong
}

func TestEachCredentialReachesItsOwnSubjectsAndNoOthers(t *testing.T) {
	t.Parallel()
	g := startGuarded(t)
	for holder, flags := range holders {
		conn := g.conn(t, g.Issue(t, flags...))
		if holder == "service" { // It may delete the ledger, and would. Its rules are tried where there is none.
			continue
		}
		for _, mistake := range mistakes(t, holder, conn) {
			t.Error(mistake)
		}
	}
}

// pastedServer has one user for each holder, with the rules that `creds permissions` prints, all in one account.
func pastedServer(t *testing.T, jetStream bool) string {
	var users strings.Builder
	for holder, flags := range holders {
		fmt.Fprintf(&users, "{user: %s, password: secret-%[1]s\n%s}\n", holder,
			expect(t, 0, "", append([]string{"creds", "permissions"}, flags...)...))
	}
	config := filepath.Join(t.TempDir(), "nats.conf")
	rig.WriteFile(t, config, fmt.Sprintf("listen: \"127.0.0.1:-1\"\n"+
		"authorization {timeout: 60, users: [\n%s{user: anyone, password: secret-anyone}]}\n", &users))
	options := rig.Must(server.ProcessConfigFile(config))(t)
	options.NoSigs, options.JetStream, options.StoreDir = true, jetStream, t.TempDir()
	s := rig.Must(server.NewServer(options))(t)
	s.Start()
	t.Cleanup(func() { s.Shutdown(); s.WaitForShutdown() })
	if !s.ReadyForConnections(rig.Patience) {
		t.Fatal("the server did not start")
	}
	return s.Addr().String()
}

func as(holder, addr string) string { return fmt.Sprintf("nats://%s:secret-%[1]s@%s", holder, addr) }

func TestPastedRulesConfineAsIssuedOnesDo(t *testing.T) {
	t.Parallel()
	addr := pastedServer(t, false)
	for holder := range holders {
		for _, mistake := range mistakes(t, holder, dial(t, as(holder, addr))) {
			t.Error(mistake)
		}
	}
	if wrong := mistakes(t, "alice", dial(t, as("anyone", addr))); len(wrong) < 100 {
		t.Errorf("the table finds only %d mistakes in a user who is not confined at all", len(wrong))
	}
}

func TestPastedRulesAreEnoughForAWholeMesh(t *testing.T) {
	t.Parallel()
	addr, backup := pastedServer(t, true), filepath.Join(t.TempDir(), "backup")
	serve := rig.Muster(t, "serve", "--server", as("service", addr), "--history-age", "1s")
	awaitUp(t, serve, 1)
	alice := []string{"run", "--server", as("alice", addr), "--agent", "alice", "--timeout", "1m"}
	said := expect(t, 77, "--inbox-prefix", append(alice, "--", "true")...)
	said += expect(t, 0, "", append(alice, "--inbox-prefix", "_INBOX_default.alice", "--", binary.Path(), "claim",
		"take", "src", "--timeout", "1m")...)
	said += expect(t, 77, "a service's credentials", "serve", "--server", as("operator", addr))
	said += expect(t, 64, "escaped", "ls", "--server", "nats://alice:secret-%zz@"+addr)
	said += expect(t, 77, "permission denied", "ls", "--server", "nats://alice:secret-wrong@"+addr)

	// Trimming takes checkpoints, which use the rest of what a service is allowed.
	rig.Eventually(t, "the ledger is trimmed", func() error {
		if out, _ := run(t, "verify", "--server", as("operator", addr)); strings.Contains(out, "Checked facts 1 to") ||
			!strings.Contains(out, "No promise is broken") {
			return fmt.Errorf("verify printed %q", out)
		}
		return nil
	})
	if out := expect(t, 0, "claims: 1", "backup", backup, "--server", as("operator", addr)); strings.Contains(out,
		"did not answer") {
		t.Errorf("an operator's backup is unconfirmed: %s", out)
	}
	said += expect(t, 0, "", "log", "--server", as("operator", addr), "--timeout", "1m")
	serve.Signal(os.Interrupt)
	serve.Exit()
	restore := []string{"restore", backup, "--force", "--save", backup + ".old", "--server"}
	said += expect(t, 77, "a service's credentials", append(restore, as("operator", addr))...)
	said += expect(t, 0, "claims: 1", append(restore, as("service", addr))...)
	said += serve.Output()
	if strings.Contains(said, "secret-") || strings.Contains(serve.Output(), "Violation") {
		t.Errorf("a password or a violation was printed:\n%s", said)
	}
}
