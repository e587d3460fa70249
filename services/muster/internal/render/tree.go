package render

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// Tree shows items beneath their parents, and then the totals. Time and spend include those of descendants.
func (s *Screen) Tree(tree wire.Tree) {
	if len(tree.Items) == 0 {
		s.Line("No items. Add one with: muster work add TITLE")
		return
	}
	rows := []row{{"ITEM", "STATE", "WORKER", "ATTEMPTS", "TIME", "SPENT", "KEY", "TITLE"}}
	for i, lines := range branchLines(tree.Items) {
		b := tree.Items[i]
		spent := strconv.FormatInt(b.TotalSpent, 10)
		if b.MaxSpend > 0 {
			spent += "/" + strconv.FormatInt(b.MaxSpend, 10)
		}
		var cause string
		if b.Stuck || b.State == wire.ItemFailed || b.State == wire.ItemCancelled {
			cause = clip(s.Localize(b.Why), 2*textWidth)
		}
		state := stateCell(wire.Item{
			State: b.State, WaitingFor: b.WaitingFor, BlockedBy: b.BlockedBy, Stuck: b.Stuck, Skipped: b.Skipped,
		})
		rows = append(rows, row{
			b.ID.Short(), state, cmp.Or(string(b.Worker), blank), strconv.Itoa(b.Tries), finely(b.TotalTime.Duration()),
			spent, keyCell(b.Key), lines + join(": ", clip(b.Title, textWidth), cause),
		})
	}
	s.table(rows)
	s.gap()
	s.totals(tree.Totals)
}

func (s *Screen) totals(t wire.Totals) {
	states := workSummary(wire.WorkCounts{
		Ready: t.States[wire.ItemReady], Running: t.States[wire.ItemRunning], Waiting: t.States[wire.ItemWaiting],
		Done: t.States[wire.ItemDone], Failed: t.States[wire.ItemFailed], Cancelled: t.States[wire.ItemCancelled],
	})
	worked := finely(t.Time.Duration()) + " of work"
	if !t.StartedAt.IsZero() {
		worked += " in " + finely(cmp.Or(t.FinishedAt, s.now).Sub(t.StartedAt))
	}
	s.Line("Total: %s (%s), %s, %d spent", count(t.Items, "item"), states, worked, t.Spent)
}

// branchLines returns what is drawn to the left of each title. It reads upwards, since a line goes on only
// where a sibling follows.
func branchLines(items []wire.Branch) []string {
	drawn := make([]string, len(items))
	followed := map[int]bool{} // By depth.
	for i, b := range slices.Backward(items) {
		var lines strings.Builder
		for depth := 1; depth <= b.Depth; depth++ {
			through, last := "│  ", "   "
			if depth == b.Depth {
				through, last = "├─ ", "└─ "
			}
			if followed[depth] {
				lines.WriteString(through)
			} else {
				lines.WriteString(last)
			}
		}
		drawn[i] = lines.String()
		followed[b.Depth], followed[b.Depth+1] = true, false
	}
	return drawn
}

// finely is [roughly] for times that are often under a second.
func finely(d time.Duration) string {
	switch {
	case d >= time.Minute:
		return roughly(d)
	case d >= time.Second:
		return units.Duration(d.Truncate(100 * time.Millisecond))
	default:
		return units.Duration(max(0, d).Truncate(time.Millisecond))
	}
}
