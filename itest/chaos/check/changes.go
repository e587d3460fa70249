package check

import "github.com/muster/muster/pkg/wire"

// change names a change to work or mail, such that a fact and the call that made it give the same name.
type change struct {
	by      wire.Endpoint
	item    wire.ItemID
	fence   wire.Fence
	message wire.MessageID
	session wire.SessionID
	// detail is a key, a revision or a note's progress.
	detail string
	state  wire.EffectState
}

// endedBy gives the endpoint through which a worker ends its attempt with an outcome.
var endedBy = map[wire.Outcome]wire.Endpoint{
	wire.OutcomeCompleted: wire.WorkComplete, wire.OutcomeFailed: wire.WorkFail,
	wire.OutcomeReleased: wire.WorkRelease, wire.OutcomeWaited: wire.WorkWait,
}

// changesIn returns what a fact shows to have happened, by then.
func changesIn(f *Fact) []change {
	switch {
	case f.Item != nil:
		return itemChanges(f.Item)
	case f.Handoff != nil:
		return []change{{by: wire.WorkNote, item: f.Handoff.Item, detail: f.Handoff.Progress}}
	case f.Effect != nil:
		return []change{effectChange(f.Effect)}
	case f.Spend != nil:
		return []change{{by: wire.BudgetSpend, item: f.Spend.Item, detail: f.Spend.Key}}
	case f.Type == wire.FactMessageSent:
		return []change{{by: wire.InboxSend, message: f.Message.ID}}
	case f.Type == wire.FactMessageDelivered:
		return []change{{by: wire.InboxReceive, message: f.Message.ID, session: f.Message.ToSession}}
	case f.Type == wire.FactMessageAccepted:
		return []change{{by: wire.InboxAccept, message: f.Message.ID, session: f.Message.ToSession}}
	case f.Type == wire.FactMessageClosed:
		return []change{{by: wire.InboxClose, message: f.Message.ID}}
	}
	return nil
}

func itemChanges(item *wire.Item) []change {
	changes := []change{{by: wire.WorkAdd, item: item.ID}}
	if attempt := lastAttempt(item); attempt.Outcome == "" {
		changes = append(changes, change{by: wire.WorkTake, item: item.ID, fence: attempt.Fence})
	} else {
		changes = append(changes, change{by: endedBy[attempt.Outcome], item: item.ID, fence: attempt.Fence})
	}
	if gate := lastGate(item); gate.State == wire.GateApproved {
		changes = append(changes, change{by: wire.WorkApprove, item: item.ID, detail: string(gate.Revision)})
	}
	return changes
}

func effectChange(effect *wire.Effect) change {
	return change{
		by: wire.EffectSettle, item: effect.Item, fence: effect.Fence, detail: effect.Key, state: effect.State,
	}
}

// changesBy returns what an acknowledgement says has happened.
func changesBy(c Call) []change {
	switch c.Endpoint {
	case wire.WorkAdd:
		return []change{{by: wire.WorkAdd, item: c.Reply.Item.ID}}
	case wire.WorkTake:
		if c.Reply.Attempt != nil {
			return []change{{by: wire.WorkTake, item: c.Reply.Item.ID, fence: c.Reply.Attempt.Fence}}
		}
	case wire.WorkNote:
		return []change{{by: wire.WorkNote, item: c.Item, detail: c.Progress}}
	case wire.WorkComplete, wire.WorkFail, wire.WorkRelease, wire.WorkWait:
		ended := change{by: c.Endpoint, item: c.Item, fence: c.Fence}
		if next := c.Reply.Next; next != nil {
			return []change{ended, {by: wire.WorkTake, item: next.Item.ID, fence: next.Attempt.Fence}}
		}
		if c.Reply.Item.State != wire.ItemRunning { // A question that stands approved ends nothing.
			return []change{ended}
		}
	case wire.WorkApprove:
		return []change{{by: wire.WorkApprove, item: c.Item, detail: string(c.Revision)}}
	case wire.EffectBegin, wire.EffectSettle:
		return []change{effectChange(c.Reply.Effect)}
	case wire.BudgetSpend:
		return []change{{by: wire.BudgetSpend, item: c.Item, detail: c.Key}}
	case wire.InboxSend, wire.InboxClose:
		return []change{{by: c.Endpoint, message: c.Reply.Message.ID}}
	case wire.InboxReceive, wire.InboxAccept:
		if c.Reply.Message != nil {
			return []change{{by: c.Endpoint, message: c.Reply.Message.ID, session: c.Session}}
		}
	case wire.InboxReply:
		return []change{{by: wire.InboxClose, message: c.Message}, {by: wire.InboxSend, message: c.Reply.Message.Reply}}
	}
	return nil
}

// lastAttempt is zero if there has been none.
func lastAttempt(item *wire.Item) wire.Attempt {
	if item == nil || len(item.Attempts) == 0 {
		return wire.Attempt{}
	}
	return item.Attempts[len(item.Attempts)-1]
}

// lastGate is zero if there is none.
func lastGate(item *wire.Item) wire.Gate {
	if item == nil || len(item.Gates) == 0 {
		return wire.Gate{}
	}
	return item.Gates[len(item.Gates)-1]
}
