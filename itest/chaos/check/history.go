package check

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// AcknowledgedIsKept checks P9: the ledger is one life with no gaps, and has all
// that any client was told had happened, though every server was killed meanwhile.
func AcknowledgedIsKept(e *Evidence) error {
	var last Fact
	for i, frame := range e.Frames {
		if frame.Life != e.Life {
			return fmt.Errorf("frame %d belongs to life %q, not %q", frame.Seq, frame.Life, e.Life)
		}
		if frame.Seq != uint64(i+1) {
			return fmt.Errorf("frame %d stands where %d should", frame.Seq, i+1)
		}
		for _, f := range frame.Facts {
			if f.N != last.N+1 || f.At.Before(last.At) {
				return fmt.Errorf("fact %d at %v follows fact %d at %v", f.N, f.At, last.N, last.At)
			}
			last = f
		}
	}
	x := e.index()
	var acknowledged []Span
	for _, c := range e.Calls {
		facts := x.made(c)
		if slices.Contains(facts, nil) {
			return fmt.Errorf("the ledger lacks what was acknowledged: %s", describe(c))
		}
		if len(facts) > 0 {
			acknowledged = append(acknowledged, c.Span)
		}
	}
	crashed := slices.ContainsFunc(e.Faults, func(f Fault) bool {
		return f.Harm == Kill && f.Target == EveryServer &&
			slices.ContainsFunc(acknowledged, func(s Span) bool { return s.To < f.From }) &&
			slices.ContainsFunc(acknowledged, func(s Span) bool { return s.From > f.To })
	})
	return need(crashed, "commits before and after every server was killed")
}

// ViewsAreCurrentOrStale checks P10: the watcher got the ledger's facts, each once
// and in order, and a view not marked stale had every commit acknowledged before it.
func ViewsAreCurrentOrStale(e *Evidence) error {
	var ledger []*Fact
	for _, f := range e.Facts() {
		ledger = append(ledger, f)
	}
	type commit struct {
		known time.Duration
		n     wire.Fence
	}
	var commits []commit
	x := e.index()
	for _, c := range e.Calls {
		for _, f := range x.made(c) {
			if f != nil {
				commits = append(commits, commit{c.To, f.N})
			}
		}
	}
	slices.SortFunc(commits, func(a, b commit) int { return cmp.Compare(a.known, b.known) })
	var seen, due wire.Fence
	interrupted, caughtUp := false, false
	for _, view := range e.Views {
		if view.Code == wire.CodeCursorExpired {
			return errors.New("the watcher's cursor expired, though nothing was trimmed")
		}
		for _, f := range view.Facts {
			if int(seen) >= len(ledger) || f.N != seen+1 || f.Type != ledger[seen].Type || f.Sum != ledger[seen].Sum {
				return fmt.Errorf("after fact %d the watcher got %s %d, which is not the ledger's next",
					seen, f.Type, f.N)
			}
			seen++
		}
		for ; len(commits) > 0 && commits[0].known < view.From; commits = commits[1:] {
			due = max(due, commits[0].n)
		}
		if view.Code != "" || view.Stale {
			interrupted = true
		} else if !view.More {
			caughtUp = len(commits) == 0
			if seen < due {
				return fmt.Errorf(
					"the view asked for at %v ends at fact %d and is not marked stale, "+
						"but fact %d had been acknowledged", view.From, seen, due)
			}
		}
	}
	return cmp.Or(need(interrupted, "a watcher that was interrupted"), need(caughtUp &&
		due != 0, "a current view after the last commit"))
}
