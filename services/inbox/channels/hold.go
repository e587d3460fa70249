package channels

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

func (x *Channels) heldByAnother(given *wire.Given, asker wire.SessionID, now time.Time) (held bool) {
	if given != nil && given.Session != asker && (given.Until.IsZero() || now.Before(given.Until)) {
		x.core.Read(func(state *ledger.State) { held = state.Session(given.Session) != nil })
	}
	return held
}

// newGiven returns the hold that the asker gets with one channel's answer to a query.
func newGiven(tx *txn.Tx, q wire.UnreadQuery, posts []wire.PostNumber) wire.Given {
	given := wire.Given{Session: tx.Actor.ID, Answering: q.Answering}
	if !q.WhileLive {
		given.Until = tx.Now.Add(wire.MarkWithin)
	}
	switch {
	case len(posts) == 0:
	case q.Mentions:
		given.Through.Mentions = slices.Max(posts)
	default:
		given.Through.Posts = slices.Max(posts)
	}
	return given
}

// holding returns a member with a hold, which widens one of the same session and replaces another's.
func holding(m wire.Member, next wire.Given) *wire.Member {
	switch old := m.Given; {
	case old == nil:
	case old.Session != next.Session:
		m.Unmarked = union(m.Unmarked, old.Through)
	default:
		next.Through, next.Answering = union(next.Through, old.Through), next.Answering || old.Answering
		if old.Until.IsZero() {
			next.Until = old.Until
		}
	}
	m.Given = &next
	return &m
}

// releaseMarked ends a hold once all of it is marked, and forgets the same of earlier ones.
func releaseMarked(m *wire.Member) {
	marked := func(e wire.PostExtent) bool { return e.Posts <= m.Place && e.Mentions <= m.MentionPlace }
	if m.Given != nil && marked(m.Given.Through) {
		m.Given = nil
	}
	if marked(m.Unmarked) {
		m.Unmarked = wire.PostExtent{}
	}
}

func union(a, b wire.PostExtent) wire.PostExtent {
	return wire.PostExtent{Posts: max(a.Posts, b.Posts), Mentions: max(a.Mentions, b.Mentions)}
}

func covers(e wire.PostExtent, p *wire.PostHeader, member wire.Agent) bool {
	return p.Number <= e.Posts || p.Number <= e.Mentions && p.Mentions(member)
}
