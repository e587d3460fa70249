package items

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/gates"
)

// Circumstances are what an item's explanation needs beyond the item.
type Circumstances struct {
	Needs   []wire.Prerequisite
	Monitor *wire.Monitor
	// Unknown is one of its unknown effects, if it has any.
	Unknown *wire.Effect
}

// Explain fills in why an item is in its state, and the next legal step.
func Explain(item *wire.Item, c Circumstances) {
	id, last := item.ID.Short(), Last(item)
	switch item.State {
	case wire.ItemReady:
		item.Why, item.Next = "no worker has taken it yet", fmt.Sprintf("a worker of queue %s takes it", item.Queue)
		if last.Number > 0 {
			item.Why = withNote(fmt.Sprintf("attempt %d ended as %s", last.Number, last.Outcome), last.Note)
		}
		if item.Assignee != "" {
			item.Next = fmt.Sprintf("agent %s takes it from queue %s", item.Assignee, item.Queue)
		}
	case wire.ItemRunning:
		item.Why = fmt.Sprintf("agent %s is on attempt %d", last.Agent, last.Number)
		item.Next = "that attempt completes, fails or waits"
	case wire.ItemWaiting:
		item.Why, item.Next = explainWait(item, c)
	case wire.ItemDone:
		item.Why = fmt.Sprintf("agent %s completed it", last.Agent)
	case wire.ItemFailed:
		item.Why, item.Next = wire.CutText(item.Result, maxNoteBytes), "muster work retry "+id
	case wire.ItemCancelled:
		item.Why = withNote("an operator cancelled it", wire.CutText(item.Result, maxNoteBytes))
		item.Next = "muster work retry " + id
	}
	if c.Unknown == nil {
		return
	}
	item.Why += fmt.Sprintf("; it is unknown whether effect %q happened", c.Unknown.Key)
	resolve := fmt.Sprintf("muster work resolve %s KEY committed|absent", id)
	switch {
	case item.State == wire.ItemReady || item.State == wire.ItemRunning:
		item.Next = "a worker reads the effect back, or: " + resolve
	case item.WaitingFor == wire.ForEffect:
		item.Next = resolve
	default:
		item.Next = resolve + "; then: " + item.Next
	}
}

func explainWait(item *wire.Item, c Circumstances) (why, next string) {
	id := item.ID.Short()
	switch item.WaitingFor {
	case wire.ForOperator:
		return "the fleet was restored, and since the backup it may have run, effects and all",
			"check what has been done, then: muster work retry " + id
	case wire.ForGate:
		gate := gates.Last(item)
		why = map[wire.GateStage]string{
			wire.StageStart: "it needs approval to start", wire.StageMidway: "it needs approval",
			wire.StageReview: "its result needs acceptance",
		}[gate.Stage]
		if gate.Revision != "" {
			why += fmt.Sprintf(" at revision %q", gate.Revision)
		}
		return withNote(why, gate.Question), fmt.Sprintf("muster work approve %s, or: muster work reject %[1]s", id)
	case wire.ForPrerequisites:
		return explainNeeds(id, c.Needs)
	case wire.ForMonitor:
		return explainMonitor(id, c.Monitor)
	case wire.ForEffect:
		return "it waits for an operator", ""
	default:
		why = "it waits until " + item.NotBefore.Format(time.RFC3339)
		if last := Last(item); last.Outcome == wire.OutcomeFailed || last.Outcome == wire.OutcomeTimedOut {
			why = withNote(fmt.Sprintf("%s, after failure %d of %d", why, item.Failures, item.MaxFailures), last.Note)
		}
		return why, "it becomes ready by itself, or at once with: muster work retry " + id
	}
}

func explainNeeds(id string, needs []wire.Prerequisite) (why, next string) {
	if i := slices.IndexFunc(needs, func(p wire.Prerequisite) bool { return p.State.Finished() }); i >= 0 {
		dead := needs[i].ID.Short()
		return fmt.Sprintf("its prerequisite %s is %s, not done", dead, needs[i].State),
			fmt.Sprintf("muster work retry %s, or: muster work cancel %s", dead, id)
	}
	why = fmt.Sprintf("its prerequisite %s is %s", needs[0].ID.Short(), needs[0].State)
	if len(needs) > 1 {
		why += fmt.Sprintf(", and %d more are not done", len(needs)-1)
	}
	return why, "its prerequisites are done"
}

func explainMonitor(id string, m *wire.Monitor) (why, next string) {
	if m == nil { // A repair may have lost it.
		return "it waits for a monitor that is gone", "muster work retry " + id
	}
	why = fmt.Sprintf("it waits for %q to change", wire.CutText(m.Target, 200))
	next = "an observer reports a change, or its deadline comes"
	if m.Problem != "" {
		why += "; " + m.Problem
	}
	if m.Replan {
		why += fmt.Sprintf("; it was unchanged %d times in a row", m.Unchanged)
		next = "consider another plan, and wake it with: muster work retry " + id
	}
	if m.Unattended {
		why += "; the monitor is due and unattended"
		next = "start an observer: muster monitor serve --agent NAME -- COMMAND"
	}
	return why, next
}
