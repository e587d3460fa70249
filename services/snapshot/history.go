package snapshot

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

const defaultLimit = 100

// found is a session for a page of history, and the frame of its ending if it has ended.
type found struct {
	*wire.Session
	seq   uint64
	bytes int
}

// history merges the live sessions with the agent's chain of endings, which runs
// backwards by ending. A session starts before it ends, so the walk can stop at
// the first frame that is older than the start of the last session on the page.
func (s *snapshot) history(ctx context.Context, q query, r *wire.HistoryRequest) (wire.History, error) {
	limit := *cmp.Or(r.Limit, new(defaultLimit))
	s.follower.RLock()
	mark, err := parsePage(r.Page, s.state.Life)
	head, start, before := s.state.LastEnding[r.Agent].Seq, s.state.Start(), cmp.Or(mark.Before, wire.MaxFence)
	var all []found
	for _, e := range s.agents.openedBefore(r.Agent, before, limit+1) {
		all = append(all, found{Session: ledger.As[wire.Session](e), bytes: e.Size()})
	}
	s.follower.RUnlock()
	if err != nil {
		return wire.History{}, err
	}
	// resume is the newest frame with an ending that this page leaves out.
	resume, seq := uint64(0), head
	keep := func(count int) {
		slices.SortFunc(all, func(a, b found) int { return cmp.Compare(b.Serial, a.Serial) })
		for ; len(all) > count; all = all[:len(all)-1] {
			resume = max(resume, all[len(all)-1].seq)
		}
	}
	for oldest := wire.MaxFence; ; {
		if seq <= mark.Head {
			seq = min(seq, mark.Resume) // What lies between was delivered.
		}
		keep(limit + 1)
		if seq < start || len(all) > limit && oldest <= all[limit].Serial {
			break
		}
		endingsFrame, err := s.endingsAt(ctx, r.Agent, seq)
		if err != nil {
			return wire.History{}, err
		}
		all = append(all, slices.DeleteFunc(endingsFrame.ended, func(f found) bool { return f.Serial >= before })...)
		seq, oldest = endingsFrame.prev, endingsFrame.first
	}
	reply, size := wire.History{Stale: q.stale}, 0
	s.follower.RLock()
	defer s.follower.RUnlock()
	for i, f := range all {
		size += f.bytes
		if i == limit || size > s.pageBytes() {
			keep(i)
			reply.NextPage = bookmark{
				Life: mark.Life, Before: all[i-1].Serial, Head: head, Resume: max(resume, seq),
			}.page()
			break
		}
		reply.Sessions = append(reply.Sessions, *f.Session)
		if f.Live() {
			reply.Sessions[i] = s.onRoster(f.Session)
		}
	}
	return reply, nil
}

// endingsFrame is one frame of an agent's chain of endings.
type endingsFrame struct {
	ended []found
	first wire.Fence
	// prev is the next frame of the chain, or 0.
	prev uint64
}

// typeWithin is how far into a line its type is sure to have ended: only its number and time come first.
const typeWithin = 128

var endedType = []byte(`"type":"` + wire.FactSessionEnded + `"`)

func (s *snapshot) endingsAt(ctx context.Context, agent wire.Agent, seq uint64) (endingsFrame, error) {
	var l endingsFrame
	name := []byte(`"agent":"` + agent + `"`)
	for msg, err := range s.term.Mirror.Store.Messages(ctx, seq, seq) {
		if errors.Is(err, ledger.ErrTrimmed) {
			break
		}
		if err != nil {
			return l, err
		}
		frame, err := ledger.ParseHeader(msg)
		if err != nil {
			return l, err
		}
		l.first = frame.First
		for line := range bytes.Lines(msg.Data) {
			if !bytes.Contains(line[:min(len(line), typeWithin)], endedType) || !bytes.Contains(line, name) {
				continue // Most of a frame is about others, and need not be decoded.
			}
			e, err := ledger.Decode(line)
			if err != nil {
				return l, err
			}
			if e.Type == wire.FactSessionEnded && e.Agent == agent {
				l.ended = append(l.ended, found{Session: ledger.As[wire.Session](e), seq: seq, bytes: len(line)})
				if e.Prev < seq {
					l.prev = max(l.prev, e.Prev)
				}
			}
		}
	}
	return l, nil
}
