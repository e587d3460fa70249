//go:build unix

package soak

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strconv"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// reading is the size of the mesh's process and of its ledger.
type reading struct {
	frame            uint64
	heap, goroutines int
}

func (r reading) String() string {
	return fmt.Sprintf("frame %d, %.1f MiB of heap, %d goroutines", r.frame, float64(r.heap)/(1<<20), r.goroutines)
}

// gauge takes readings without a query, which would append a barrier.
type gauge struct {
	store ledger.Store
	http  string
}

func newGauge(t *testing.T, url, http string) gauge {
	t.Helper()
	conn, err := nats.Connect(url, link.Options("soak")...)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(conn.Close)
	return gauge{store: ledger.NewStore(conn, wire.DefaultFleet, 1), http: http}
}

func (g gauge) once(t *testing.T, read func() (reading, error)) (r reading) {
	t.Helper()
	rig.Eventually(t, "the mesh can be measured", func() (err error) {
		r, err = read()
		return err
	})
	return r
}

// quiet reads once the trimming that churn caused is over. The ledger's keeper looks every second.
func (g gauge) quiet() (reading, error) {
	before, err := g.read()
	time.Sleep(1500 * time.Millisecond)
	after, again := g.read()
	if before.frame != after.frame {
		return after, errors.New("the ledger is still growing")
	}
	return after, errors.Join(err, again)
}

// calmest takes the least of a few readings, since any one may catch a beat being answered.
func (g gauge) calmest(t *testing.T, before reading) reading {
	t.Helper()
	least := g.once(t, g.read)
	for tries := 0; tries < 5 && checkRest(before, least) != nil; tries++ {
		next := g.once(t, g.read)
		least = reading{
			frame: next.frame, heap: min(least.heap, next.heap), goroutines: min(least.goroutines, next.goroutines),
		}
	}
	return least
}

func (g gauge) read() (reading, error) {
	info, err := g.store.Info(context.Background())
	if err != nil {
		return reading{}, err
	}
	heap, badHeap := g.profile("heap?gc=1&debug=1", `# HeapAlloc = (\d+)`)
	goroutines, badGoroutines := g.profile("goroutine?debug=1", `goroutine profile: total (\d+)`)
	return reading{frame: info.State.LastSeq, heap: heap, goroutines: goroutines}, errors.Join(badHeap, badGoroutines)
}

func (g gauge) profile(name, pattern string) (int, error) {
	response, err := http.Get("http://" + g.http + "/debug/pprof/" + name)
	if err != nil {
		return 0, err
	}
	defer response.Body.Close() //nolint:errcheck // It was only read.
	body, err := io.ReadAll(response.Body)
	match := regexp.MustCompile(pattern).FindSubmatch(body)
	if match == nil {
		return 0, errors.Join(err, fmt.Errorf("profile %s has no total", name))
	}
	return strconv.Atoi(string(match[1]))
}
