package audit

import (
	"bytes"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/restore"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// Checker replays one life's frames. Give it each in order, and each checkpoint
// straight after the frame that it covers.
type Checker struct {
	*knowledge
	report Report
	seq    uint64
	n      wire.Fence // Zero while unknown.
	at     time.Time
	// served is set once a writer other than a restore has appended.
	served bool
	// ended are the endings of the frame being checked, and alarmed the sessions that its alarms are about.
	ended   map[wire.SessionID]*ledger.Entry
	alarmed map[wire.SessionID]bool
}

// NewChecker expects the frames of a life from first on, which is 1 unless the ledger was trimmed.
func NewChecker(life wire.Life, first uint64) *Checker {
	return &Checker{
		knowledge: newKnowledge(first <= 1), report: Report{Life: life}, seq: max(first, 1) - 1,
		ended: map[wire.SessionID]*ledger.Entry{}, alarmed: map[wire.SessionID]bool{},
	}
}

// Report returns the findings so far, or [ErrEmpty] if there is neither a fact nor a violation.
func (c *Checker) Report() (Report, error) {
	if c.report.Facts == 0 && len(c.report.Violations) == 0 {
		return c.report, ErrEmpty
	}
	return c.report, nil
}

func (c *Checker) fail(promise Promise, format string, args ...any) {
	c.report.Add(promise, c.n, format, args...)
}

// lose reports a break, and forgets the state so that one loss is not reported again with every later fact.
func (c *Checker) lose(format string, args ...any) {
	c.fail(Unbroken, format, args...)
	c.knowledge, c.n = newKnowledge(false), 0
}

// reach accounts for the frames before seq.
func (c *Checker) reach(seq uint64) {
	if seq != c.seq+1 {
		c.lose("missing or unreadable: %s", ledger.Span("frame", c.seq+1, seq-1))
	}
	c.seq = seq - 1
}

// Frame checks the next frame.
func (c *Checker) Frame(frame *ledger.Frame) {
	c.reach(frame.Seq)
	c.seq = frame.Seq
	switch {
	case frame.Term == "":
		c.report.Foreign++
		return
	case frame.Life != c.report.Life:
		c.lose("frame %d belongs to life %q, not %s", frame.Seq, frame.Life, c.report.Life)
		return
	case c.n != 0 && frame.First != c.n+1:
		c.lose("frame %d starts at fact %d, not %d", frame.Seq, frame.First, c.n+1)
	}
	c.report.Frames++
	c.n = frame.First - 1
	// What a restore carries over was done in another life, under leases and sessions that are gone.
	carried := restore.Wrote(frame) && !c.served
	c.served = !carried
	for _, e := range frame.Entries {
		c.follow(e)
		if !carried {
			c.judge(e)
		}
		c.learn(e)
	}
	c.closeEndings()
	c.advance(frame.At)
}

func (c *Checker) follow(e *ledger.Entry) {
	if e.N != c.n+1 {
		c.fail(Unbroken, "fact %d stands where %d should", e.N, c.n+1)
	}
	c.report.Facts++
	if c.report.Facts == 1 {
		c.report.First = e.N
	}
	if !c.whole {
		c.report.Partial++
	}
	c.n, c.report.Last = e.N, e.N
	c.advance(e.At)
}

func (c *Checker) advance(to time.Time) {
	if to.Before(c.at) {
		c.fail(Unbroken, "time runs backwards by %s in frame %d", units.Duration(c.at.Sub(to)), c.seq)
	}
	c.at = to
}

// Checkpoint compares a checkpoint with the replay, and learns from it what the replay could not show.
func (c *Checker) Checkpoint(state *ledger.State) {
	c.report.Checkpoints++
	if state.Life != c.report.Life || state.Seq != c.seq || c.n != 0 && state.N != c.n {
		c.fail(Unbroken, "a checkpoint at frame %d is of life %q, frame %d and fact %d", c.seq, state.Life,
			state.Seq, state.N)
		return
	}
	var differing []wire.Key
	for key, e := range c.live {
		if kept := state.Get(key); kept == nil || !sameLine(kept, e) {
			differing = append(differing, key)
		}
	}
	for e := range state.All(state.Kinds()...) {
		if c.absent(e.Key) {
			differing = append(differing, e.Key)
		} else if c.live[e.Key] == nil {
			c.learn(e)
		}
	}
	c.whole, c.n = true, state.N
	if len(differing) > 0 {
		c.fail(Unbroken, "the checkpoint at frame %d differs from the replay in %d keys, such as %q", c.seq,
			len(differing), slices.Min(differing))
	}
}

func sameLine(a, b *ledger.Entry) bool {
	first, unreadFirst := a.Line()
	second, unreadSecond := b.Line()
	return unreadFirst == nil && unreadSecond == nil && bytes.Equal(first, second)
}
