package rules

import (
	"slices"
	"time"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/silence/deadline"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/overlap"
	"github.com/muster/muster/services/internal/quota"
)

// State is a fleet's live state, indexed for deciding.
type State struct {
	// FrameBytes bounds one commit. Lower it if NATS takes no message of [ledger.MaxFrameBytes].
	FrameBytes int
	// Awaited returns nil unless a session is ahead of the item in line, and then no attempt at it is granted its
	// leases.
	Awaited func(*wire.Item) *ledger.RefusedCommit

	n        wire.Fence
	now      time.Time
	settings wire.Settings
	restore  *ledger.Restore
	// floor is the highest version that a removed record has had.
	floor uint64

	agents   map[wire.Agent]*agent
	sessions map[wire.SessionID]*session
	ended    ledger.Endings
	bars     map[wire.SessionID]*bar
	warnings deadline.Queue[wire.SessionID]

	// holding has the alarms that await a summary, and windows orders them by when each was raised.
	holding map[wire.Key]*wire.Alarm
	windows deadline.Queue[wire.Key]
	samples map[wire.Key]*sample

	leases     map[wire.Fence]*lease
	held       holdings
	itemLeases map[wire.ItemID][]*lease
	claims     overlap.Index[*wire.Claim]
	records    map[wire.Resource]*ledger.Entry
	used       usage
	tokens     btree.Map[wire.TokenID, *wire.Token]

	roles      map[wire.Service]*wire.Role
	lastByRole map[wire.Service]wire.Fence
}

// usage is what counts against quotas.
type usage struct {
	sessions, records quota.Load
	leases, claims    quota.Tally
}

type agent struct {
	*wire.Identity
	sessions   map[wire.Fence]*session // By serial.
	seats      map[wire.Seat]*session
	alarms     map[wire.AlarmKind]*wire.Alarm
	claims     int
	lastEnding uint64
	lastUsed   time.Time
}

type session struct {
	*wire.Session
	leases []*lease
	// sharing counts those of its leases that are not plain.
	sharing int
	// bytes is the size of its last fact and those of its leases, and so about that of its ending.
	bytes, ownBytes int
}

type lease struct {
	*wire.Lease
	bytes int
}

// Load indexes a ledger's state, which it takes over.
func Load(from *ledger.State) *State {
	s := &State{
		agents: map[wire.Agent]*agent{}, sessions: make(map[wire.SessionID]*session, from.Count(wire.KindSession)),
		ended: from.Endings, bars: map[wire.SessionID]*bar{}, warnings: deadline.New[wire.SessionID](),
		holding: map[wire.Key]*wire.Alarm{}, windows: deadline.New[wire.Key](), samples: map[wire.Key]*sample{},
		leases: map[wire.Fence]*lease{}, records: map[wire.Resource]*ledger.Entry{},
		roles: map[wire.Service]*wire.Role{}, lastByRole: from.LastByRole, n: from.N, now: from.At,
		FrameBytes: ledger.MaxFrameBytes, Awaited: func(*wire.Item) *ledger.RefusedCommit { return nil },
		itemLeases: map[wire.ItemID][]*lease{},
	}
	for e := range from.All(ledger.KindsOf(wire.ServiceLeases)...) {
		s.apply(e)
	}
	for name, mark := range from.LastEnding {
		if a := s.agents[name]; a != nil {
			a.lastEnding, a.lastUsed = mark.Seq, later(a.lastUsed, mark.At)
		}
	}
	return s
}

// N returns the number of the last fact.
func (s *State) N() wire.Fence { return s.n }

// Settings returns the fleet's. They must not be changed.
func (s *State) Settings() *wire.Settings { return &s.settings }

// Role returns the latest grant of a role, or nil.
func (s *State) Role(service wire.Service) *wire.Role { return s.roles[service] }

func later(a, b time.Time) time.Time {
	if a.After(b) {
		return a
	}
	return b
}

func (s *State) apply(e *ledger.Entry) {
	switch e.Key.Kind() {
	case wire.KindSession:
		s.applySession(e, ledger.As[wire.Session](e))
	case wire.KindLease:
		s.applyLease(e, ledger.As[wire.Lease](e))
	case wire.KindAgent:
		s.applyAgent(e, ledger.As[wire.Identity](e))
	case wire.KindClaim:
		s.applyClaim(e, ledger.As[wire.Claim](e))
	case wire.KindRecord:
		s.applyRecord(e, ledger.As[wire.Record](e))
	case ledger.KindFloor:
		s.floor = ledger.As[ledger.Floor](e).Version
	case wire.KindAlarm:
		s.applyAlarm(e, ledger.As[wire.Alarm](e))
	case wire.KindToken:
		s.applyToken(e, ledger.As[wire.Token](e))
	case wire.KindRole:
		role := ledger.As[wire.Role](e)
		upsert(s.roles, role.Service, role, e.Removed)
	case kindSample:
		upsert(s.samples, e.Key, ledger.As[sample](e), e.Removed)
	case kindBar:
		barred := ledger.As[bar](e)
		upsert(s.bars, barred.Session, barred, e.Removed)
	case wire.KindSettings:
		s.settings = *ledger.As[wire.Settings](e)
	case ledger.KindRestore:
		s.restore = ledger.As[ledger.Restore](e)
		if e.Removed {
			s.restore = nil
		}
	default:
	}
}

