//go:build unix

package console

import (
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"testing"
	"time"

	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/chromedp"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// crowd opens sessions in families of ten, each of which holds a lease.
func (f *fleet) crowd(sessions int) {
	var families errgroup.Group
	families.SetLimit(100)
	for first := 0; first < sessions; first += 10 {
		families.Go(func() error {
			var parent wire.SessionID
			for i := first; i < first+10; i++ {
				session := f.open(muster.SessionConfig{
					Agent: wire.Agent(fmt.Sprintf("agent-%05d", i)), Parent: parent,
					Title: "Working through shard " + strconv.Itoa(i),
				})
				if i == first {
					parent = session.ID()
				}
				if _, err := session.AcquireUnwatched(f.T.Context(), 0,
					wire.Resource("shard/"+strconv.Itoa(i))); err != nil {
					return err
				}
			}
			return nil
		})
	}
	rig.Check(f.T, families.Wait())
}

func TestALargeFleetIsShownAPageAtATime(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	f.crowd(120)
	for i := range 520 { // The mesh lists them oldest first, in pages of 500.
		rig.Must(f.Mail("").Send(t.Context(), wire.Draft{
			To: "agent-00000", Text: fmt.Sprintf("note %d.", i), FYI: true,
		}))(t)
	}
	b := browse(t, f.server.URL+"/#/agents")
	b.sees("1–50 of 120")
	b.activate("Next")
	b.sees("51–100 of 120", "agent-00099")
	b.until("document.querySelectorAll('tbody tr').length === 50")
	// Unlike press, this sends the key and its text as one event, which a page can cancel.
	rig.Must(chromedp.Call(b.ctx, input.DispatchKeyEvent,
		input.DispatchKeyEventParams{Type: "keyDown", Key: "/", Text: "/"}))(t)
	b.press("shard/117")
	b.sees("agent-00117")
	b.until("document.querySelectorAll('tbody tr').length === 1")
	b.goTo("#/graph")
	b.sees("of 120 sessions")
	b.until("document.querySelectorAll('.node').length <= 40")
	b.goTo("#/graph?q=agent-00010")
	b.until("document.querySelectorAll('.node').length === 10")
	b.goTo("#/agent/agent-00000")
	b.sees("note 519.", "note 490.")
	rig.Must(f.Mail("").Send(t.Context(), wire.Draft{To: "agent-00000", Text: "one more"}))(t)
	b.sees("one more", "note 491.")
}

func BenchmarkTenThousandSessions(b *testing.B) {
	f := startFleet(b, "")
	f.crowd(10_000)
	busy := f.agent("a-busy-one")
	began := time.Now()
	rig.Eventually(b, "the fleet is read", func() error {
		if got := f.api("roster", ""); got.status != http.StatusOK {
			return errors.New(got.body)
		}
		return nil
	})
	first := time.Since(began)
	page := browse(b, f.server.URL+"/#/agents")
	page.sees("of 10,001")

	for _, path := range []string{
		"attention", "roster", "roster?q=shard+99", "holdings", "graph", "agent?name=agent-00010",
	} {
		b.Run("api/"+path, func(b *testing.B) {
			var got response
			for b.Loop() {
				got = f.api(path, "")
				if got.status != http.StatusOK {
					b.Fatal(got)
				}
			}
			b.ReportMetric(float64(len(got.body)), "bytes")
		})
	}
	turn := 0
	b.Run("change to screen", func(b *testing.B) {
		for ; b.Loop(); turn++ {
			note := fmt.Sprintf("step %d.", turn)
			rig.Check(b, busy.SetStatus(b.Context(), wire.StatusWorking, note))
			page.sees(note)
		}
	})
	b.Run("search to screen", func(b *testing.B) {
		for ; b.Loop(); turn++ {
			name := fmt.Sprintf("agent-%05d", 5001+turn*10%4000)
			page.goTo("#/agents?q=" + name)
			page.sees(name)
		}
		b.ReportMetric(float64(first.Milliseconds()), "ms/first-view")
	})
}
