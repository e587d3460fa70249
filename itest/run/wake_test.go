//go:build linux || darwin

package run

import (
	"fmt"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/proc/proctest"
	"github.com/muster/muster/pkg/wire"
)

func TestMessagesAreAnsweredWithOrWithoutAViewerAndLeaveTheDraftAlone(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	run := m.detach("alice", `muster inbox listen -- sh -c 'echo "answering" >&2; tr a-z A-Z' & `+echoer, "--restart")
	viewer := m.attach("alice")
	pid := viewer.ExpectNumber("pid")
	viewer.Type("half a ")
	viewer.Expect("half a ")
	m.do(0, "send", "alice", "first\r\x04\x03 line\n", "--wait").Expect("FIRST")
	viewer.Expect("answering")

	viewer.Signal(syscall.SIGKILL)
	viewer.ExpectExit(-1)
	m.do(0, "send", "alice", "unwatched", "--wait").Expect("UNWATCHED")

	viewer = m.attach("alice")
	viewer.Expect("(?s)half a .*answering.*answering")
	viewer.Type("thought\r")
	if got, want := viewer.Expect(`\d+ got <.*>`), fmt.Sprint(pid, " got <half a thought>"); got != want {
		t.Errorf("the agent's first line was %q, want %q", got, want)
	}

	m.do(0, "retire", "alice")
	viewer.ExpectExit(0)
	run.awaitNoProcess()
	expectAllSignedOut(m.Fleet, "alice", 2)
}

func TestDetachedWorkerIsHandedNewWorkWithoutAskingAgain(t *testing.T) {
	m := newMachine(newFleet(t, longGrace))
	conn := m.Mesh.Conn(t)
	takes, err := conn.SubscribeSync(wire.WorkTake.Subject(wire.DefaultFleet, "worker"))
	rig.Check(t, err)
	asked := func() int {
		rig.Check(t, conn.Flush())
		n, _, err := takes.Pending()
		rig.Check(t, err)
		return n
	}
	asked()
	run := m.detach("worker", `exec muster work serve -- sh -c 'echo "on $MUSTER_ITEM."; read line </dev/tty'`)
	viewer := m.attach("worker")
	turn := func() (before, after int) {
		before = asked()
		item := m.do(0, "work", "add", "a turn").Expect(`[0-9a-f]{8}\n`)
		viewer.Expect("on .*" + item[:8])
		after = asked()
		viewer.Type("\r")
		proctest.Eventually(t, "the worker to be idle again", func() bool { return asked() > after })
		return before, after
	}
	turn()
	// A waiting request is renewed now and then, which may fall within any one turn.
	proctest.Eventually(t, "an item to answer a request that was already waiting", func() bool {
		before, after := turn()
		return before == after
	})

	m.do(0, "retire", "worker")
	run.awaitNoProcess()
	expectAllSignedOut(m.Fleet, "worker", 2)
}

func expectAllSignedOut(f *rig.Fleet, agent wire.Agent, count int) {
	f.T.Helper()
	sessions := f.SessionsOf(agent)
	for _, s := range sessions {
		if len(sessions) != count || s.Reason != wire.ReasonSignedOut || s.ExitCode != nil {
			f.T.Errorf("one of %d sessions is %s", len(sessions), rig.Encode(f.T, s))
		}
	}
	f.WantAlarms()
}
