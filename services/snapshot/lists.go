package snapshot

import (
	"cmp"
	"context"
	"iter"
	"strings"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// records is stale only by the ledger, as one record is.
func (s *snapshot) records(_ context.Context, q query, r *wire.RecordsRequest) (wire.Records, error) {
	s.follower.RLock()
	defer s.follower.RUnlock()
	mark, err := parsePage(r.Page, s.state.Life)
	if err != nil {
		return wire.Records{}, err
	}
	entries, next := s.fillPage(mark, r.Limit, s.recordsAfter(r.Prefix, mark.After))
	reply := wire.Records{Stale: !q.confirmed, NextPage: next}
	for _, e := range entries {
		reply.Records = append(reply.Records, *ledger.As[wire.Record](e))
	}
	return reply, nil
}

// recordsAfter yields those at and beneath a prefix that sort after a key. It looks at no others, though some, such
// as a-b, sort between a and a/b.
func (v *view) recordsAfter(prefix wire.Resource, after wire.Key) iter.Seq[*ledger.Entry] {
	if prefix == "" {
		return v.state.After(wire.KindRecord, after)
	}
	own := wire.KindRecord.Key(string(prefix))
	beneath := own + "/"
	return func(yield func(*ledger.Entry) bool) {
		if e := v.state.Get(own); e != nil && own > after && !yield(e) {
			return
		}
		for e := range v.state.After(wire.KindRecord, max(after, beneath)) {
			if !strings.HasPrefix(string(e.Key), string(beneath)) || !yield(e) {
				return
			}
		}
	}
}

func (s *snapshot) knownAgents(_ context.Context, q query, r *wire.AgentsRequest) (wire.KnownAgents, error) {
	s.follower.RLock()
	defer s.follower.RUnlock()
	mark, err := parsePage(r.Page, s.state.Life)
	if err != nil {
		return wire.KnownAgents{}, err
	}
	entries, next := s.fillPage(mark, r.Limit, s.state.After(wire.KindAgent, mark.After))
	reply := wire.KnownAgents{Stale: q.stale, NextPage: next}
	for _, e := range entries {
		identity := ledger.As[wire.Identity](e)
		last := s.state.LastEnding[identity.Name]
		reply.Agents = append(reply.Agents, wire.KnownAgent{
			Name: identity.Name, CreatedAt: identity.CreatedAt, Frozen: identity.Frozen != nil,
			Live:    s.agents.live(identity.Name),
			EndedAt: cmp.Or(last.EndedAt, last.At), Reason: last.Reason, ExitCode: last.ExitCode,
		})
	}
	return reply, nil
}

// fillPage takes the first entries, at least one, for rows that are no longer than their facts.
func (s *snapshot) fillPage(
	mark bookmark, limit *int, entries iter.Seq[*ledger.Entry],
) (page []*ledger.Entry, next wire.Page) {
	most, room := *cmp.Or(limit, new(defaultLimit)), s.pageBytes()
	for e := range entries {
		room -= e.Size()
		if len(page) == most || room < 0 && len(page) > 0 {
			return page, mark.page()
		}
		page, mark.After = append(page, e), e.Key
	}
	return page, ""
}
