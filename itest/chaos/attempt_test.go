//go:build unix

package chaos_test

import (
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// The keys of every item's effect and spend.
const (
	publish = "publish"
	tokens  = "tokens"
)

// attempt is what a worker believes to be its turn at an item.
type attempt struct {
	session
	item    wire.ItemID
	fence   wire.Fence
	effects []wire.Effect
}

// take asks for an item until it is answered.
func (s session) take(queue wire.Queue, wait time.Duration) (attempt, check.Call) {
	call := s.call(wire.WorkTake)
	call.Queue, call.Wait = queue, wait
	call = s.insist(call)
	if call.Reply.Attempt == nil {
		return attempt{session: s}, call
	}
	return attempt{s, call.Reply.Item.ID, call.Reply.Attempt.Fence, call.Reply.Effects}, call
}

// taken reports whether a take gave it an item.
func (a attempt) taken() bool { return a.item != "" }

func (a attempt) call(endpoint wire.Endpoint) check.Call {
	call := a.session.call(endpoint)
	call.Item, call.Fence = a.item, a.fence
	return call
}

func (a attempt) note(revision wire.Revision) check.Call {
	call := a.call(wire.WorkNote)
	call.Progress, call.Revision = a.unique("step"), revision
	return call
}

func (a attempt) spend() check.Call {
	call := a.call(wire.BudgetSpend)
	call.Key, call.Units = tokens, 3
	return call
}

func (a attempt) begin(key string) check.Call {
	call := a.call(wire.EffectBegin)
	call.Key = key
	return call
}

// act takes the action if a begin gave leave to, and reports whether it did.
func (a attempt) act(begun check.Call) bool {
	return begun.OK() && begun.Reply.Effect.State == wire.EffectOpen && a.world.act(action{a.item, begun.Key}, a.fence)
}

// settle tells the mesh what the outside world says of an effect.
func (a attempt) settle(key string) check.Call {
	call := a.call(wire.EffectSettle)
	call.Key, call.State = key, a.world.readBack(action{a.item, key}, a.fence)
	return call
}

// perform takes an effect's whole course.
func (a attempt) perform(key string) {
	if a.act(a.insist(a.begin(key))) {
		a.insist(a.settle(key))
	}
}

// losing has the first reply to a call be lost.
func losing(call check.Call) check.Call {
	call.LostReply = true
	return call
}
