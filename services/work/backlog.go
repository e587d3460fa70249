package work

import (
	"cmp"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/silence/deadline"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/quota"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/budgets"
	"github.com/muster/muster/services/work/effects"
	"github.com/muster/muster/services/work/items"
	"github.com/muster/muster/services/work/uploads"
)

// entry is an item and its parts. States are shared with replies, and never changed.
type entry struct {
	item *wire.Item
	// bodySize is 0 if it has no body. The body itself is in the ledger.
	bodySize int
	handoff  *wire.Handoff
	monitor  *wire.Monitor
	effects  effects.Set
	spends   map[wire.Key]*wire.Spend
	spent    budgets.Total
	filed    filing
	// up is its parent's entry, and family is nil unless it has children.
	up     *entry
	family *family
	// anyOpen counts the prerequisites that need only be finished, and are not.
	anyOpen int
	outlook
	doubted bool
	// candidacy is set while it is ready, if it has leases.
	candidacy *candidacy
	// revoked and stalled are the last attempts that were seen to lose their lease, and to stall.
	revoked, stalled wire.Fence
}

// backlog indexes all work.
type backlog struct {
	core         *txn.Core
	life         wire.Life
	intake       intake
	retention    wire.Millis
	uploads      uploads.Pending[wire.ItemSpec]
	declarations uploads.Pending[wire.Declared]
	// leasesFormat is the newest that the copy which serves leases can store.
	leasesFormat int

	entries map[wire.ItemID]*entry
	catalog
	ready  lanes
	queues map[wire.Queue]*queue
	dispatch
	needs
	ageing
	signals
	standing
	scheduling
	expecting
	undoing
	listening listening
	// doubted has the entries whose outlooks are to be worked out again.
	doubted    []*entry
	blocked    map[wire.Key]blocked
	awaiting   awaiting
	unfinished quota.Load
	// running and observing have the item at which a session has an attempt, and whose monitor it has taken.
	running, observing map[wire.SessionID]*entry
	// due has the monitors that are free to take: by queue, and all under "".
	due map[wire.Queue]deadline.Queue[wire.ItemID]

	lineups btree.Map[wire.Channel, *wire.Lineup]
	budgets btree.Map[wire.Agent, *wire.Budget]
	// spends has each agent's that belong to no item.
	spends map[wire.Agent]map[wire.Key]*wire.Spend
}

func load(c *txn.Core, state *ledger.State) *backlog {
	b := &backlog{
		core: c, life: state.Life, entries: make(map[wire.ItemID]*entry, state.Count(wire.KindItem)),
		catalog: catalog{byKey: map[string]*entry{}, listing: newListing()},
		ready:   newLanes(), queues: map[wire.Queue]*queue{}, dispatch: newDispatch(), needs: newNeeds(),
		ageing: newAgeing(), signals: signals{watching: map[string]map[wire.ItemID]struct{}{}},
		standing: standing{raised: map[wire.Key]map[wire.AlarmKind]*role.Alarm{}},
		running:  map[wire.SessionID]*entry{}, observing: map[wire.SessionID]*entry{},
		due:    map[wire.Queue]deadline.Queue[wire.ItemID]{},
		spends: map[wire.Agent]map[wire.Key]*wire.Spend{}, awaiting: awaiting{},
	}
	b.uploads.Most, b.declarations.Most = wire.MaxImportItems, wire.MaxDeclared
	c.Refused = b.yield
	c.Touch(keyApply)
	c.Follow(state, b, append(ledger.KindsOf(wire.ServiceWork), wire.KindSettings, wire.KindSession, wire.KindRole)...)
	b.listening.before = b.listening.highest
	c.Touch(keyIntake) // It is tended after every item, so a restore is marked as dealt with only once it is.
	return b
}

// Apply implements [txn.Rules].
func (b *backlog) Apply(c ledger.Change) {
	switch c.Key.Kind() {
	case wire.KindItem:
		item := ledger.Is[wire.Item](c.State)
		b.edit(item.ID, func(e *entry) { b.applyItem(e, present(c, item)) })
	case wire.KindBody:
		b.edit(ledger.Is[wire.ItemBody](c.State).Item, func(e *entry) {
			e.bodySize = c.Text().Size
			if c.Removed {
				e.bodySize = 0
			}
		})
	case wire.KindHandoff:
		handoff := ledger.Is[wire.Handoff](c.State)
		b.edit(handoff.Item, func(e *entry) { e.handoff = present(c, handoff) })
	case wire.KindEffect:
		effect := ledger.Is[wire.Effect](c.State)
		b.edit(effect.Item, func(e *entry) { e.effects = upsert(e.effects, effect.Key, effect, !c.Removed) })
	case wire.KindMonitor:
		monitor := ledger.Is[wire.Monitor](c.State)
		b.edit(monitor.Item, func(e *entry) { b.applyMonitor(e, present(c, monitor)) })
	case wire.KindSpend:
		b.applySpend(c, ledger.Is[wire.Spend](c.State))
	case wire.KindBudget:
		b.applyBudget(c)
	case wire.KindQueue:
		b.applyPolicy(c)
	case wire.KindSignal:
		b.applySignal(c)
	case wire.KindSchedule:
		b.applySchedule(c)
	case wire.KindTemplate:
		b.applyTemplate(c)
	case wire.KindExpectation:
		b.applyExpectation(c)
	case wire.KindRemoval:
		b.applyRemoval(c)
	case wire.KindLineup:
		b.applyLineup(c)
	case kindReading:
		b.applyReading(c)
	case wire.KindApply, kindUndo:
		b.applyUndoing(c)
	case kindStanding:
		alarm := ledger.Is[role.Alarm](c.State)
		nest(b.raised, alarm.About, alarm.Kind, alarm, !c.Removed)
		b.touchAbout(alarm.About)
	case wire.KindSession:
		b.applySession(c)
	case wire.KindLease, wire.KindClaim, ledger.KindRestore:
		b.applyHolding(c)
	case wire.KindRole:
		b.applyRole(c)
	case wire.KindSettings:
		settings := ledger.Is[wire.Settings](c.State)
		b.retention = settings.Retention
		b.patience = cmp.Or(settings.Patience, wire.DefaultSettings().Patience).Duration()
		b.core.Touch(keyAgeing)
		b.touchUnraised()
		b.touchQueues()
	case kindIntake:
		b.intake = *ledger.Is[intake](c.State)
		if c.Removed {
			b.intake = intake{}
		}
		b.core.Touch(c.Key)
	default:
	}
}

