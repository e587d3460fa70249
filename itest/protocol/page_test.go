package protocol

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// openBulky opens sessions that together exceed one NATS message.
func (f *fleet) openBulky(agent wire.Agent) []session {
	f.T.Helper()
	labels := fmt.Sprintf(`"labels":{"a":%[1]q,"b":%[1]q,"c":%[1]q,"d":%[1]q}`, strings.Repeat("x", 4000))
	var asked []pending[wire.SessionReply]
	for range 70 {
		asked = append(asked, f.opening(agent, labels).send())
	}
	return each(asked, func(p pending[wire.SessionReply]) session { return session{p.ok().Session, f} })
}

func (f *fleet) historyPages(c call[wire.History]) (sessions []wire.SessionID, pages int) {
	f.T.Helper()
	for page := wire.Page(""); pages == 0 || page != ""; pages++ {
		history := c.page(page).ok()
		sessions, page = append(sessions, ids(history.Sessions)...), history.NextPage
	}
	return sessions, pages
}

func TestPagesAndChangesFromTheFirstCursorMakeOneExactView(t *testing.T) {
	t.Parallel()
	f := start(t)
	live := f.openBulky("alice")
	first := f.snapshot().ok()
	if first.NextPage == "" {
		t.Fatal("more than a megabyte came in one page")
	}

	live[0].close().ok()
	live[len(live)-1].close().ok()
	live = append(live[1:len(live)-1], f.open("aaron"), f.open("zoe"))

	view := map[wire.SessionID]bool{}
	for page := first; ; page = f.snapshot().page(page.NextPage).ok() {
		for _, id := range ids(page.Sessions) {
			rig.SameJSON(t, "already on an earlier page", view[id], false)
			view[id] = true
		}
		if page.NextPage == "" {
			break
		}
	}
	for _, fact := range f.factsSince(first.Cursor) {
		if fact.Key.Kind() == wire.KindSession {
			view[rig.Decode[wire.Session](t, fact.State).ID] = !fact.Removed
		}
	}
	maps.DeleteFunc(view, func(_ wire.SessionID, live bool) bool { return !live })
	sameSet(t, "view", slices.Collect(maps.Keys(view)), idsOf(live...))
}

func TestRepliesTooBigForOneMessageLoseNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	cursor := f.cursor()
	opened := idsOf(f.openBulky("alice")...)
	rig.SameJSON(t, "more changes wait", f.changes(cursor).ok().More, true)
	rig.SameJSON(t, "openings", len(ofType(f.factsSince(cursor), wire.FactSessionOpened)), len(opened))

	frozen := f.freeze("alice").ok()
	rig.SameJSON(t, "listed and omitted by the freeze", len(frozen.Sessions)+frozen.Omitted, len(opened))
	f.wantRoster()

	history, _ := f.historyPages(f.history("alice"))
	slices.Reverse(opened)
	rig.SameJSON(t, "history", history, opened)
}

func TestHistoryIsOrderedByStartOnEveryPage(t *testing.T) {
	t.Parallel()
	f := start(t)
	var opened []session
	for range 7 {
		opened = append(opened, f.open("alice"))
		f.open("bob").close().ok()
	}
	for _, i := range []int{5, 0, 3, 6, 1} {
		opened[i].close().ok()
	}
	slices.Reverse(opened)

	history, pages := f.historyPages(f.history("alice").with(`"limit":3`))
	rig.SameJSON(t, "history", history, idsOf(opened...))
	rig.SameJSON(t, "pages", pages, 3)
	rig.SameJSON(t, "an unknown agent's history", f.history("carol").ok().Sessions, nil)
}

func TestHoldersComeInPages(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	var fences []string
	for lease := range 22 {
		fences = append(fences, f.open("alice").hold(longPaths(fmt.Sprint("src/", lease))...).Fence.String())
	}
	alice.claim("src").ok()

	var got wire.Holders
	for pages := 0; pages == 0 || got.NextPage != ""; pages++ {
		page := f.holder("src").page(got.NextPage).ok()
		got = wire.Holders{
			Leases: append(got.Leases, page.Leases...), Claims: append(got.Claims, page.Claims...),
			NextPage: page.NextPage,
		}
	}
	sameSet(t, "leases", each(got.Leases, func(l wire.Lease) string { return l.Fence.String() }), fences)
	rig.SameJSON(t, "claims", paths(got.Claims), []wire.Resource{"src"})
}
