//go:build unix

package notify

import (
	"cmp"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// resource would break a script that quotes badly, or that lets the nats CLI expand it.
const resource wire.Resource = `deploy/"it's" {{Count}} $HOME`

func shell(t *testing.T) []string {
	if !rig.InCI() && !rig.IsLong() {
		t.Skip("the script starts many processes for each beat, which is slow; set MUSTER_LONG=1")
	}
	tools := rig.Must(filepath.Abs("../../.tools"))(t)
	_, noNATS := exec.LookPath(filepath.Join(tools, "nats"))
	if noNATS != nil {
		_, noNATS = exec.LookPath("nats")
	}
	_, noJQ := exec.LookPath("jq")
	rig.Need(t, "jq and the nats CLI (task nats)", cmp.Or(noNATS, noJQ))
	return []string{
		"PATH=" + tools + ":" + os.Getenv("PATH"), "XDG_CONFIG_HOME=" + t.TempDir(),
		"../../docs/examples/shell/agent.sh",
	}
}

func launch(t *testing.T, command []string, env ...string) *rig.Process {
	return rig.Command(t, append(append(append([]string{"env"}, env...), command...), "alice", string(resource))...)
}

// working waits until the example works, and returns the lease that it does so under.
func working(t *testing.T, client *muster.Client, agent *rig.Process) wire.Lease {
	t.Helper()
	rig.Until(t, "it works", func() bool { return strings.Contains(agent.Output(), "working") })
	leases := rig.Must(client.Snapshot(t.Context(), wire.SnapshotRequest{Agent: "alice"}))(t).Leases
	rig.Same(t, "leases", len(leases), 1)
	rig.Same(t, "resources", leases[0].Resources, []wire.Resource{resource})
	wantSaid(t, agent, fmt.Sprintf("working under fence %d\n", leases[0].Fence))
	return leases[0]
}

func wantSaid(t *testing.T, agent *rig.Process, words string) {
	t.Helper()
	rig.Same(t, "whether it said "+words, strings.Contains(agent.Output(), words), true)
}

func TestShellExampleWaitsForItsLeaseAndStopsWhenRevokedKilledOrTold(t *testing.T) {
	t.Parallel()
	command := shell(t)
	ctx, up := t.Context(), rig.StartUp(t, "--auth", "--interval", "200ms", "--missed-beats", "1000")
	client := rig.Connect(t, up.URL, nats.UserCredentials(issue(t, up, "--operator")))
	env := []string{"NATS_URL=" + up.URL, "NATS_CREDS=" + issue(t, up, "--agent", "alice")}
	rival := rig.Must(client.Open(ctx, muster.SessionConfig{Agent: "rival"}))(t)
	rig.Must(rival.Acquire(ctx, resource))(t)

	agent := launch(t, command, env...)
	rig.Until(t, "it joins", func() bool { return strings.Contains(agent.Output(), "joined") })
	rig.Same(t, "whether it works without the lease", strings.Contains(agent.Output(), "working"), false)
	rig.Check(t, rival.Close(ctx))
	rig.Must(client.RevokeLease(ctx, wire.RevokeLeaseRequest{Fence: working(t, client, agent).Fence}))(t)
	rig.Same(t, "exit code when revoked", agent.Exit(), 1)
	wantSaid(t, agent, "stopped: the lease was revoked")

	agent = launch(t, command, env...)
	rig.Must(client.Kill(ctx, wire.KillRequest{Session: working(t, client, agent).Session}))(t)
	rig.Same(t, "exit code when killed", agent.Exit(), 1)
	wantSaid(t, agent, "stopped: not_live")

	agent = launch(t, command, env...)
	id := working(t, client, agent).Session
	agent.Signal(syscall.SIGTERM)
	rig.Same(t, "exit code on TERM", agent.Exit(), 0)
	rig.Until(t, "it has signed out", func() bool {
		return rig.Must(client.FindSession(ctx, wire.SessionRequest{Session: id}))(t).Reason == wire.ReasonSignedOut
	})
}

func TestShellExampleThatIsCutOffStopsBeforeARivalIsGrantedItsLease(t *testing.T) {
	t.Parallel()
	command := shell(t)
	const grace = 15 * time.Second
	m := mustertest.Start(t, mustertest.WithSettings(wire.SettingsChange{
		Interval: new(wire.ToMillis(grace / 15)), MissedBeats: new(15),
	}))
	client, relay := m.Client(t), proxy.Start(t, m.URL())
	rival := rig.Must(client.Open(t.Context(), muster.SessionConfig{Agent: "rival", Interval: time.Minute}))(t)
	agent := launch(t, command, "NATS_URL="+relay.URL())
	working(t, client, agent)
	relay.Cut()
	rig.Must(rival.Await(t.Context(), resource))(t)
	steps := strings.Count(agent.Output(), "working")
	rig.Same(t, "exit code", agent.Exit(), 1)
	wantSaid(t, agent, "stopped: out of touch")
	rig.Same(t, "steps after the grant", strings.Count(agent.Output(), "working")-steps, 0)
}
