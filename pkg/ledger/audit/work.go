package audit

import (
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

func (k *knowledge) learnWork(old, e *ledger.Entry) {
	if before := ledger.As[wire.Item](old); before != nil && before.Current() != nil &&
		k.working[before.Current().Session] == before.ID {
		delete(k.working, before.Current().Session)
	}
	if item := ledger.As[wire.Item](e); item != nil && !e.Removed {
		k.lastAttempt = max(k.lastAttempt, latest(item).Fence)
		if item.Current() != nil {
			k.working[item.Current().Session] = item.ID
		}
	}
	effect := ledger.As[wire.Effect](e)
	switch {
	case effect == nil:
	case e.Removed || effect.State == wire.EffectCommitted || effect.State == wire.EffectAbsent:
		delete(k.unsettled[effect.Item], effect.Key)
		if len(k.unsettled[effect.Item]) == 0 {
			delete(k.unsettled, effect.Item)
		}
	case k.unsettled[effect.Item] == nil:
		k.unsettled[effect.Item] = map[string]wire.EffectState{effect.Key: effect.State}
	default:
		k.unsettled[effect.Item][effect.Key] = effect.State
	}
}

// latest is zero if the item has had no attempt.
func latest(item *wire.Item) wire.Attempt {
	if len(item.Attempts) == 0 {
		return wire.Attempt{}
	}
	return item.Attempts[len(item.Attempts)-1]
}

func (c *Checker) item(e *ledger.Entry, item *wire.Item) {
	before := ledger.As[wire.Item](c.live[e.Key])
	if c.absent(e.Key) {
		before = &wire.Item{}
	}
	if e.Removed || before == nil {
		return
	}
	was, now := latest(before), latest(item)
	switch {
	case before.State == wire.ItemDone && item.State != wire.ItemDone:
		c.fail(OneAttempt, "item %s was done, and is now %s", item.ID, item.State)
	case now.Fence != was.Fence || before.Current() == nil && item.Current() != nil:
		c.taking(e, before, item)
	case before.Current() != nil && now.Outcome != "":
		c.stopping(e, item)
	case before.Current() != nil && item.Current() != nil:
		if item.Revision != before.Revision || now.Spent != was.Spent { // Anybody may edit or pause it.
			c.attempts(e, item.ID)
		}
	case now.Outcome != was.Outcome || before.Current() != nil:
		c.fail(OneAttempt, "item %s is %s, and its attempt %d goes from outcome %q to %q", item.ID, item.State,
			now.Number, was.Outcome, now.Outcome)
	}
	if item.State == wire.ItemDone && now.Outcome != wire.OutcomeCompleted && !item.Skipped && !item.Goal {
		c.fail(OneAttempt, "item %s is done, but no attempt completed it", item.ID)
	}
}

func (c *Checker) taking(e *ledger.Entry, before, item *wire.Item) {
	c.report.Attempts++
	attempt := latest(item)
	c.acts(e, attempt.Session)
	if before.State != wire.ItemReady || item.Current() == nil {
		c.fail(OneAttempt, "item %s gets a new attempt as it goes from %q to %q", item.ID, before.State, item.State)
	}
	if attempt.Fence <= c.lastAttempt {
		c.fail(OneAttempt, "an attempt at item %s has fence %d, which is not above %d", item.ID, attempt.Fence,
			c.lastAttempt)
	}
	if other := c.working[attempt.Session]; other != "" && other != item.ID {
		c.fail(OneAttempt, "session %s takes item %s while it has item %s", attempt.Session, item.ID, other)
	}
}

// stopping checks the end of the current attempt.
func (c *Checker) stopping(e *ledger.Entry, item *wire.Item) {
	switch attempt := latest(item); attempt.Outcome {
	case wire.OutcomeLost:
		if c.live[sessionKey(attempt.Session)] != nil {
			c.fail(OneAttempt, "item %s is taken from session %s, which is live", item.ID, attempt.Session)
		}
	case wire.OutcomeTimedOut, wire.OutcomeCancelled:
	case wire.OutcomeCompleted:
		for key, state := range c.unsettled[item.ID] {
			c.fail(OneEffect, "item %s is completed while effect %q is %s", item.ID, key, state)
			break
		}
		fallthrough
	default:
		c.attempts(e, item.ID)
	}
}

func (c *Checker) effect(e *ledger.Entry, effect *wire.Effect) {
	if e.Removed {
		return
	}
	before := ledger.As[wire.Effect](c.live[e.Key])
	if effect.State != wire.EffectOpen {
		if before != nil && before.State != wire.EffectOpen && before.State != wire.EffectUnknown {
			c.fail(OneEffect, "effect %q of item %s was settled as %s, and is now %s", effect.Key, effect.Item,
				before.State, effect.State)
		}
		if e.Session != "" { // The mesh makes one unknown, and an operator resolves it, without a session.
			c.attempts(e, effect.Item)
		}
		return
	}
	c.report.Effects++
	c.attempts(e, effect.Item)
	if before != nil && before.State != wire.EffectAbsent {
		c.fail(OneEffect, "effect %q of item %s is begun again, though it is %s", effect.Key, effect.Item, before.State)
	}
	for key, state := range c.unsettled[effect.Item] {
		if state == wire.EffectUnknown && key != effect.Key {
			c.fail(OneEffect, "effect %q of item %s is begun while effect %q is unknown", effect.Key, effect.Item, key)
			break
		}
	}
}

// attempts checks a fact that only the item's current attempt may cause.
func (c *Checker) attempts(e *ledger.Entry, id wire.ItemID) {
	c.acts(e, e.Session)
	key := wire.KindItem.Key(string(id))
	if item := ledger.As[wire.Item](c.live[key]); c.absent(key) ||
		item != nil && (item.Current() == nil || item.Current().Session != e.Session) {
		c.fail(OneAttempt, "%s of item %s is by session %s, which has no current attempt at it", e.Type, id, e.Session)
	}
}