func upsert[K comparable, V any](m map[K]V, key K, value V, removed bool) {
	if removed {
		delete(m, key)
	} else {
		m[key] = value
	}
}

func (s *State) applyAgent(e *ledger.Entry, identity *wire.Identity) {
	a := s.agents[identity.Name]
	if a == nil {
		a = &agent{
			sessions: map[wire.Fence]*session{}, seats: map[wire.Seat]*session{},
			alarms: map[wire.AlarmKind]*wire.Alarm{},
		}
	}
	a.Identity, a.lastUsed = identity, e.At
	upsert(s.agents, identity.Name, a, e.Removed)
}

func (s *State) applySession(e *ledger.Entry, state *wire.Session) {
	live, a := s.sessions[state.ID], s.agents[state.Agent]
	if live == nil {
		live = &session{}
		s.warnings.Add(warnAt(state), state.ID)
	} else {
		s.used.sessions.Add(state.Agent, -1, -live.ownBytes)
	}
	if !e.Removed {
		s.used.sessions.Add(state.Agent, 1, e.Size())
	}
	live.Session = state
	live.bytes, live.ownBytes = live.bytes-live.ownBytes+e.Size(), e.Size()
	upsert(s.sessions, state.ID, live, e.Removed)
	upsert(a.sessions, state.Serial, live, e.Removed)
	if state.Seat != "" {
		upsert(a.seats, state.Seat, live, e.Removed)
	}
	if state.Expiring || e.Removed {
		s.warnings.Remove(warnAt(state), state.ID)
	}
	if e.Removed {
		s.ended.Add(e)
		a.lastUsed = e.At
	}
}

func warnAt(s *wire.Session) int64 {
	return s.ExpiresAt.Add(-s.ExpiresAt.Sub(s.StartedAt) / 10).UnixMicro()
}

func (s *State) applyLease(e *ledger.Entry, state *wire.Lease) {
	holder := s.sessions[state.Session]
	if !e.Removed {
		l := &lease{Lease: state, bytes: e.Size() + releaseGrowth}
		s.leases[l.Fence] = l
		if l.Item != "" {
			s.itemLeases[l.Item] = append(s.itemLeases[l.Item], l)
		}
		s.held.add(l)
		s.used.leases.Add(l.Agent, len(l.Resources))
		holder.leases, holder.bytes = append(holder.leases, l), holder.bytes+l.bytes
		if !l.Plain() {
			holder.sharing++
		}
		return
	}
	l := s.leases[state.Fence]
	delete(s.leases, l.Fence)
	if l.Item != "" {
		rest := without(s.itemLeases[l.Item], l)
		upsert(s.itemLeases, l.Item, rest, len(rest) == 0)
	}
	s.held.remove(l)
	s.used.leases.Add(l.Agent, -len(l.Resources))
	if holder != nil { // An ending comes before the releases that it causes.
		holder.leases = without(holder.leases, l)
		holder.bytes -= l.bytes
		if !l.Plain() {
			holder.sharing--
		}
	}
}

func without(leases []*lease, l *lease) []*lease {
	return slices.DeleteFunc(leases, func(other *lease) bool { return other == l })
}

func (s *State) applyClaim(e *ledger.Entry, claim *wire.Claim) {
	if e.Removed {
		s.claims.Remove(s.claimOn(claim.Resource), claim.Resource)
		s.agents[claim.Agent].claims--
		s.used.claims.Add(claim.Agent, -1)
	} else {
		s.claims.Add(claim, claim.Resource)
		s.agents[claim.Agent].claims++
		s.used.claims.Add(claim.Agent, 1)
	}
}

func (s *State) applyRecord(e *ledger.Entry, record *wire.Record) {
	if old := ledger.As[wire.Record](s.records[record.Resource]); old != nil {
		s.used.records.Add(old.Agent, -1, -len(old.Value))
	}
	if !e.Removed {
		s.used.records.Add(record.Agent, 1, len(record.Value))
	}
	upsert(s.records, record.Resource, e, e.Removed)
}

func (s *State) claimOn(resource wire.Resource) *wire.Claim {
	if claims := s.claims.At(resource); len(claims) > 0 {
		return claims[0]
	}
	return nil
}
