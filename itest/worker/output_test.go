//go:build linux || darwin

package worker

import (
	"fmt"
	"io"
	"strings"
	"testing"

	"github.com/creack/pty"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

func (f *workdir) addSpec(spec wire.ItemSpec) wire.ItemID {
	f.T.Helper()
	return rig.Must(f.AddItem(f.Ctx, wire.AdminAddRequest{ItemSpec: spec}))(f.T).Item.ID
}

func TestEachAttemptsOutputIsKeptPassedOnAndShownAsText(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("job --key job --backoff 0")
	f.write("job", `
		[ -e tried ] || { touch tried; echo "it broke" >&2; exit 3; }
		printf '\033[31mred\033]0;title\007\005\377\n'`)
	const printed = "\x1b[31mred\x1b]0;title\a\x05\xff\n"

	stdout, stderr := f.sh(0, "muster work serve --agent w --limit 2 -- sh job")

	f.reaches(id, "done after failed completed")
	rig.Same(t, "what was passed on", stdout, printed)
	rig.Says(t, stderr, "it broke")
	rig.Same(t, "the first attempt's", f.ok("muster work output job --attempt 1"), "it broke")
	rig.Same(t, "the last one's", f.ok("muster work output job -f"), `red\x05`+"\ufffd")
	rig.Same(t, "its bytes", f.ok("muster work output job --raw")+"\n", printed)
	f.fails(1, "muster work output job --attempt 3", "no attempt 3", "has had 2")
	f.fails(77, "muster run --agent other -- muster work output job", "did not add")
	own := f.ok("muster run --agent w -- muster work output job --attempt 1")
	rig.Same(t, "what its own agent reads", own, "it broke")
}

func TestOutputIsStoredBeforeTheCommandEndsItsOwnAttempt(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("job")
	requests := rig.Overhear(t, f.Conn, "muster.default.agent.w.>")
	f.serve(`seq 100000; muster work fail --final || await finish`)

	var stored int64
	for msg := rig.Next(t, requests); !strings.HasSuffix(msg.Subject, ".work.fail"); msg = rig.Next(t, requests) {
		if strings.HasSuffix(msg.Subject, ".output.append") {
			part := rig.Decode[wire.AppendOutputRequest](t, msg.Data)
			stored = part.Offset + int64(len(part.Data))
		}
	}

	var whole strings.Builder
	for n := range 100000 {
		fmt.Fprintln(&whole, n+1)
	}
	rig.Same(t, "how much was sent before the failure", stored, int64(whole.Len()))
	kept, notice := f.sh(0, "muster work output "+string(id))
	rig.Same(t, "whether its end is kept", kept == whole.String()[whole.Len()-wire.KeptOutputBytes:], true)
	rig.Says(t, notice, units.Size(whole.Len()-wire.KeptOutputBytes)+" before")
	f.write("finish", "")
}

func TestAFollowerSeesOutputAsItComesAndTheLastWordsOfAStalledCommand(t *testing.T) {
	rig.Long(t, "it takes seconds, with real workers")
	f := start(t, longGrace)
	id := f.addSpec(wire.ItemSpec{Title: "job", Stall: 1500, MaxFailures: new(1)})
	follower := f.Shell().Start("work", "output", string(id), "-f")
	f.serve(`trap 'echo stopped; exit' TERM; until [ -e hang ]; do echo busy; sleep 0.1; done; sleep 600 & wait`)

	follower.Await(strings.Repeat("busy\n", 18))
	rig.Same(t, "the item that has printed for longer than its stall", course(f.Show(wire.ItemRef(id)).Item), "running")
	f.write("hang", "")

	f.reaches(id, "failed after timed_out")
	follower.Await("busy\nstopped\n")
	rig.HasLine(t, f.ok("muster alarms"), "agent_stalled", "on item "+id.Short())
}

func TestNothingIsSentForASilentCommandOrWithNoOutput(t *testing.T) {
	f := start(t, longGrace)
	appends := rig.Overhear(t, f.Conn, wire.OutputAppend.Subject(wire.DefaultFleet, "w"))
	f.add("silent")
	f.drain("true")
	f.add("private --key private")
	rig.Says(t, f.drain("echo secret", "--no-output"), "secret")

	rig.Same(t, "what is kept", f.ok("muster work output private"), "")
	rig.Check(t, f.Conn.Flush())
	requests, _, _ := appends.Pending()
	rig.Same(t, "the requests", requests, 0)
}

func TestACommandThatHadATerminalKeepsOne(t *testing.T) {
	for _, wrapper := range []string{"work serve --limit 1", "run --stall 1m"} {
		t.Run(wrapper, func(t *testing.T) {
			f := start(t, longGrace)
			f.add("job")
			const check = `sh -c 'test -t 2 && echo "size $(stty size <&2)"'`
			args := f.script("exec muster " + wrapper + " --agent w -- " + check)
			cmd := rig.NewShell(t).Program(args[0]).Cmd(f.Ctx, args[1:]...)
			cmd.SysProcAttr, cmd.Stdin = nil, nil
			terminal := rig.Must(pty.StartWithSize(cmd, &pty.Winsize{Rows: 31, Cols: 97}))(t)
			defer func() { _ = terminal.Close() }()

			shown, _ := io.ReadAll(terminal) // It ends with an error once the command's end is closed.

			rig.Check(t, cmd.Wait())
			rig.Says(t, string(shown), "size 31 97\r\n")
		})
	}
}

func TestACommandIsToldItsInputsAndItsLeaseAndItsFailureHasItsCode(t *testing.T) {
	f := start(t, longGrace)
	first := f.add("first")
	f.drain(`muster work done "the plan"`)
	id := f.addSpec(wire.ItemSpec{
		Title: "second", After: []wire.ItemRef{wire.ItemRef(first)}, MaxFailures: new(1),
		Leases: []wire.ItemLease{{Resource: "src"}},
	})

	f.drain(`cat > input; echo $MUSTER_FENCE > fence; muster effect edit --lease src -- true
		muster record put src 1; exit 7`)

	f.reaches(id, "failed after failed")
	input := rig.Decode[wire.TakeReply](t, f.read("input"))
	rig.Same(t, "the input's result", input.Inputs[0].Result, "the plan")
	rig.Same(t, "MUSTER_FENCE", f.read("fence"), input.Lease.Fence.String()+"\n")
	rig.Same(t, "the alarm's exit code", *f.AllAlarms()[0].ExitCode, 7)
}

func TestWhatIsPrintedInAnOutageIsStoredBeforeTheItemIsDone(t *testing.T) {
	f := start(t, longGrace)
	id := f.add("job")
	f.serve(`echo before | tee log; await go; echo during | tee -a log`)
	f.logged("before")

	f.Mesh.Stop(t)
	f.write("go", "")
	f.logged("during")
	f.Mesh.Restart(t)

	for part, err := range f.FollowOutput(f.Ctx, wire.OutputRequest{
		ItemRequest: wire.ItemRequest{Item: wire.ItemRef(id)},
	}) {
		rig.Check(t, err)
		if part.Ended {
			rig.Same(t, "how much there is at its end", part.Size, int64(len("before\nduring\n")))
		}
	}
	f.reaches(id, "done after completed")
}

func TestHooksAndOutputThatIsNotKeptAreProgress(t *testing.T) {
	rig.Long(t, "it must outlast a stall")
	for name, progress := range map[string]string{
		"output": "echo busy", "a hook": `echo '{"hook_event_name":"PostToolUse"}' | muster hook`,
		"a status in a run": `muster run -- muster beat --status working`,
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t, longGrace)
			id := f.addSpec(wire.ItemSpec{Title: "job", Stall: 2000, MaxFailures: new(1)})
			f.serve("for i in $(seq 30); do "+progress+"; sleep 0.1; done", "--no-output")
			f.reaches(id, "done after completed")
		})
	}
}
