package render

import (
	"cmp"
	"strconv"

	"github.com/muster/muster/pkg/wire"
)

// Items shows a table of items.
func (s *Screen) Items(list wire.Items) {
	if s.isEmpty(len(list.Items)) {
		s.Line("No items match. Add one with: muster work add TITLE")
		return
	}
	rows := []row{{"ITEM", "STATE", "QUEUE", "PRIORITY", "ATTEMPTS", "AGENT", "AGE", "KEY", "TITLE"}}
	for _, item := range list.Items {
		last := wire.Attempt{Agent: item.Assignee}
		if len(item.Attempts) > 0 {
			last = item.Attempts[len(item.Attempts)-1]
		}
		rows = append(rows, row{
			item.ID.Short(), stateCell(item), string(item.Queue), strconv.Itoa(item.Priority),
			strconv.Itoa(last.Number), cmp.Or(string(last.Agent), blank), roughly(s.now.Sub(item.AddedAt)),
			keyCell(item.Key), clip(item.Title, textWidth),
		})
	}
	s.table(rows)
}

func keyCell(key string) string { return cmp.Or(clip(key, textWidth/2), blank) }

// stateCell is [Standing] as one word, such as "waiting:children,stuck".
func stateCell(item wire.Item) string {
	cause := cmp.Or(string(item.BlockedBy), string(item.WaitingFor))
	return join(",", join(":", string(item.State), cause), marks(item, ","))
}

// marks returns what an item's state leaves out.
func marks(item wire.Item, separator string) string {
	return join(separator, when(item.Stuck, "stuck"), when(item.Skipped, "skipped"),
		when(item.Paused && item.BlockedBy != wire.ByPause, "paused"))
}

// ItemChanged says where an order has left an item.
func (s *Screen) ItemChanged(reply wire.ItemReply) {
	s.Line("Item %s is %s.", reply.Item.ID.Short(), Standing(reply.Item))
}

// ItemEdited also says how to run a failed or cancelled item again, since an edit does not.
func (s *Screen) ItemEdited(reply wire.ItemReply) {
	s.ItemChanged(reply)
	if state := reply.Item.State; state == wire.ItemFailed || state == wire.ItemCancelled {
		s.Line("The change is stored. To run it again: muster work retry %s", reply.Item.ID.Short())
	}
}

// ItemsLifted says where each item stands that a restore no longer holds.
func (s *Screen) ItemsLifted(lifted wire.Items) {
	if s.isEmpty(len(lifted.Items)) {
		s.Line("No item is held by a restore.")
	}
	s.ItemsChanged(lifted, 0)
}

// ItemsChanged says where an order has left each item, and how many others follow their parents.
func (s *Screen) ItemsChanged(changed wire.Items, followers int) {
	for _, item := range changed.Items {
		s.ItemChanged(wire.ItemReply{Item: item})
	}
	if followers > 0 {
		s.Line("That takes along %s beneath.", count(followers, "item"))
	}
}

// Standing returns an item's state, with what it waits for.
func Standing(item wire.Item) string {
	standing := join(" for ", string(item.State), cmp.Or(string(item.BlockedBy), string(item.WaitingFor)))
	if item.BlockedBy == wire.ByPause {
		standing = "paused"
	}
	return join(" and ", standing, marks(item, " and "))
}

func workSummary(work wire.WorkCounts) string {
	some := func(n int, what string) string {
		if n == 0 {
			return ""
		}
		return strconv.Itoa(n) + " " + what
	}
	states := join(", ", some(work.Ready, "ready"), some(work.Running, "running"), some(work.Waiting, "waiting"),
		some(work.Done, "done"), some(work.Failed, "failed"), some(work.Cancelled, "cancelled"))
	if work.UnknownEffects > 0 {
		return join("; ", states, some(work.Gates, "at a gate"), count(work.UnknownEffects, "unknown effect"))
	}
	return cmp.Or(join("; ", states, some(work.Gates, "at a gate")), "no items")
}
