package why

import (
	"cmp"
	"iter"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/overlap"
	"github.com/muster/muster/services/work/budgets"
	"github.com/muster/muster/services/work/items"
)

// Kinds are those of the keys that [World.State] must have.
var Kinds = []wire.Kind{
	wire.KindAgent, wire.KindSession, wire.KindLease, wire.KindClaim, wire.KindMessage, wire.KindQueue,
	wire.KindBudget, wire.KindSchedule, wire.KindExpectation, ledger.KindRestore,
}

// World is all that an account is made from. Its parts are read a moment apart, so one may name what another lacks.
type World struct {
	Now   time.Time
	State *ledger.State
	Items Items
	// Workers has the sessions that work for each queue, and Awaits the items that each session awaits.
	Workers map[wire.Queue][]wire.SessionID
	Awaits  map[wire.SessionID][]wire.ItemID
	// Absence says how the agent that is asked about falls short of what is expected, if it does.
	Absence string
	Line    role.LineReply
}

// Items shows them as they are stored.
type Items interface {
	// Get returns nil if there is none, and All yields them oldest first.
	Get(wire.ItemID) *wire.Item
	All() iter.Seq[*wire.Item]
	Circumstances(*wire.Item) items.Circumstances
	// Ahead returns a passed-over item that keeps resources from this one, or nothing.
	Ahead(*wire.Item) wire.ItemID
	// Spent is what its own attempts have.
	Spent(*wire.Item) int64
}

// world adds the indexes, each of which takes a pass, and so is made only if it is needed.
type world struct {
	World
	// subject is the item that is asked about, if one is.
	subject wire.ItemID

	work     func() *workIndex
	sessions func() *sessionIndex
	holdings func() *holdingIndex
	// questions has each session's messages that still need an answer.
	questions func() map[wire.SessionID][]*wire.Message
}

type workIndex struct {
	children map[wire.ItemID][]*wire.Item
	running  map[wire.SessionID]*wire.Item
	// unfinished has each queue's, but for goals.
	unfinished map[wire.Queue][]*wire.Item
	// waiting has, for each agent, the waiting items that it last attempted, is assigned, or added.
	waiting map[wire.Agent][]*wire.Item
	// attempted has only the first of those, and assigned the oldest ready item that is the agent's alone.
	attempted map[wire.Agent][]*wire.Item
	assigned  map[wire.Agent]*wire.Item
	// contending has the ready items that name leases.
	contending []*wire.Item
}

type sessionIndex struct {
	byAgent  map[wire.Agent][]*wire.Session
	children map[wire.SessionID][]*wire.Session
	queues   map[wire.SessionID][]wire.Queue
}

type holdingIndex struct {
	leases    overlap.Index[*wire.Lease]
	claims    overlap.Index[*wire.Claim]
	bySession map[wire.SessionID][]*wire.Lease
	rivals    map[wantedThing][]wait
	// places has each session's in line, and turns each item's, as positions in [World.Line].
	places map[wire.SessionID][]int
	turns  map[wire.ItemID][]int
}

func (w *world) indexWork() *workIndex {
	x := &workIndex{
		children: map[wire.ItemID][]*wire.Item{}, running: map[wire.SessionID]*wire.Item{},
		unfinished: map[wire.Queue][]*wire.Item{}, waiting: map[wire.Agent][]*wire.Item{},
		attempted: map[wire.Agent][]*wire.Item{}, assigned: map[wire.Agent]*wire.Item{},
	}
	for item := range w.Items.All() {
		if item.Parent != "" {
			x.children[item.Parent] = append(x.children[item.Parent], item)
		}
		if !item.Goal && !item.State.Finished() {
			x.unfinished[item.Queue] = append(x.unfinished[item.Queue], item)
		}
		switch item.State {
		case wire.ItemRunning:
			x.running[item.Current().Session] = item
		case wire.ItemReady:
			x.noteReady(item)
		case wire.ItemWaiting:
			x.noteWaiting(item)
		}
	}
	return x
}

func (x *workIndex) noteReady(item *wire.Item) {
	if len(item.Leases) > 0 {
		x.contending = append(x.contending, item)
	}
	if item.Assignee != "" && x.assigned[item.Assignee] == nil {
		x.assigned[item.Assignee] = item
	}
}

