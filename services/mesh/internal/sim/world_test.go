package sim

import (
	"encoding/binary"
	"slices"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/edges"
	"github.com/muster/muster/services/inbox"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/leases/rules"
	"github.com/muster/muster/services/work"
)

const life wire.Life = "simulated"

var (
	services = []wire.Service{wire.ServiceWork, wire.ServiceInbox, wire.ServiceEdges}
	opens    = map[wire.Service]txn.Open{
		wire.ServiceWork: work.Open, wire.ServiceInbox: inbox.Open, wire.ServiceEdges: edges.Open,
	}
)

// world is leases and its ledger, the time, and the copy that each role was last granted to.
type world struct {
	now time.Time
	// stepped is how much of that is steps of the clock, and no passing of time.
	stepped time.Duration
	ids     uint64
	leases  *rules.State
	frames  []*ledger.Frame
	// head is the state after the last frame.
	head    *ledger.State
	holders map[wire.Service]*holder
	// appended is told of each frame.
	appended func(*ledger.Frame)
	bug      bug
}

func newWorld(appended func(*ledger.Frame)) *world {
	w := &world{
		now: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC), leases: rules.Load(ledger.NewState(life)),
		head: ledger.NewState(life), holders: map[wire.Service]*holder{}, appended: appended,
	}
	w.must(func(d *rules.Decision) error {
		_, err := d.TakeOver("leases", wire.DefaultSettings())
		return err
	})
	for _, service := range services {
		w.grant(service)
	}
	return w
}

func (w *world) step(by time.Duration) { w.now, w.stepped = w.now.Add(by), w.stepped+by }

func (w *world) newID() uuid.UUID {
	w.ids++
	id := uuid.MustParse("00000000-0000-7000-8000-000000000000")
	binary.BigEndian.PutUint32(id[12:], uint32(w.ids))
	return id
}

// decide has leases make one decision. It appends a frame even if that has no facts, as a barrier.
func (w *world) decide(rule func(*rules.Decision) error) error {
	frame := &ledger.Frame{Seq: w.head.Seq + 1, Life: life, Term: "only", First: w.head.N + 1}
	d := w.leases.Decide(w.now, ledger.Receipt{}, func(entries []*ledger.Entry) uint64 {
		frame.Entries = append(frame.Entries, entries...)
		return frame.Seq
	})
	err := rule(d)
	frame.At, w.frames = d.Now, append(w.frames, frame)
	mustBeNil(w.head.Apply(frame))
	w.appended(frame)
	return err
}

func (w *world) must(rule func(*rules.Decision) error) { mustBeNil(w.decide(rule)) }

// mustBeNil is for what only a mistake in the test could cause.
func mustBeNil(err error) {
	if err != nil {
		panic(err)
	}
}

func (w *world) open(agent wire.Agent, parent wire.SessionID) wire.SessionID {
	id := wire.SessionID(w.newID().String())
	w.must(func(d *rules.Decision) error {
		_, err := d.Open(agent, id, &wire.OpenRequest{Parent: parent})
		return err
	})
	return id
}

func (w *world) kill(session wire.SessionID) error {
	return w.decide(func(d *rules.Decision) error {
		_, err := d.Kill(&wire.KillRequest{Session: session})
		return err
	})
}

// grant gives a role to a new copy. The last holder carries on until it finds out.
func (w *world) grant(service wire.Service) *holder {
	h := &holder{
		world: w, service: service, began: w.now.Add(-w.stepped), mirror: ledger.NewState(life), aside: txn.Answer.Send,
	}
	w.must(func(d *rules.Decision) (err error) {
		h.fence, err = d.GrantRole(service, "copy")
		return err
	})
	h.read(w.head.Seq)
	h.learned = h.mirror.Seq
	h.core = txn.New(txn.Config{
		Service: service, NewID: w.newID, PageBytes: func() int { return 512 << 10 },
		FrameBytes: ledger.MaxFrameBytes,
		Read:       func(look func(*ledger.State)) { look(h.mirror) },
	}, h.mirror, opens[service])
	w.holders[service] = h
	return h
}

// call is a holder's request to leases: a commit, or with no body a barrier.
type call struct {
	from *holder
	body []byte
	// local is the commit as a leases in the holder's own process would get it.
	local *role.CommitRequest
	// refused is set once leases has stored a refusal in its place.
	refused bool
}

// result is what leases answers, and the frame that settles it.
type result struct {
	*call
	seq uint64
	err error
}

func (w *world) serve(c *call) result {
	err := w.decide(func(d *rules.Decision) error {
		if c.body == nil {
			return nil
		}
		var request role.CommitRequest
		if w.head.Seq%2 == 0 {
			request = *c.local
			request.Changes = slices.Clone(request.Changes)
		} else {
			mustBeNil(wire.ParseRequest(c.body, &request))
		}
		if w.bug == unfencedCommits {
			request.Fence, request.After = w.head.Role(request.Service).Fence, w.head.LastByRole[request.Service]
		}
		if w.bug == forgottenRefusals && c.refused {
			request.After = w.head.LastByRole[request.Service]
		}
		return d.Commit(&request)
	})
	return result{call: c, seq: w.head.Seq, err: err}
}
