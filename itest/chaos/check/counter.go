package check

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// Counters lists the records that clients increment: they take the lease, read,
// and write one more, with no if_version. Only the fence protects them.
func Counters() []wire.Resource { return []wire.Resource{"builds", "deploys"} }

// NoUpdateIsLost checks that each counter ends at the number of its acknowledged
// increments, plus at most those in doubt, though old holders tried to write over it.
func NoUpdateIsLost(e *Evidence) error {
	x, refusals := e.index(), map[wire.Code]bool{}
	var missing error
	for _, counter := range Counters() {
		var final *Call
		var acknowledged, doubtful int64
		written, floor := map[int64]bool{}, e.floorOf(counter)
		for _, c := range e.Calls {
			switch {
			case c.Resource != counter:
			case c.Endpoint == wire.QueryRecord && c.OK() && !c.Reply.Stale:
				final = &c
			case c.Endpoint != wire.RecordPut:
			case c.OK() && written[c.Value]:
				return fmt.Errorf("an update was lost: two increments of %q to %d were acknowledged", counter, c.Value)
			case c.OK():
				written[c.Value], final = true, nil
				acknowledged++
			case c.InDoubt:
				doubtful++
			default:
				// Had it been applied, it would have undone another holder's increment.
				rival := x.written[revision{counter, floor + uint64(c.Value)}]
				refusals[c.Code] = refusals[c.Code] ||
					rival != nil && rival.Record.Fence > c.Fence && e.since(rival.At) < c.From
			}
		}
		if final == nil {
			missing = need(false, fmt.Sprintf("the final value of %q", counter))
		} else if n := Number(final.Reply.Record); n < acknowledged || n > acknowledged+doubtful ||
			floor+uint64(n) != final.Reply.Record.Version {
			return fmt.Errorf("%q ends at %d, version %d, after %d acknowledged increments and %d in doubt",
				counter, n, final.Reply.Record.Version, acknowledged, doubtful)
		}
	}
	cut := slices.ContainsFunc(e.Faults, func(f Fault) bool { return f.Harm == Cut && f.Target == OneClient })
	return cmp.Or(missing, need(cut, "a client that was cut off"),
		need(refusals[wire.CodeNotLive], "a stale write refused for its session"),
		need(refusals[wire.CodeStaleFence], "a stale write refused for its fence"))
}

// floorOf returns the highest version that was removed before a record was first written. It starts above that.
func (e *Evidence) floorOf(resource wire.Resource) (floor uint64) {
	for _, f := range e.Facts() {
		if f.Type == wire.FactRecordPut && f.Record.Resource == resource {
			break
		}
		if f.Type == wire.FactRecordRemoved {
			floor = max(floor, f.Record.Version)
		}
	}
	return floor
}