func (x *workIndex) noteWaiting(item *wire.Item) {
	last := items.Last(item).Agent
	if last != "" {
		x.attempted[last] = append(x.attempted[last], item)
	}
	for _, agent := range []wire.Agent{last, item.Assignee, item.AddedBy} {
		if noted := x.waiting[agent]; agent != "" && (len(noted) == 0 || noted[len(noted)-1] != item) {
			x.waiting[agent] = append(noted, item)
		}
	}
}

func (w *world) indexSessions() *sessionIndex {
	x := &sessionIndex{
		byAgent: map[wire.Agent][]*wire.Session{}, children: map[wire.SessionID][]*wire.Session{},
		queues: map[wire.SessionID][]wire.Queue{},
	}
	for s := range all[wire.Session](w.State, wire.KindSession) {
		x.byAgent[s.Agent] = append(x.byAgent[s.Agent], s)
		if s.Parent != "" {
			x.children[s.Parent] = append(x.children[s.Parent], s)
		}
	}
	for _, queue := range slices.Sorted(maps.Keys(w.Workers)) {
		for _, id := range w.Workers[queue] {
			x.queues[id] = append(x.queues[id], queue)
		}
	}
	return x
}

func (w *world) indexHoldings() *holdingIndex {
	x := &holdingIndex{
		bySession: map[wire.SessionID][]*wire.Lease{}, rivals: map[wantedThing][]wait{},
		places: map[wire.SessionID][]int{}, turns: map[wire.ItemID][]int{},
	}
	for lease := range all[wire.Lease](w.State, wire.KindLease) {
		x.leases.Add(lease, lease.Resources...)
		x.bySession[lease.Session] = append(x.bySession[lease.Session], lease)
	}
	for claim := range all[wire.Claim](w.State, wire.KindClaim) {
		x.claims.Add(claim, claim.Resource)
	}
	for i, place := range w.Line.Places {
		if place.Item != "" {
			x.turns[place.Item] = append(x.turns[place.Item], i)
		} else {
			x.places[place.Session] = append(x.places[place.Session], i)
		}
	}
	return x
}

func (w *world) indexQuestions() map[wire.SessionID][]*wire.Message {
	questions := map[wire.SessionID][]*wire.Message{}
	for m := range all[wire.Message](w.State, wire.KindMessage) {
		if !m.FYI && m.State != wire.MessageClosed && m.FromSession != "" {
			questions[m.FromSession] = append(questions[m.FromSession], m)
		}
	}
	return questions
}

func all[T any](state *ledger.State, kind wire.Kind) iter.Seq[*T] {
	return func(yield func(*T) bool) {
		for e := range state.All(kind) {
			if !yield(ledger.As[T](e)) {
				return
			}
		}
	}
}

// stored returns nil if there is no such key.
func stored[T any, Name ~string](w *world, kind wire.Kind, name Name) *T {
	return ledger.As[T](w.State.Get(kind.Key(string(name))))
}

func (w *world) policy(queue wire.Queue) wire.QueuePolicy {
	return *cmp.Or(stored[wire.QueuePolicy](w, wire.KindQueue, queue), &wire.QueuePolicy{Name: queue})
}

// spentBudget returns the agent's if that lets it take nothing, and otherwise nil.
func (w *world) spentBudget(agent wire.Agent) *wire.Budget {
	verdict := budgets.Judge(stored[wire.Budget](w, wire.KindBudget, agent), w.Now)
	if verdict.Run {
		return nil
	}
	return verdict.Budget
}

// lineage yields an item, and then its ancestors from its parent up.
func (w *world) lineage(item *wire.Item) iter.Seq[*wire.Item] {
	return func(yield func(*wire.Item) bool) {
		for at := item; at != nil && yield(at); {
			at = w.Items.Get(at.Parent)
		}
	}
}

// totalSpent returns what an item and all beneath it have spent.
func (w *world) totalSpent(item *wire.Item) int64 {
	spent := w.Items.Spent(item)
	for _, child := range w.work().children[item.ID] {
		spent = budgets.Sum(spent, w.totalSpent(child))
	}
	return spent
}
