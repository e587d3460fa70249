//go:build unix

package console

import (
	"errors"
	"fmt"
	"net/http"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// costlyViews are those whose cost depends on what is asked. The walk finds the plain view of each page.
var costlyViews = []struct{ name, address string }{
	{"agents-search", "#/agents?q=shard+99"},
	{"work-search", "#/work?q=table+505"},
	{"work-gates", "#/work?state=waiting&for=gate"},
	{"work-queue", "#/work?queue=queue-7"},
	{"work-none-failed", "#/work?state=failed"},
	{"item-of-1000", "#/item/goal-0"},
	{"item-with-output", "#/item/printing"},
	{"goal-search", "#/goal/goal-0?q=505"},
}

// BenchmarkALargeFleet times each page twice: the console's answer alone, and from the address to the screen.
func BenchmarkALargeFleet(b *testing.B) {
	f := &busyFleet{fleet: largeFleet(b)}
	f.busy = f.agent("a-busy-one")
	began := time.Now()
	rig.Eventually(b, "the fleet is read", func() error {
		if got := f.api("roster", ""); got.status != http.StatusOK {
			return errors.New(got.body)
		}
		return nil
	})
	first := time.Since(began)

	page := browse(b, f.server.URL)
	measure := func(view, address string) {
		question := page.question()
		rest(page)
		b.Run(view+"/answer", func(b *testing.B) { f.timeAnswer(b, question) })
		b.Run(view+"/screen", func(b *testing.B) { f.timeScreen(b, page.window, address) })
	}
	if unreached := page.walk(measure); len(unreached) > 0 {
		b.Errorf("no link leads to the pages %v; give the fleet what they show", unreached)
	}
	for _, view := range costlyViews {
		page.show(view.address)
		measure(view.name, view.address)
	}

	page.show("#/agents?q=a-busy-one")
	b.Run("change to screen", func(b *testing.B) {
		for page := (&tab{b, page.window}); b.Loop(); {
			page.sees(f.changeNote(b))
		}
		b.ReportMetric(float64(first.Milliseconds()), "ms/first-view")
	})
}

// question returns the path, beneath /api/, that the open page reads.
func (b *tab) question() string {
	return valueOf[string](b, `Promise.all(['pages', 'route', 'api'].map(name =>
		import(new URL('web/' + name + '.js', location)))).then(([{pageAt}, {route}, {query}]) => {
			const [what, values] = pageAt(route().page).ask(route());
			return what + '?' + query(values);
		})`)
}

// busyFleet changes before each timing, since the console would otherwise answer from what it kept of the last.
type busyFleet struct {
	*fleet
	busy  *muster.Session
	turns int
}

func (f *busyFleet) changeNote(b *testing.B) string {
	f.turns++
	note := fmt.Sprintf("Turn %d.", f.turns)
	rig.Check(b, f.busy.SetStatus(b.Context(), wire.StatusWorking, note))
	return note
}

// change returns once the console knows of a new item and a new note.
func (f *busyFleet) change(b *testing.B) {
	rig.Must(f.AddItem(b.Context(), wire.AdminAddRequest{ItemSpec: wire.ItemSpec{Title: "One more"}}))(b)
	roster := func() string { return request(b, f.server.URL+"/api/roster?q=a-busy-one", "").body }
	rig.Appears(b, roster, f.changeNote(b))
}

// rest leaves the open page, which would otherwise read each change before the timed request does.
func rest(page *tab) { page.show("#/graph/resting?q=nobody") }

func (f *busyFleet) timeAnswer(b *testing.B, question string) {
	var got response
	for b.Loop() {
		b.StopTimer()
		f.change(b)
		b.StartTimer()
		got = request(b, f.server.URL+"/api/"+question, "")
		if got.status != http.StatusOK || strings.Contains(got.body, `"missing":["`) {
			b.Fatalf("%d: %.300s", got.status, got.body)
		}
	}
	b.ReportMetric(float64(len(got.body)), "bytes")
}

func (f *busyFleet) timeScreen(b *testing.B, window, address string) {
	for page := (&tab{b, window}); b.Loop(); {
		b.StopTimer()
		rest(page)
		f.change(b)
		b.StartTimer()
		page.show(address)
	}
}
