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

func decode[T any](t *testing.T, line string) (value T) {
	t.Helper()
	check(t, wire.Unmarshal([]byte(line), &value))
	return value
}

func wantHarmless(t *testing.T, output string) {
	t.Helper()
	if strings.ContainsAny(output, "\x1b\a\r\u009b\u202e\x00") || !strings.Contains(output, "one") {
		t.Errorf("the output is %q", output)
	}
}

func TestSendSpeaksAsItsSessionOrTheOperatorAndAnEndedSessionAsNobody(t *testing.T) {
	f := start(t)
	alice := f.open("alice")
	sent := f.shell().begin("send", "Bob", "from ops")()
	if !strings.Contains(sent.stderr, "never been seen") || f.show(wire.MessageID(strings.TrimSpace(sent.stdout))).From != "" {
		t.Errorf("%+v", sent)
	}
	message := decode[wire.SendReply](t, f.shell().in(alice).ok("send", "bob", "from alice", "--json", "--fyi")).Message
	same(t, "message", []any{message.FromSession, message.FYI}, []any{alice.ID(), true})
	same(t, "what alice lists", strings.Count(f.shell().in(alice).ok("inbox", "ls"), "pending"), 1)

	f.kill(alice)
	for _, args := range [][]string{{"send", "bob", "stale"}, {"inbox", "ls"}, {"inbox", "show", message.ID.Short()}, {"inbox", "close", message.ID.Short()}} {
		f.shell().in(alice).fails(1, "has ended", args...)
	}
	same(t, "open messages", len(f.list(wire.MessagePending)), 2)
}

func TestSendKeepsItsInputExactlyOrSaysWhyNot(t *testing.T) {
	f := start(t)
	prompt := strings.Repeat("a line of a long \"prompt\", é\r\n", 128<<10/30)
	for input, want := range map[string]string{prompt: prompt, "\ufeffhi\n": "hi\n", "\xff\xfeh\x00i\x00": "hi"} {
		same(t, "text", f.show(wire.MessageID(strings.TrimSpace(f.shell().reading(input).ok("send", "bob", "-")))).Text, want)
	}
	for input, complaint := range map[string]string{"": "empty", "caf\xe9": "not UTF-8", strings.Repeat("\n", 100<<10): "over the limit", prompt + prompt: "over the limit"} {
		f.shell().reading(input).fails(64, complaint, "send", "bob", "-")
	}
	f.shell().fails(64, "fyi", "send", "bob", "hi", "--fyi", "--wait")
	f.shell().fails(64, "put -- before", "send", "bob", "- a list")
	f.shell().fails(64, "last 4", "inbox", "show", "7")
	same(t, "messages", len(f.list()), 3)
}

func TestControlCharactersAreSpelledOutExceptInJSONWhichIsExact(t *testing.T) {
	f := start(t)
	sh, wait := f.shell(), f.shell().reading(hostile).begin("send", "bob", "-", "--wait")
	id := f.receive(f.open("bob")).ID.Short()
	wantHarmless(t, sh.ok("inbox", "ls", "--agent", "bob"))
	sh.reading(hostile).ok("inbox", "reply", id, "-")
	same(t, "the reply", wait().stdout, `one\x1b[2J\x1b]0;x\a\rtwo\u009b\u202e\x00`+"\n\tthree\n")
	wantHarmless(t, sh.ok("inbox", "show", id))
	exact := sh.ok("inbox", "show", id, "--json")
	wantHarmless(t, exact)
	exchange := decode[wire.Exchange](t, exact)
	same(t, "texts", []string{exchange.Message.Text, exchange.Reply.Text}, []string{hostile, hostile})

	sh.fails(1, "answered already", "inbox", "reply", id, "again")
	same(t, "open messages", sh.ok("inbox", "ls", "--json"), `{"messages":[]}`+"\n")
	same(t, "closed messages", strings.Count(sh.ok("inbox", "ls", "--all"), "closed"), 2)
}

func TestSendWaitsThroughARestartAndARenewalAndLeavesNoReplyBehind(t *testing.T) {
	f := start(t)
	seated := muster.SessionConfig{Agent: "alice", Seat: "desk"}
	alice, bob := must(f.client.Open(f.ctx, seated))(t), f.open("bob")
	waiting := must(f.conn.SubscribeSync(wire.InboxShow.Subject(wire.DefaultFleet, "alice")))(t)
	check(t, f.conn.Flush())
	wait := f.shell().in(alice).begin("send", "bob", "well?", "--wait")
	id := f.take(bob).ID
	must(waiting.NextMsg(rig.Patience))(t)
	check(t, waiting.Unsubscribe())
	f.Restart(t)
	check(t, alice.Close(f.ctx))
	must(f.client.Open(f.ctx, seated))(t)
	f.reply(bob.Mail(), id, "fine")
	same(t, "outcome", wait(), outcome{stdout: "fine\n"})
	same(t, "closed messages", len(f.list(wire.MessageClosed)), 2)
}

func TestWaitThatGetsNoReplyFails(t *testing.T) {
	f := start(t)
	bob := f.open("bob")
	f.shell().fails(75, "muster inbox show --wait", "send", "bob", "quick!", "--wait", "--deadline", "50ms")
	late := f.take(bob).ID
	show, send := f.shell().begin("inbox", "show", "--wait", late.Short()), f.shell().begin("send", "bob", "well?", "--wait")
	f.shell().in(bob).ok("inbox", "close", late.Short(), f.take(bob).ID.Short())
	if got := send(); got.code != 1 || !strings.Contains(got.stderr, "closed without a reply") {
		t.Errorf("%+v", got)
	}
	if got := show(); got.code != 0 || !strings.Contains(got.stdout, "Closed by bob") {
		t.Errorf("%+v", got)
	}
}
