//go:build unix

package chaos_test

import (
	"slices"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

func lostAttempt(f *check.Fact) bool {
	return len(f.Item.Attempts) == 1 && f.Item.Attempts[0].Outcome == wire.OutcomeLost && f.Item.Queue == "heir"
}

func atRevision(revision wire.Revision) func(*check.Fact) bool {
	return func(f *check.Fact) bool { return f.Item.Revision == revision }
}

var workForgeries = map[string][]forgery{
	"W1_OneAttemptAtATime": {
		{"two attempts at once", "which is not ready", func(d doctor) { d.follow(d.fact(wire.FactWorkTaken)) }},
		{"a fence that falls", "gives an attempt fence", func(d doctor) {
			d.fact(wire.FactWorkTaken).Item.Attempts[0].Fence = wire.MaxFence
		}},
		{"an item for an ended session", "busy or has ended", func(d doctor) {
			d.fact(wire.FactWorkTaken).Item.Attempts[0].Session = "gone"
		}},
		{"a second completion", "not by a live session's current attempt", func(d doctor) {
			d.follow(d.fact(wire.FactWorkDone))
		}},
		{"an earlier attempt's note", "was let write", func(d doctor) {
			succeed(d.repeat(*d.refusal(wire.CodeStaleFence, by("heir"))))
		}},
	},
	"W2_EffectsHappenOnce": {
		{"an action taken twice", "happened twice", func(d doctor) { d.Actions = append(d.Actions, d.Actions[0]) }},
		{"a receipt for nothing", "never happened", func(d doctor) { d.Actions = d.Actions[1:] }},
		{"an action without leave", "does not say so", func(d doctor) { d.Actions[0].Key = "unasked" }},
		{"a committed effect begun again", "that was committed", func(d doctor) {
			d.commit(*d.fact(wire.FactEffectBegun, of("heir")))
		}},
		{"an effect beside an unknown one", "begins \"other\" past", func(d doctor) {
			begun := d.follow(d.fact(wire.FactEffectUnknown))
			begun.Type, begun.Effect.Key, begun.Effect.State = wire.FactEffectBegun, "other", wire.EffectOpen
		}},
		{"a completion with an unknown effect", "completes item", func(d doctor) {
			d.fact(wire.FactEffectCommitted, of("heir")).Effect.State = wire.EffectUnknown
		}},
	},
	"W3_LostItemsAreHandedOver": {
		{"an item kept by the dead", "is still with session", func(d doctor) {
			d.endAt(d.fact(wire.FactWorkReady, lostAttempt))
		}},
		{"an item that is not ready again", "not ready", func(d doctor) {
			d.fact(wire.FactWorkReady, lostAttempt).Item.State = wire.ItemWaiting
		}},
		{"an item taken from the living", "ends an attempt as lost", func(d doctor) {
			d.fact(wire.FactWorkDone, of("spender")).Item.Attempts[0].Outcome = wire.OutcomeLost
		}},
		{"a lost handoff", "was handed", func(d doctor) {
			d.call(wire.WorkTake, "", func(c *check.Call) bool { return c.Reply.Handoff != nil }).Reply.Handoff = nil
		}},
	},
	"W4_ImportsAreWhole": {
		{"an item added twice", "a second time", func(d doctor) { d.follow(d.fact(wire.FactWorkAdded)) }},
		{"half an import", "1 of 2 items are kept", func(d doctor) {
			forgotten := *d.fact(wire.FactWorkAdded, of("spender"))
			forgotten.Type = wire.FactWorkForgotten
			d.commit(forgotten)
		}},
		{"a refused import's first item", "1 of 3 items are kept", func(d doctor) {
			title := d.refusal(wire.CodeNotFound, by("planner")).Titles[0]
			d.commit(check.Fact{Type: wire.FactWorkAdded, Item: &wire.Item{ID: "kept", Title: title}})
		}},
		{"an item given out early", "is not whole", func(d doctor) {
			d.follow(d.fact(wire.FactWorkAdded, of("spender"))).Type = wire.FactWorkTaken
		}},
		{"the ids of other items", "not its own", func(d doctor) {
			slices.Reverse(d.call(wire.WorkImport, "", by("spender")).Reply.IDs)
		}},
	},
	"W5_ApprovalsAreForOneRevision": {
		{"an agent's approval", "which no operator did", func(d doctor) {
			d.fact(wire.FactWorkReady, atRevision("first")).Agent = "reviser"
		}},
		{"an approval of another revision", "which no operator did", func(d doctor) {
			for i := range d.Calls {
				d.Calls[i].Revision = "third"
			}
		}},
		{"an effect under a void approval", "begins an effect", func(d doctor) {
			f := d.follow(d.fact(wire.FactWorkUpdated, atRevision("second")))
			*f = check.Fact{Type: wire.FactEffectBegun, Effect: &wire.Effect{Item: f.Item.ID}}
		}},
		{"a completion at another revision", "finishes item", func(d doctor) {
			d.fact(wire.FactWorkDone, of("reviser")).Item.Revision = "third"
		}},
	},
	"W6_SpendsCountOnce": {
		{"a spend counted twice", "a second time", func(d doctor) { d.follow(d.fact(wire.FactBudgetSpent)) }},
		{"a charge too high", "units, not", func(d doctor) { d.fact(wire.FactBudgetCharged).Budget.Spent++ }},
		{"a spend never charged", "units, not", func(d doctor) {
			spend := *d.fact(wire.FactBudgetSpent, of("spender"))
			spend.Spend = &wire.Spend{Key: "uncharged", Units: 1, Agent: "spender"}
			d.commit(spend)
		}},
		{"work at 100%", "which has spent its", func(d doctor) {
			d.fact(wire.FactBudgetSet, func(f *check.Fact) bool { return f.Budget.Units == 4 }).Budget.Units = 0
		}},
	},
}
