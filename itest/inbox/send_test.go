//go:build unix

package inbox

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// hostile would clear a screen, retitle it, overwrite its line and reorder it.
const hostile = "one\x1b[2J\x1b]0;x\a\rtwo\u009b\u202e\x00\r\n\tthree\n"

func wantHarmless(t *testing.T, output string) {
	t.Helper()
	if strings.ContainsAny(output, "\x1b\a\r\u009b\u202e\x00") || !strings.Contains(output, "one") {
		t.Errorf("the output is %q", output)
	}
}

func TestSendSpeaksAsItsSessionOrTheOperatorAndAnEndedSessionAsNobody(t *testing.T) {
	f := start(t)
	alice := f.Session("alice")
	sent := f.shell().Exits(0, "send", "Bob", "from ops")
	if !strings.Contains(sent.Stderr, "never been seen") ||
		f.show(wire.MessageID(strings.TrimSpace(sent.Stdout))).From != "" {
		t.Errorf("%+v", sent)
	}
	message := rig.Decode[wire.SendReply](t,
		f.shell().In(alice).OK("send", "bob", "from alice", "--json", "--fyi")).Message
	rig.Same(t, "message", []any{message.FromSession, message.FYI}, []any{alice.ID(), true})
	rig.Same(t, "what alice lists", strings.Count(f.shell().In(alice).OK("inbox", "ls"), "pending"), 1)

	f.KillSession(alice.ID())
	for _, args := range [][]string{
		{"send", "bob", "stale"}, {"inbox", "ls"}, {"inbox", "show", message.ID.Short()},
		{"inbox", "close", message.ID.Short()},
	} {
		f.shell().In(alice).Fails(1, "has ended", args...)
	}
	rig.Same(t, "open messages", len(f.list(wire.MessagePending)), 2)
}

func TestSendKeepsItsInputExactlyOrSaysWhyNot(t *testing.T) {
	f := start(t)
	prompt := strings.Repeat("a line of a long \"prompt\", é\r\n", 128<<10/30)
	for input, want := range map[string]string{prompt: prompt, "\ufeffhi\n": "hi\n", "\xff\xfeh\x00i\x00": "hi"} {
		rig.Same(t, "text",
			f.show(wire.MessageID(strings.TrimSpace(f.shell().Reading(input).OK("send", "bob", "-")))).Text, want)
	}
	for input, complaint := range map[string]string{
		"": "empty", "caf\xe9": "not UTF-8", strings.Repeat("\n", 100<<10): "over the limit",
		prompt + prompt: "over the limit",
	} {
		f.shell().Reading(input).Fails(64, complaint, "send", "bob", "-")
	}
	f.shell().Fails(64, "fyi", "send", "bob", "hi", "--fyi", "--wait")
	f.shell().Fails(64, "put -- before", "send", "bob", "- a list")
	f.shell().Fails(64, "last 4", "inbox", "show", "7")
	rig.Same(t, "messages", len(f.list()), 3)
}

func TestControlCharactersAreSpelledOutExceptInJSONWhichIsExact(t *testing.T) {
	f := start(t)
	sh, wait := f.shell(), f.shell().Reading(hostile).Start("send", "bob", "-", "--wait")
	id := f.receive(f.Session("bob")).ID.Short()
	wantHarmless(t, sh.OK("inbox", "ls", "--agent", "bob"))
	sh.Reading(hostile).OK("inbox", "reply", id, "-")
	rig.Same(t, "the reply", wait.Exits(0).Stdout, `one\x1b[2J\x1b]0;x\a\rtwo\u009b\u202e\x00`+"\n\tthree\n")
	wantHarmless(t, sh.OK("inbox", "show", id))
	exact := sh.OK("inbox", "show", id, "--json")
	wantHarmless(t, exact)
	exchange := rig.Decode[wire.Exchange](t, exact)
	rig.Same(t, "texts", []string{exchange.Message.Text, exchange.Reply.Text}, []string{hostile, hostile})

	sh.Fails(1, "answered already", "inbox", "reply", id, "again")
	rig.Same(t, "open messages", sh.OK("inbox", "ls", "--json"), `{"messages":[]}`+"\n")
	rig.Same(t, "closed messages", strings.Count(sh.OK("inbox", "ls", "--all"), "closed"), 2)
}

func TestSendWaitsThroughARestartAndARenewalAndLeavesNoReplyBehind(t *testing.T) {
	f := start(t)
	seated := muster.SessionConfig{Agent: "alice", Seat: "desk"}
	alice, bob := rig.Must(f.Open(f.Ctx, seated))(t), f.Session("bob")
	waiting := rig.Overhear(t, f.Conn, wire.InboxShow.Subject(wire.DefaultFleet, "alice"))
	wait := f.shell().In(alice).Start("send", "bob", "well?", "--wait")
	id := f.take(bob).ID
	rig.Next(t, waiting)
	rig.Check(t, waiting.Unsubscribe())
	f.Mesh.Restart(t)
	rig.Check(t, alice.Close(f.Ctx))
	rig.Must(f.Open(f.Ctx, seated))(t)
	f.reply(bob.Mail(), id, "fine")
	rig.Same(t, "outcome", wait.Exits(0), rig.Result{Stdout: "fine\n"})
	rig.Same(t, "closed messages", len(f.list(wire.MessageClosed)), 2)
}

func TestWaitThatGetsNoReplyFails(t *testing.T) {
	f := start(t)
	bob := f.Session("bob")
	f.shell().Fails(75, "muster inbox show --wait", "send", "bob", "quick!", "--wait", "--deadline", "50ms")
	late := f.take(bob).ID
	show, send := f.shell().Start("inbox", "show", "--wait", late.Short()),
		f.shell().Start("send", "bob", "well?", "--wait")
	f.shell().In(bob).OK("inbox", "close", late.Short(), f.take(bob).ID.Short())
	rig.Says(t, send.Exits(1).Stderr, "closed without a reply")
	rig.Says(t, show.Exits(0).Stdout, "Closed by bob")
}
