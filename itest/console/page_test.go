//go:build unix

package console

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestANewUserGoesFromAnEmptyFleetToAFreezeByKeyboard(t *testing.T) {
	t.Parallel()
	f := startFleet(t, token)
	b := browse(t, f.server.URL+"/#token="+token)
	b.sees("No agent is running", "muster run --agent alice")
	b.until("location.hash === '#/'")
	b.picture("empty")

	alice := f.agent("alice")
	f.agent("bob")
	b.sees("bob")
	b.press("/")
	b.until("document.activeElement.type === 'search'")
	b.press("ALI")
	b.lacks("bob")
	b.press("\x1bj\r")
	b.activate("Freeze")
	b.confirm("runaway")
	b.sees("Frozen by console: runaway")
	if ended := rig.Must(f.FindSession(t.Context(),
		wire.SessionRequest{Session: alice.ID()}))(t); ended.Reason != wire.ReasonKilled {
		t.Errorf("the session is %+v", ended)
	}
}

func TestAPageAsksForTheTokenAndShowsNothingUntilItIsRight(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, token)
	f.agent("alice")
	b := browse(t, f.server.URL+"/#token=wrong")
	b.sees("needs its token", "That token was refused")
	b.lacks("alice")
	b.run("document.querySelector('[name=token]').focus()")
	b.press(token + "\r")
	b.sees("alice")
	b.reload()
	b.sees("alice")
}

func TestAChangeLeavesTheFocusTheScrollAndADraftAlone(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	alice := f.agent("alice")
	for range 20 {
		f.agent("alice")
	}
	b := browse(t, f.server.URL+"/#/agent/alice?write=1")
	b.until("document.activeElement.name === 'text'")
	b.press("half a")
	b.run("window.box = document.activeElement; box.setSelectionRange(4, 4); scrollTo(0, 60)")
	rig.Check(t, alice.SetStatus(t.Context(), wire.StatusWorking, "something new"))
	rig.Must(f.Mail("").Send(t.Context(), wire.Draft{To: "alice", Text: strings.Repeat("long ", 100) + "the end"}))(t)
	b.sees("something new", "Read all")
	b.until("document.activeElement === box && box.selectionStart === 4 && scrollY === 60")
	b.press(" of")
	b.activate("Read all")
	b.sees("the end")

	b.goTo("#/work")
	b.sees("There is no work yet")
	b.goTo("#/agent/alice")
	b.activate("Send")
	b.sees("Sent to alice")
	b.until("document.querySelector('textarea').value === ''")
	if sent := rig.Must(f.Mail("").List(t.Context(), wire.MessagesQuery{To: "alice"}))(t).Messages; len(sent) != 2 ||
		sent[1].Text != "half of a" {
		t.Errorf("sent %+v", sent)
	}
}

func TestAPageSaysWhenItIsStaleAndRecovers(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	f.agent("alice")
	b := browse(t, f.server.URL)
	state := func(want string) { b.until(fmt.Sprintf("document.querySelector('#state')?.textContent === %q", want)) }
	state("Live")
	b.sees("Nothing needs you")

	f.Mesh.Stop(t)
	state("Stale")
	b.sees("The mesh cannot confirm", "alice")
	b.lacks("Nothing needs you")
	b.picture("stale")
	f.Mesh.Restart(t)
	f.agent("bob")
	b.sees("bob")
	state("Live")

	f.Mesh.StopService(t, wire.ServiceInbox)
	b.goTo("#/agent/alice")
	b.sees("did not answer about messages", "1 live session")
	f.Mesh.StartService(t, wire.ServiceInbox)
	state("Live")

	rig.Check(t, f.server.Listener.Close())
	f.server.CloseClientConnections()
	b.sees("The console does not answer", "alice")
}

func TestAgentsTextStaysText(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	text := "<i>x</i><img src=x>\u202egnp.exe" + strings.Repeat("W", 900)
	alice := f.open(muster.SessionConfig{
		Agent: wire.Agent(strings.Repeat("w", wire.MaxNameBytes)), Title: text, Labels: map[string]string{"k": text},
	})
	f.open(muster.SessionConfig{Agent: "bob", Parent: alice.ID(), Title: text})
	rig.Check(t, alice.SetStatus(ctx, wire.StatusBlocked, text))
	rig.Must(alice.Mail().Send(ctx, wire.Draft{To: "bob", Text: text}))(t)
	attempt := f.take(alice, wire.ItemSpec{Title: text, Body: text})
	rig.Must(attempt.Wait(ctx, wire.Wait{Gate: text, Revision: wire.Revision(text[:200])}))(t)

	b := browse(t, f.server.URL)
	for _, width := range []int{1280, 390} {
		b.resize(width, 800)
		for page, title := range map[string]string{
			"#/": "Overview", "#/agents": "Agents", "#/graph": "Graph", "#/work": "Work",
			"#/agent/" + string(alice.Agent()): "www", "#/item/" + string(attempt.Item()): "Item",
		} {
			b.goTo(page)
			b.until(fmt.Sprintf("document.title.includes(%q)", title))
			b.sees("<i>x</i><img src=x>‹U+202E›gnp.exe")
			b.until(`!document.querySelector('main i, main img') && !document.body.innerHTML.includes('\u202e')`)
			b.until("document.documentElement.scrollWidth <= innerWidth")
		}
	}
}

func TestWhatAWindowHeldBackIsShownWhenItEndsThoughItsAlarmWasSeen(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	rig.Check(t, f.agent("ci").Exit(t.Context(), 1, ""))
	second := f.agent("ci")
	rig.Check(t, second.Exit(t.Context(), 1, ""))
	b := browse(t, f.server.URL+"/#/")
	b.sees("exited with an error")
	b.activate("Mark as seen")
	b.lacks("exited with an error")
	change := wire.SettingsChange{AlarmDedupe: new(wire.Millis(1))}
	rig.Must(f.ChangeSettings(t.Context(), wire.SettingsRequest{SettingsChange: change}))(t)
	b.sees("1 more held back", "Session "+second.ID().Short())
}
