//go:build unix

package gateway

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// The mesh gives each asker half of its room for waiting queries, and all of them come on the gateway's connection.
func TestOneTokensWaitingQueriesKeepNoOtherTokensOut(t *testing.T) {
	rig.Long(t, "it sends 32 MiB of queries")
	up, a := start(t, "--auth")
	issue := func() api { return a.as(rig.ReadFile(t, up.Issue(t, "--http", "--viewer"))) }
	greedy, other := issue(), issue()
	cursor := ok[wire.Snapshot](t, other.get("query/snapshot")).Cursor
	body := fmt.Sprintf(`{"cursor":%q,"wait_ms":30000}`, cursor)
	body += strings.Repeat(" ", wire.MaxBodyBytes-len(body))
	answers := make(chan rig.Response, 129)
	for range cap(answers) {
		request := greedy.request(t.Context(), http.MethodPost, "query/snapshot", body)
		go func() {
			response, _ := greedy.try(request) // One that was left has no status.
			answers <- response
		}()
	}
	refused(t, rig.Receive(t, "one is refused", answers), http.StatusTooManyRequests, wire.CodeOverloaded, "waiting")
	ok[wire.FleetStatus](t, other.get("query/status"))
}

func TestAStreamThatBeginsOnABusyFleetCanBeResumedFromItsFirstEvent(t *testing.T) {
	rig.Long(t, "it opens streams while facts pour in")
	_, a := start(t)
	for range 4 {
		go func() {
			for t.Context().Err() == nil {
				_, _ = a.try(a.request(t.Context(), http.MethodPost, "admin/work/import", // Any that land will do.
					`{"items":[{"title":"a"},{"title":"b"}]}`))
			}
		}()
	}
	for range 20 {
		t.Run("", func(t *testing.T) {
			t.Parallel()
			a := a
			a.t = t
			for range 20 {
				first := a.listen("")
				id := first.next()["id"]
				resumed := a.with("Last-Event-ID: " + id).listen("")
				rig.Same(t, "after "+id, resumed.next()["data"], first.next()["data"])
				first.leave()
				resumed.leave()
			}
		})
	}
}

// Each page of facts is half a MiB, and NATS drops a connection for which 64 MiB are waiting.
func TestManyStreamsCostTheMeshOneReadForEachPage(t *testing.T) {
	rig.Long(t, "it sends a large import to hundreds of streams")
	up, a := start(t)
	f := up.Fleet()
	var streams []*events
	for range 500 {
		streams = append(streams, a.listen("?type=session.opened"))
	}
	reads := rig.Overhear(t, f.Conn, wire.QueryChanges.Subject(wire.DefaultFleet, ""))
	for range 10 {
		item := fmt.Sprintf(`{"title":%q},`, strings.Repeat("x", 200))
		ok[wire.ImportReply](t, a.post("admin/work/import", `{"items":[%s{"title":"x"}]}`, strings.Repeat(item, 400)))
	}
	a.open("alice")
	for _, stream := range streams {
		rig.Same(t, "it hears of", stream.fact().Agent, "alice")
	}
	if n, _, _ := reads.Pending(); n >= len(streams) {
		t.Errorf("%d streams read %d times", len(streams), n)
	}
}
