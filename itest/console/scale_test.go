//go:build unix

package console

import (
	"bytes"
	"errors"
	"fmt"
	"net/http"
	"strconv"
	"strings"
	"testing"
	"time"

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
	b.press("/shard/117")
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

// backlog adds goals with the keys goal-0, goal-1 and so on, each of a thousand items in all. Their steps
// are spread over twenty queues. Every tenth is at a gate, and the others each follow the one before.
func (f *fleet) backlog(items int) {
	for g := range items / 1000 {
		goal := fmt.Sprint("goal-", g)
		specs := []wire.ItemSpec{{Key: goal, Title: fmt.Sprint("Migrate region ", g), Goal: true}}
		for i := range 999 {
			step := wire.ItemSpec{
				Key: fmt.Sprint(goal, "-step-", i), Title: fmt.Sprintf("Move table %d of region %d", i, g),
				Parent: wire.ItemRef(goal), Queue: wire.Queue(fmt.Sprint("queue-", i%20)), Gate: i%10 == 0,
			}
			if !step.Gate {
				step.After = []wire.ItemRef{wire.ItemRef(specs[i].Key)}
			}
			specs = append(specs, step)
		}
		rig.Must(f.AddItems(f.T.Context(), wire.Order{}, specs...))(f.T)
	}
}

// timedReads has a line for each GET route that a page uses, and more for those whose cost depends on what is asked.
func timedReads(message wire.MessageID) []string {
	return []string{
		"pulse",
		"attention",
		"roster",
		"roster?q=shard+99",
		"holdings",
		"graph",
		"agent?name=agent-00010",
		"message?id=" + string(message),
		"items",
		"items?for=gate",
		"items?queue=queue-7",
		"items?state=failed",
		"item?id=goal-50",
		"item?id=goal-50-step-505",
		"output?id=printing",
	}
}

// BenchmarkALargeFleet has 10,000 sessions and 100,000 items. The console may answer
// a read from what it kept of the last, so each is timed just after a change.
func BenchmarkALargeFleet(b *testing.B) {
	f := startFleet(b, "")
	f.crowd(10_000)
	f.backlog(100_000)
	busy := f.agent("a-busy-one")
	printing := f.take(busy, wire.ItemSpec{Key: "printing", Title: "Print a log"})
	rig.Must(printing.Output().Write(bytes.Repeat([]byte("one more line\n"), 1000)))(b)
	rig.Check(b, printing.Output().Flush(b.Context()))
	message := rig.Must(busy.Mail().Send(b.Context(), wire.Draft{To: "agent-00010", Text: "Hello"}))(b).Message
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

	turn := 0
	for _, path := range timedReads(message.ID) {
		b.Run("api/"+path, func(b *testing.B) {
			var got response
			for ; b.Loop(); turn++ {
				b.StopTimer()
				title := fmt.Sprintf("New item %d.", turn)
				f.add(wire.ItemSpec{Title: title})
				rig.Check(b, busy.SetStatus(b.Context(), wire.StatusWorking, title))
				rig.Appears(b, func() string { return f.api("roster?q=a-busy-one", "").body }, title)
				b.StartTimer()
				got = f.api(path, "")
				if got.status != http.StatusOK || strings.Contains(got.body, `"missing":["`) {
					b.Fatalf("%d: %.300s", got.status, got.body)
				}
			}
			b.ReportMetric(float64(len(got.body)), "bytes")
		})
	}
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
