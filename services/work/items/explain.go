package items

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/work/gates"
)

// Circumstances are what an item's explanation needs beyond the item.
type Circumstances struct {
	Needs   []wire.Prerequisite
	Monitor *wire.Monitor
	// Unknown is one of its unknown effects, if it has any.
	Unknown *wire.Effect
	// Contender names what keeps it from its resources, and Broken is what leaves it stuck, if that is known.
	Contender string
	Broken    *wire.Item
	// Childless is set if it is a goal that has no child left to wait for, if that is known.
	Childless bool
	// AssigneeStopped is set if it is ready, but for its assignee's hard budget.
	AssigneeStopped bool
}

// Name returns what a person calls an item in a command: its key, or the end of its id.
func Name(item *wire.Item) string {
	if item.Key != "" {
		return strconv.Quote(wire.CutText(item.Key, 60))
	}
	return item.ID.Short()
}

// Label begins the detail of an alarm about an item.
func Label(item *wire.Item) string {
	return fmt.Sprintf("item %s, %q", item.ID.Short(), wire.CutText(item.Title, 100))
}

// ExplainBroken says what leaves an item stuck, which is nil if that is not known.
func ExplainBroken(broken *wire.Item) string {
	if broken == nil {
		return "it is stuck, because something beneath it has failed or was cancelled"
	}
	return withNote(fmt.Sprintf("it is stuck, because %s is %s", Name(broken), broken.State),
		wire.CutText(broken.Result, 200))
}

// ExplainChildless is for a goal that has no child left to wait for.
func ExplainChildless(item *wire.Item) string {
	if gate := gates.Last(item); gate.State == wire.GateRejected {
		return withNote("it was sent back for rework, and needs another child", gate.Note)
	}
	return "it has no children"
}

// ExplainGate says what an item's pending gate asks.
func ExplainGate(item *wire.Item) string {
	gate := gates.Last(item)
	why := map[wire.GateStage]string{
		wire.StageStart: "it needs approval to start", wire.StageMidway: "it needs approval",
		wire.StageReview: "its result needs acceptance",
	}[gate.Stage]
	if gate.Revision != "" {
		why += fmt.Sprintf(" at revision %q", gate.Revision)
	}
	return withNote(why, gate.Question)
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
		item.Why = explainDone(item)
	case wire.ItemFailed:
		item.Why, item.Next = wire.CutText(item.Result, maxNoteBytes), "muster work retry "+id
	case wire.ItemCancelled:
		item.Why, item.Next = explainCancelled(item)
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

func explainDone(item *wire.Item) string {
	switch {
	case item.Skipped:
		return withNote("it was skipped", wire.CutText(item.Result, maxNoteBytes))
	case item.Goal:
		return "all of its children are done"
	}
	return fmt.Sprintf("agent %s completed it", Last(item).Agent)
}

func explainCancelled(item *wire.Item) (why, next string) {
	if item.WithParent {
		return item.Result, "muster work retry " + item.Parent.Short()
	}
	why = "an operator cancelled it"
	if item.CancelledBy != "" {
		why = fmt.Sprintf("agent %s cancelled it", item.CancelledBy)
	}
	return withNote(why, wire.CutText(item.Result, maxNoteBytes)), "muster work retry " + item.ID.Short()
}

// explainHold is for a wait that has an exact cause, or is an ancestor's.
func explainHold(item *wire.Item, c Circumstances) (why, next string) {
	holder, who := cmp.Or(item.HeldBy, item.ID).Short(), "it"
	if item.HeldBy != "" {
		who = "its ancestor " + holder
	}
	switch {
	case item.BlockedBy == wire.ByPause && item.HeldBy == "" && !item.Paused:
		return fmt.Sprintf("queue %s is paused", item.Queue), "muster work resume --queue " + string(item.Queue)
	case item.BlockedBy == wire.ByPause:
		return who + " is paused", "muster work resume " + holder
	case item.BlockedBy == wire.ByBudget && c.AssigneeStopped:
		return fmt.Sprintf("its assignee %s has reached its hard budget", item.Assignee),
			fmt.Sprintf("the window ends, or: muster budget set %s UNITS", item.Assignee)
	case item.BlockedBy == wire.ByBudget:
		return who + " has reached its cap", fmt.Sprintf("muster work edit %s --max-spend N", holder)
	case item.BlockedBy == wire.ByLease:
		return "it waits for its resources, behind " + c.Contender, "a worker takes it once they are free"
	case item.BlockedBy == wire.ByChildren && c.Childless:
		return ExplainChildless(item), "muster work add --parent " + holder + " TITLE"
	case item.BlockedBy == wire.ByChildren:
		return "it waits for its children", "see them with: muster work tree " + holder
	case item.WaitingFor == wire.ForGate:
		return who + " needs approval to start", "muster work approve " + holder
	}
	return who + " waits for its prerequisites", "see them with: muster work show " + holder
}

func explainWait(item *wire.Item, c Circumstances) (why, next string) {
	id := item.ID.Short()
	switch {
	case c.Broken != nil:
		return ExplainBroken(c.Broken),
			fmt.Sprintf("muster work retry %s, or: muster work skip %[1]s", c.Broken.ID.Short())
	case item.Stuck && item.BlockedBy == wire.ByChildren:
		return ExplainBroken(nil), "find it with: muster work tree " + id
	case item.BlockedBy != "" || item.HeldBy != "":
		return explainHold(item, c)
	}
	switch item.WaitingFor {
	case wire.ForOperator:
		return "the fleet was restored, and since the backup it may have run, effects and all",
			"check what has been done, then: muster work retry " + id
	case wire.ForGate:
		return ExplainGate(item), fmt.Sprintf("muster work approve %s, or: muster work reject %[1]s", id)
	case wire.ForPrerequisites:
		return explainNeeds(id, c.Needs)
	case wire.ForMonitor:
		return explainMonitor(id, c.Monitor)
	case wire.ForEffect:
		return "it waits for an operator", ""
	default:
		why = "it waits until " + units.Time(item.NotBefore)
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
		why += fmt.Sprintf(", and it waits for %d more", len(needs)-1)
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
