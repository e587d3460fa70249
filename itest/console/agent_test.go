//go:build unix

package console

import (
	"fmt"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestASearchFindsTheHolderOfAPathThatIsCovered(t *testing.T) {
	t.Parallel()
	f := startFleet(t, "")
	rig.Must(f.agent("leaser").Acquire(t.Context(), "repo/API"))(t)
	rig.Must(f.agent("claimer").TakeClaims(t.Context(), "repo/web"))(t)
	for search, want := range map[string]string{
		"repo/API/tax.go": "[{leaser}]", "repo/web/a/b": "[{claimer}]", "repo": "[{claimer} {leaser}]",
		"repo/website": "[]", "//": "[]",
	} {
		found := rig.Decode[struct {
			Rows []struct {
				Agent string `json:"agent"`
			} `json:"rows"`
		}](t, f.api("roster?q="+search, "").body)
		rig.Same(t, search, fmt.Sprint(found.Rows), want)
	}
}

func TestALiveSessionIsFirstHoweverManyEndedSince(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	lasting := f.agent("ci")
	rig.Check(t, f.agent("ci").Exit(t.Context(), 3, "the oldest crash"))
	for range 120 {
		rig.Check(t, f.agent("ci").Close(t.Context()))
	}
	b := browse(t, f.server.URL+"/#/agent/ci")
	b.sees(lasting.ID().Short(), "1–50 of 101+")
	b.activate("Next")
	b.sees("51–100 of")
	b.goTo("#/agent/ci?sessions=100")
	b.sees("101–122 of 122", "the oldest crash")
	b.activate("live")
	b.sees(lasting.ID().Short())
	b.lacks("signed out")
	b.activate("failed")
	b.sees("the oldest crash")
	b.activate("all")
	b.sees("signed out")
	b.press("/OLDEST")
	b.sees("the oldest crash")
	b.lacks("signed out")
}

func TestEveryMessageCanBeReachedAndTheNextOneAsksForAnAnswer(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	rig.Must(f.agent("alice").Mail().Send(ctx, wire.Draft{To: "bob", Text: "the very first"}))(t)
	for i := range 59 {
		rig.Must(f.Mail("").Send(ctx, wire.Draft{To: "alice", Text: fmt.Sprintf("note %d.", i), FYI: true}))(t)
	}
	b := browse(t, f.server.URL+"/#/agent/alice")
	b.sees("1–50 of 60", "note 58.")
	b.activate("Next")
	b.sees("51–60 of 60", "the very first")
	b.activate("sent")
	b.lacks("note 0.")
	b.sees("the very first")
	b.goTo("#/agent/alice?messages-q=NOTE+7.")
	b.sees("note 7.", "note 57.")
	b.lacks("the very first")

	b.goTo("#/agent/carol?write=1")
	b.until("document.activeElement.name === 'text'")
	b.press("news\t \t\r")
	b.until("document.querySelector('textarea').value === ''")
	b.run("document.querySelector('textarea').focus()")
	b.press("a question\t\t\r")
	b.until("document.querySelectorAll('.letter').length === 2")
	sent := rig.Must(f.Mail("").List(ctx, wire.MessagesQuery{To: "carol"}))(t).Messages
	rig.Same(t, "which need no answer", []bool{sent[0].FYI, sent[1].FYI}, []bool{true, false})
}

func TestAChildOfAFrozenAgentIsNotSaidToBeFrozen(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	f.open(muster.SessionConfig{Agent: "child", Parent: f.agent("lead").ID()})
	rig.Must(f.Freeze(ctx, wire.FreezeRequest{Agent: "lead", Tree: true, Order: wire.Order{By: "ann"}}))(t)
	b := browse(t, f.server.URL+"/#/agent/child")
	b.sees("not running", "Killed when its ancestor lead was frozen by ann")
	rig.Check(t, f.Unfreeze(ctx, wire.FreezeRequest{Agent: "lead"}))
	b.sees("Killed in a freeze by ann")
	b.goTo("#/agent/lead")
	b.sees("Frozen by ann")
}

func TestAnAgentThatWaitsLeadsToWhyOnEveryPage(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	lead := f.agent("lead")
	rig.Check(t, lead.SetStatus(t.Context(), wire.StatusWorking, ""))
	child := f.open(muster.SessionConfig{Agent: "child", Parent: lead.ID()})
	rig.Check(t, child.SetStatus(t.Context(), wire.StatusBlocked, ""))
	b := browse(t, f.server.URL+"/#/work")
	for page, title := range map[string]string{"#/agents": "Agents", "#/graph": "Graph", "#/agent/child": "child"} {
		b.goTo(page)
		b.until(fmt.Sprintf(`document.querySelector('h1')?.textContent === %q && `+
			`[...document.querySelectorAll('a[href^="#/why"]')].map(a => a.hash).join() === '#/why?agent=child'`,
			title))
	}
}

func TestASearchOfALongHistoryStopsAndSaysWhere(t *testing.T) {
	rig.Long(t, "it opens a thousand sessions")
	t.Parallel()
	f := startFleet(t, "")
	rig.Check(t, f.agent("ci").Exit(t.Context(), 3, "the oldest crash"))
	for range 1000 {
		rig.Check(t, f.agent("ci").Close(t.Context()))
	}
	b := browse(t, f.server.URL+"/#/agent/ci?sessions-q=oldest")
	b.sees("No session matches", "Only its last 1,000 sessions are read", "muster history ci")
}
