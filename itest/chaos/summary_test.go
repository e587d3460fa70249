//go:build unix

package chaos_test

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// summary lists a run's faults of the mesh, with how long each stalled writes, and sizes its evidence.
func summary(e *check.Evidence) string {
	var text strings.Builder
	fmt.Fprintf(&text, "from %s; the longest pause in writes to leases, work and inbox:",
		e.Start.Format(time.RFC3339Nano))
	for _, s := range check.Stalls(e) {
		fmt.Fprintf(&text, "\n%6.2fs to %6.2fs: %5.1fs %5.1fs %5.1fs  %s (%s)", s.From.Seconds(), s.To.Seconds(),
			s.Longest[wire.ServiceLeases].Seconds(), s.Longest[wire.ServiceWork].Seconds(),
			s.Longest[wire.ServiceInbox].Seconds(), kindOf(s.Fault), s.Victim)
		if s.Hasty {
			text.WriteString(", during a recovery")
		}
	}
	facts, types := 0, map[wire.FactType]int{}
	for _, f := range e.Facts() {
		facts++
		types[f.Type]++
	}
	doubtful := countOf(e.Calls, func(c check.Call) bool { return c.InDoubt && c.Endpoint != wire.Beat })
	lost := countOf(e.Calls, func(c check.Call) bool { return c.LostReply })
	fenced := countOf(e.Calls, func(c check.Call) bool {
		return c.Endpoint == wire.RecordPut && (c.Code == wire.CodeStaleFence || c.Code == wire.CodeNotLive)
	})
	fmt.Fprintf(&text, "\n%d calls (%d in doubt, %d with a lost reply, %d writes fenced off), %d facts in %d frames",
		len(e.Calls), doubtful, lost, fenced, facts, len(e.Frames))
	fmt.Fprintf(&text, "\n%d views (%d stale), floods %+v",
		len(e.Views), countOf(e.Views, func(v check.View) bool { return v.Stale }), e.Floods)
	fmt.Fprintf(&text, "\n%d items done, %d actions, %d unknown effects, %d facts of an import undone",
		types[wire.FactWorkDone], len(e.Actions), types[wire.FactEffectUnknown], types[wire.FactWorkForgotten])
	fmt.Fprintf(&text, "\n%d commits refused for want of a lease, %d orders denied, %d alarms cleared",
		types[ledger.FactCommitRefused], countOf(e.Calls, func(c check.Call) bool { return c.Denied }),
		types[wire.FactAlarmCleared])
	fmt.Fprintf(&text, "\n%d messages (%d returns), %d alarms in %d posts",
		types[wire.FactMessageSent], types[wire.FactMessageReturned], types[wire.FactAlarmRaised], len(e.Posts))
	return text.String()
}

// totals counts faults by kind, each with the longest that it stalled any service's writes.
func totals(faults []check.Fault, stalls []check.Stall) string {
	counts, longest := map[string]int{}, map[string]time.Duration{}
	for _, f := range faults {
		counts[kindOf(f)]++
	}
	for _, s := range stalls {
		for _, pause := range s.Longest {
			longest[kindOf(s.Fault)] = max(longest[kindOf(s.Fault)], pause)
		}
	}
	kinds := slices.Sorted(maps.Keys(counts))
	slices.SortStableFunc(kinds, func(a, b string) int { return cmp.Compare(longest[b], longest[a]) })
	var text strings.Builder
	for _, kind := range kinds {
		fmt.Fprintf(&text, "\n%5d  %s", counts[kind], kind)
		if longest[kind] > 0 {
			fmt.Fprintf(&text, ": writes paused for up to %.1fs", longest[kind].Seconds())
		}
	}
	fmt.Fprintf(&text, "\n%d faults of servers, routes and copies (%d during a recovery), and %d of clients",
		len(stalls), countOf(stalls, func(s check.Stall) bool { return s.Hasty }), len(faults)-len(stalls))
	return text.String()
}

func kindOf(f check.Fault) string { return fmt.Sprint(f.Harm, " ", f.Target) }

func countOf[T any](items []T, match func(T) bool) (n int) {
	for _, item := range items {
		if match(item) {
			n++
		}
	}
	return n
}
