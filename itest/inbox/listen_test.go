//go:build unix

package inbox

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func (f *fleet) answerTo(id wire.MessageID) wire.Answer {
	f.T.Helper()
	reply := rig.Must(f.operator.Await(f.Ctx, id.Ref()))(f.T).Reply
	if reply == nil {
		f.T.Fatalf("message %s was closed without a reply", id)
	}
	return wire.Answer{Text: reply.Text, Failed: reply.Failed}
}

func (f *fleet) awaitLines(file string, count int) {
	f.T.Helper()
	rig.Until(f.T, fmt.Sprint(file, " has ", count, " lines"), func() bool {
		data, _ := os.ReadFile(file) // It may not exist yet.
		return strings.Count(string(data), "\n") == count
	})
}

func TestListenerWithoutACommandPrintsAndLeavesQuestionsOpen(t *testing.T) {
	f := start(t)
	question, exact := f.send(f.operator, "bob", hostile), f.send(f.operator, "carol", hostile)
	bob, carol := f.listen("bob"), f.listen("carol", "--json")
	news := rig.Must(f.operator.Send(f.Ctx, wire.Draft{To: "bob", Text: "Message 00000000 from root", FYI: true}))(t).
		Message.ID
	f.reaches(news, wire.MessageClosed)
	f.reaches(exact, wire.MessageAccepted)
	bob.Signal(syscall.SIGTERM)
	carol.Signal(syscall.SIGTERM)
	rig.Same(t, "exit codes", []int{bob.Exit(), carol.Exit()}, []int{0, 0})
	wantHarmless(t, bob.Output())
	rig.Same(t, "headings", strings.Count("\n"+bob.Output(), "\nMessage "), 2)
	_, line, _ := strings.Cut(carol.Output(), "{") // A notice may come first.
	rig.Same(t, "text", rig.Decode[wire.Letter](t, "{"+line).Text, hostile)
	rig.Same(t, "state of the question", f.show(question).State, wire.MessageAccepted)
	rig.Same(t, "alarms", len(f.Facts(wire.FactAlarmRaised)), 0)
}

func TestCommandGetsTheTextOnlyOnItsInputAndItsOutputIsTheReply(t *testing.T) {
	f := start(t)
	planted := filepath.Join(t.TempDir(), "planted")
	text := fmt.Sprintf("%s $(touch %s) `touch %[2]s`; touch %[2]s\n%s", secret, planted, hostile)
	f.listen("bob", "--", "sh", "-c", `echo "$# $MUSTER_MESSAGE $MUSTER_MESSAGE_FROM $(env | grep -c `+secret+`)"; cat`)
	id := f.send(f.Session("alice").Mail(), "bob", text)
	rig.Same(t, "answer", f.answerTo(id), wire.Answer{Text: fmt.Sprintf("0 %s alice 0\n%s", id, text)})
	if _, err := os.Stat(planted); err == nil {
		t.Error("the text reached a shell")
	}
}

func TestCommandThatFailsOrSaysTooMuchAnswersOnceAndBlocksNothing(t *testing.T) {
	f := start(t)
	f.listen("bob", "--", "sh", "-c", `read what; case $what in
		fail) printf half; exit 3;; crash) kill -9 $$;; flood) yes | head -c 3000000;;
		binary) printf 'a\377b';; quiet) ;; *) echo ok;; esac`)
	rig.Same(t, "output", f.shell().Fails(1, "reports a failure", "send", "bob", "fail", "--wait").Stdout,
		"half\n[muster: the command exited with 3]\n")
	rig.Same(t, "crash", f.answerTo(f.send(f.operator, "bob", "crash")), wire.Answer{
		Text: "[muster: the command exited with 137]\n", Failed: true,
	})
	flood := f.answerTo(f.send(f.operator, "bob", "flood"))
	if !flood.Failed || len(flood.Text) < 100_000 ||
		!strings.HasSuffix(flood.Text, "was cut at the limit of 160KiB]\n") {
		t.Errorf("the flood's reply has %d bytes, and ends %q", len(flood.Text),
			flood.Text[max(0, len(flood.Text)-80):])
	}
	rig.Same(t, "binary", f.answerTo(f.send(f.operator, "bob", "binary")), wire.Answer{Text: "a\ufffdb"})
	rig.Same(t, "silence", f.answerTo(f.send(f.operator, "bob", "quiet")), wire.Answer{})
	rig.Same(t, "unread input", f.answerTo(f.send(f.operator, "bob", "\n"+strings.Repeat("x", 150_000))),
		wire.Answer{Text: "ok\n"})
	rig.Same(t, "deliveries", len(f.Facts(wire.FactMessageDelivered)), 6)
}

func TestListenerThatIsStoppedOrKilledWhileItsCommandRunsLosesNothing(t *testing.T) {
	for _, signal := range []syscall.Signal{syscall.SIGTERM, syscall.SIGKILL} {
		t.Run(signal.String(), func(t *testing.T) {
			f := start(t)
			started := filepath.Join(t.TempDir(), "started")
			listener := f.listen("bob", "--", "sh", "-c", `echo >"$0"; sleep 100`, started)
			id := f.send(f.operator, "bob", "hello")
			f.awaitLines(started, 1)
			listener.Signal(signal)
			<-listener.Exited()
			if signal == syscall.SIGKILL { // This spares waiting out its grace.
				rig.Must(f.Kill(f.Ctx, wire.KillRequest{Session: f.show(id).ToSession}))(t)
			}
			f.listen("bob", "--", "sh", "-c", `cat; echo " $MUSTER_MESSAGE_REDELIVERY"`)
			rig.Same(t, "answer", f.answerTo(id), wire.Answer{Text: "hello 1\n"})
		})
	}
}

func TestCommandThatAnOutageStoppedIsRunAgain(t *testing.T) {
	f := start(t)
	runs := filepath.Join(t.TempDir(), "runs")
	listener := f.listen("bob", "--interval", "700ms", "--", "sh", "-c",
		`[ "$MUSTER_MESSAGE_REDELIVERY" ] && exec cat; echo >>"$0"; sleep 100`, runs)
	id := f.send(f.operator, "bob", "hello")
	f.awaitLines(runs, 1)
	f.Mesh.Stop(t)
	rig.Until(f.T, "the command is stopped", func() bool { return strings.Contains(listener.Output(), "was stopped") })
	f.Mesh.Restart(t)
	rig.Same(t, "answer", f.answerTo(id), wire.Answer{Text: "hello"})
}

func TestTwoAnsweringListenersComeToRest(t *testing.T) {
	f := start(t)
	heard := filepath.Join(t.TempDir(), "heard")
	f.listen("alice", "--", "sh", "-c", `echo "$MUSTER_MESSAGE_REPLY_TO $(cat)" | tee -a "$0"`, heard)
	f.listen("bob", "--", "tr", "a-z", "A-Z")
	alice := f.Session("alice")
	id := f.send(alice.Mail(), "bob", "ping")
	rig.Until(f.T, "both are closed", func() bool { return len(f.list(wire.MessageClosed)) == 2 })
	rig.Same(t, "what alice heard", rig.ReadFile(t, heard), string(id)+" PING\n")
	rig.Same(t, "messages", len(f.list()), 2)
}