func present[T any](c ledger.Change, state *T) *T {
	if c.Removed {
		return nil
	}
	return state
}

// upsert returns the map with the key set or deleted. It is nil when empty.
func upsert[M ~map[K]V, K comparable, V any](m M, key K, value V, present bool) M {
	if !present {
		delete(m, key)
		if len(m) == 0 {
			return nil
		}
		return m
	}
	if m == nil {
		m = M{}
	}
	m[key] = value
	return m
}

// nest is upsert for a map of maps, which keeps no empty one.
func nest[K, L comparable, V any](m map[K]map[L]V, outer K, inner L, value V, present bool) {
	m[outer] = upsert(m[outer], inner, value, present)
	if m[outer] == nil {
		delete(m, outer)
	}
}

// entry returns one that exists for as long as any of its parts or its children do.
func (b *backlog) entry(id wire.ItemID) *entry {
	e := b.entries[id]
	if e == nil {
		e = &entry{}
		b.entries[id] = e
	}
	return e
}

func (b *backlog) edit(id wire.ItemID, change func(*entry)) {
	e := b.entry(id)
	var growth tally
	up, parent := e.up, wire.ItemID("")
	if up != nil {
		growth.add(e.share(), -1)
		parent = e.item.Parent
	}
	b.weigh(e, -1)
	b.indexAnnex(e, false)
	change(e)
	b.indexAnnex(e, true)
	b.weigh(e, +1)
	if e.up != nil {
		growth.add(e.share(), +1)
	}
	b.core.Touch(itemKey(id))
	b.doubt(e)
	b.carry(cmp.Or(e.up, up), growth)
	b.prune(id, e)
	if up != nil {
		b.prune(parent, up)
	}
}

func (b *backlog) prune(id wire.ItemID, e *entry) {
	if e.family != nil && e.family.children.Len() == 0 {
		e.family = nil
	}
	if e.item == nil && e.bodySize == 0 && e.handoff == nil && e.monitor == nil && e.effects == nil &&
		e.spends == nil && e.family == nil {
		delete(b.entries, id)
	}
}

func (b *backlog) applyItem(e *entry, item *wire.Item) {
	old := e.item
	if old != nil {
		b.index(e, false)
	}
	e.item = item
	if item != nil {
		b.index(e, true)
		b.wakeAwaiting(old, item)
		// The rules for families and gates ask which of two things came first.
		if item.Parent != "" || len(item.Gates) > 0 || e.family != nil {
			b.core.Pass(items.LastEvent(item))
		}
		if up := e.parent(); up != nil { // It may have had no family when it was applied.
			b.core.Pass(items.LastEvent(up.item))
		}
	}
	b.recount(old, item)
	b.enlist(e, old)
	either := cmp.Or(item, old)
	if either == nil {
		return
	}
	b.tellAnyFollowers(either.ID, old, item)
	if len(either.Leases) > 0 || old != nil && len(old.Leases) > 0 {
		b.contend(e, old)
	}
}

// index adds or removes all that depends on the state of the entry's item.
func (b *backlog) index(e *entry, add bool) {
	item, step := e.item, -1
	if add {
		step = 1
	}
	b.indexNeeds(e, add)
	b.adopt(e, add)
	b.countInQueue(item, step)
	switch {
	case item.State == wire.ItemReady && len(item.Leases) > 0: // It may have been set aside.
	case item.State == wire.ItemReady && add:
		b.offer(item)
	case item.State == wire.ItemReady:
		b.ready.Delete(item)
	case item.State == wire.ItemRunning:
		b.hold(b.running, item.Current().Session, e, add)
	case item.State.Finished() && !add:
		e.unfile()
	}
}

// offer puts an item in its queue. If that has others, whoever still waits for it has been woken, or may take none.
func (b *backlog) offer(item *wire.Item) {
	filled := func() bool { return b.ready.head(item.Queue, item.Assignee) != nil }
	if !filled() {
		b.core.Wake(queueTopic(item.Queue, item.Assignee), filled)
	}
	b.ready.Set(item)
}

// hold notes what a session has taken, or no longer has, and tells whatever it is waiting with.
func (b *backlog) hold(held map[wire.SessionID]*entry, session wire.SessionID, e *entry, add bool) {
	if add {
		held[session] = e
	} else if held[session] == e { // Undoing may already have given it an earlier one back.
		delete(held, session)
	}
	b.core.Wake(txn.SessionTopic(session), nil)
}
