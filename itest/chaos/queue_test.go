//go:build unix

package chaos_test

import (
	"bytes"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nuid"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

const (
	// jobs is the queue that the planner fills and the builders drain.
	jobs wire.Queue = "jobs"
	// bench covers the resources that some of those name.
	bench wire.Resource = "bench"
	// maxBacklog is the number of unfinished items, or of open messages, at which their makers pause.
	maxBacklog = 8
	// idleWait is how long a worker or a listener waits in line.
	idleWait = 200 * time.Millisecond
	// A bulk import has so many items, each so large that it takes a commit of its own.
	bulkItems, bulkBytes = 12, 100 << 10
)

// adding returns the call that adds one item, or imports several. They have no keys, which would hide a repeat.
func (s session) adding(queue wire.Queue, count int) check.Call {
	call := s.call(wire.WorkImport)
	if count == 1 {
		call.Endpoint = wire.WorkAdd
	}
	call.Part = &wire.Import{}
	for range count {
		spec := wire.ItemSpec{Title: s.unique("item"), Queue: queue}
		spec.MaxFailures, spec.Backoff = new(1000), new(wire.Millis(1))
		call.Part.Items, call.Titles = append(call.Part.Items, spec), append(call.Titles, spec.Title)
	}
	return call
}

// plan adds an item and imports a goal with two, of which one needs that item, and the other names a resource.
// Then it tries an import whose last item is bad.
func plan(c *client) bool {
	if items, _ := c.watcher.backlog(); items >= maxBacklog {
		c.sleep(pace)
		return false
	}
	s, ok := c.open(check.Call{Interval: calmInterval})
	if !ok {
		return false
	}
	defer s.close(0)
	added := c.insist(losing(s.adding(jobs, 1)))
	if !added.OK() {
		return false
	}
	good, bad := s.adding(jobs, 2), s.adding(jobs, 3)
	good.Part.Items[1].After = []wire.ItemRef{wire.ItemRef(added.Reply.Item.ID)}
	good.Part.Items[0].Leases = []wire.ItemLease{
		{Resource: oneOf(c.random, bench, bench+"/a", bench+"/b"), Sharing: c.anyKind()},
	}
	good.Part.Goal = &wire.ItemSpec{Title: c.unique("goal")}
	bad.Part.Items[2].After = []wire.ItemRef{"no such item"}
	return c.try(losing(good)).OK() && c.try(bad).Answered()
}

// importInBulk sends an import that takes many commits, and strikes as soon as the first is announced.
// It does not start again, and cancels whatever is kept.
func (c *client) importInBulk(victims []*rig.Process, s step) {
	importer, ok := c.open(check.Call{Interval: calmInterval})
	if !ok {
		return
	}
	defer importer.close(0)
	whole := importer.adding(jobs, bulkItems)
	for i := range whole.Part.Items {
		spec := &whole.Part.Items[i]
		spec.Key, spec.Body = spec.Title, strings.Repeat("~", bulkBytes)
	}
	begun := make(chan struct{})
	begin := sync.OnceFunc(func() { close(begun) })
	events, err := c.conn.Subscribe(wire.DefaultFleet.EventSubject(c.agent, wire.FactWorkAdded), func(event *nats.Msg) {
		if bytes.Contains(event.Data, []byte(whole.Titles[0])) {
			begin()
		}
	})
	if err != nil {
		c.fail(err)
		return
	}
	defer events.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	var sender sync.WaitGroup
	sender.Go(func() {
		defer begin() // Events are best effort.
		c.sendInParts(whole)
	})
	<-begun
	c.strike(s, victims, func() {})
	sender.Wait()
	for _, key := range whole.Titles {
		c.send(check.Call{Endpoint: wire.WorkCancel, Key: key}, -1)
	}
}

func (c *client) sendInParts(whole check.Call) {
	batch, parts := nuid.Next(), slices.Collect(slices.Chunk(whole.Part.Items, 2))
	for i, items := range parts {
		call := whole
		call.Part = &wire.Import{Items: items, Batch: batch, Part: i, More: i+1 < len(parts)}
		if call.Part.More {
			call.Titles = nil // It is only held.
		}
		c.send(call, -1)
	}
}
