//go:build unix

package conformance

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/conformance/journal"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/wire"
)

const (
	missedBeats = 20
	// shortGrace is for a holder that is to lose what it has. A tenth of it is its time to stop in, and a busy
	// machine can keep a process waiting for a good part of a second.
	shortGrace = 10 * time.Second
	// longGrace is for one that is to outlast a fault, such as a slow restart. A scenario waits for all of it.
	longGrace = 25 * time.Second
	// ampleGrace is for a session whose grace is beside the point.
	ampleGrace = 2 * time.Minute

	agent    = "ann"
	resource = "deploy/prod"
)

// run is one scenario's mesh, journal and two drivers, each of which reaches the mesh through a proxy of its own.
type run struct {
	t                 *testing.T
	mesh              *rig.Up
	fleet             *rig.Fleet
	journal           journal.Journal
	holder, successor *driver
}

// starting lets few runs start at once. That is all that takes much CPU, and it would starve those under way.
var starting = make(chan struct{}, 2)

func newRun(t *testing.T, holder, successor sdk) *run {
	first, second := holder.command(t), successor.command(t)
	starting <- struct{}{}
	defer func() { <-starting }()
	gateway := rig.FreeAddr(t)
	r := &run{t: t, journal: journal.Journal(rig.WriteFile(t, filepath.Join(t.TempDir(), "journal"), ""))}
	r.mesh = rig.StartUp(t, "--http", gateway, "--missed-beats", fmt.Sprint(missedBeats))
	r.fleet = r.mesh.Fleet()
	rig.AwaitHTTP(t, "http://"+gateway+"/readyz", http.StatusOK)
	t.Cleanup(func() {
		if t.Failed() {
			t.Logf("the journal, without its steps:\n%s", strings.Join(slices.DeleteFunc(r.lines(), isStep), "\n"))
		}
	})
	r.holder = r.start("holder", first, holder.overHTTP, gateway)
	r.successor = r.start("successor", second, successor.overHTTP, gateway)
	r.holder.answer("start")
	r.successor.answer("start")
	return r
}

func isStep(line string) bool {
	return strings.Contains(line, " looking ") || strings.Contains(line, " stepped ")
}

func (r *run) start(name string, command rig.Shell, overHTTP bool, gateway string) *driver {
	target := r.mesh.URL
	if overHTTP {
		target = gateway
	}
	relay := proxy.Start(r.t, target)
	output, input, err := os.Pipe()
	rig.Check(r.t, err)
	r.t.Cleanup(func() { _ = input.Close() })
	process := command.With("NATS_URL="+relay.URL(), "MUSTER_URL=http://"+relay.Addr()).
		ReadingFrom(output).Joined().Start(name, string(r.journal))
	rig.Check(r.t, output.Close())
	return &driver{Process: process, run: r, name: name, input: input, relay: relay}
}

func (r *run) lines() []string { return rig.Must(r.journal.Lines())(r.t) }

func (r *run) verdict() error { return journal.Check(r.lines()) }

// addItem adds the one item that the drivers work on. A fault must not count as its failure, and one ends it.
func (r *run) addItem() {
	spec := wire.ItemSpec{Title: "job", Key: "job", Queue: "jobs", MaxFailures: new(1)}
	rig.Must(r.fleet.AddItem(r.fleet.Ctx, wire.AdminAddRequest{ItemSpec: spec}))(r.t)
}

// wantDone waits for the item, whose attempts must have ended in those ways, with both effects committed.
func (r *run) wantDone(ended ...wire.Outcome) {
	r.t.Helper()
	var detail wire.ItemDetail
	rig.Until(r.t, "the item is finished", func() bool {
		detail = r.fleet.Show("job")
		return !detail.Item.FinishedAt.IsZero()
	})
	rig.Same(r.t, "how its attempts ended", outcomes(detail.Item), ended)
	rig.Same(r.t, "effects", len(detail.Effects), 2)
	for _, effect := range detail.Effects {
		rig.Same(r.t, "state of "+effect.Key, effect.State, wire.EffectCommitted)
		rig.Same(r.t, "receipt of "+effect.Key, effect.Receipt, effect.Key)
	}
}

func outcomes(item wire.Item) (ended []wire.Outcome) {
	for _, attempt := range item.Attempts {
		ended = append(ended, attempt.Outcome)
	}
	return ended
}

// ask sends the agent a message from the operator, and returns its id.
func (r *run) ask() string {
	sent := rig.Must(r.fleet.Mail("").Send(r.fleet.Ctx, wire.Draft{To: agent, Text: "ping"}))(r.t)
	return string(sent.Message.ID)
}

// wantReply wants a message to have been answered by that driver.
func (r *run) wantReply(message string, from *driver) {
	r.t.Helper()
	exchange := rig.Must(r.fleet.Mail("").Await(rig.Context(r.t), wire.MessageRef(message)))(r.t)
	if exchange.Reply == nil || exchange.Reply.Text != from.name {
		r.t.Fatalf("got the reply %+v, want %s's", exchange.Reply, from.name)
	}
}

// wantRecord wants the resource's record to be that driver's, after so many writes.
func (r *run) wantRecord(by *driver, writes uint64) {
	r.t.Helper()
	record := rig.Must(r.fleet.Record(r.fleet.Ctx, resource))(r.t)
	rig.Same(r.t, "the record", string(record.Value), `"`+by.name+`"`)
	rig.Same(r.t, "its writes", record.Version, writes)
}
