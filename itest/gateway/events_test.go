//go:build unix

package gateway

import (
	"bufio"
	"context"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// event has the fields of a server-sent event, by their names.
type event map[string]string

// events is an open stream.
type events struct {
	t     testing.TB
	leave context.CancelFunc
	lines *bufio.Scanner
}

func (a api) listen(query string) *events {
	a.t.Helper()
	ctx, leave := context.WithTimeout(a.t.Context(), 2*rig.Patience)
	response := rig.Must(a.client.Do(a.request(ctx, http.MethodGet, "events"+query, "")))(a.t)
	a.t.Cleanup(func() { leave(); _ = response.Body.Close() })
	rig.Same(a.t, "the type", response.Header.Get("Content-Type"), "text/event-stream")
	e := &events{t: a.t, leave: leave, lines: bufio.NewScanner(response.Body)}
	e.lines.Buffer(nil, 1<<20)
	return e
}

// block returns the next fields that end with an empty line, or nil at the stream's end.
func (e *events) block() event {
	fields := event{}
	for e.lines.Scan() {
		name, value, _ := strings.Cut(e.lines.Text(), ": ")
		if e.lines.Text() == "" {
			return fields
		}
		fields[name] = value
	}
	rig.Check(e.t, e.lines.Err())
	return nil
}

// next passes over what has no data, as a browser does.
func (e *events) next() event {
	for {
		if fields := e.block(); fields == nil || fields["data"] != "" {
			return fields
		}
	}
}

func (e *events) fact() wire.Fact {
	e.t.Helper()
	return rig.Decode[wire.Fact](e.t, e.next()["data"])
}

// wantRevoked wants the stream to say that its token has stopped working, and to end.
func (e *events) wantRevoked() {
	e.t.Helper()
	last := e.next()
	for last != nil && last["event"] == "" {
		last = e.next()
	}
	rig.Same(e.t, "the last event", last["event"], "refusal")
	rig.Says(e.t, last["data"], `"denied":true`, "revoked")
	rig.Same(e.t, "what follows it", e.block(), nil)
}

func TestAStreamGoesOnFromAnyEventWithNoFactLostOrRepeated(t *testing.T) {
	up, a := start(t)
	live := a.listen("")
	began := live.block()["id"]
	ok[wire.ImportReply](t, a.post("admin/work/import",
		`{"items":[{"title":"a\\n\\ndata: forged\\r"},{"title":"b"},{"title":"c"}]}`))
	a.open("alice")
	var seen []event
	for len(seen) == 0 || !strings.Contains(seen[len(seen)-1]["data"], `"session.opened"`) {
		seen = append(seen, live.next())
	}
	all := up.Fleet().Facts()
	first := rig.Decode[wire.Fact](t, seen[0]["data"]).N
	for i, e := range seen {
		rig.SameJSON(t, "the fact", rig.Decode[wire.Fact](t, e["data"]), all[int(first)-1+i])
	}

	replay := a.listen("?cursor=" + url.QueryEscape(began)) // One batch has them all, so its ids are others.
	for i := range seen[1:] {
		for _, id := range []string{seen[i]["id"], replay.next()["id"]} {
			resumed := a.with("Last-Event-ID: " + id).listen("?cursor=" + url.QueryEscape(began))
			for _, want := range seen[i+1:] {
				rig.Same(t, "after "+id, resumed.next()["data"], want["data"])
			}
		}
	}
}

func TestAStreamIsNarrowedAndABadOneRefusedBeforeItBegins(t *testing.T) {
	up, a := start(t, "--auth")
	issue := func(flags ...string) api { return a.as(rig.ReadFile(t, up.Issue(t, append(flags, "--http")...))) }
	operator, alice := issue("--operator"), issue("--agent", "alice")
	own, bobs := alice.listen(""), operator.listen("?agent=bob&type=session,lease.granted")
	operator.open("carol")
	operator.open("bob")
	alice.open("alice")
	rig.Same(t, "alice first hears of", own.fact().Agent, "alice")
	fact := bobs.fact()
	rig.Same(t, "the narrowed stream's first", string(fact.Agent)+" "+string(fact.Type), "bob session.opened")

	denied(t, alice.get("events?agent=bob"), http.StatusForbidden, "only the events")
	for _, query := range []string{"cursor=nonsense", "cursor=~1", "cursor=a.1.1~x", "agent=*", "colour=red"} {
		refused(t, operator.get("events?"+query), http.StatusBadRequest, wire.CodeInvalid, "")
	}
	refused(t, operator.get("events?cursor=another-life.1.1"), http.StatusGone, wire.CodeCursorExpired, "")
}

func TestOneCallerHasHalfOfTheStreamsAndGetsThemBack(t *testing.T) {
	rig.Long(t, "it opens hundreds of streams")
	up, a := start(t, "--auth")
	greedy := a.as(rig.ReadFile(t, up.Issue(t, "--http", "--viewer")))
	var last *events
	for range 512 {
		last = greedy.listen("")
	}
	refused(t, greedy.get("events"), http.StatusTooManyRequests, wire.CodeOverloaded, "too many streams")
	other := a.as(rig.ReadFile(t, up.Issue(t, "--http", "--agent", "alice")))
	own := other.listen("")
	other.open("alice")
	rig.Same(t, "the last of them hears of", last.fact().Agent, "alice")

	own.leave()
	last.leave()
	rig.Until(t, "there is room for another", func() bool {
		return greedy.get("events?cursor=another-life.1.1").Status == http.StatusGone
	})
}
