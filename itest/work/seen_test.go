package work

import (
	"testing"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// staleOrder is an order that would be obeyed both before and after a change.
type staleOrder struct {
	look   func() wire.ETag
	change func()
	give   func(wire.ETag) error
}

func (f *fleet) itemOrder(change func(), give func(wire.ItemOrder) (wire.Item, error)) staleOrder {
	return staleOrder{
		look:   func() wire.ETag { return f.show("it").Item.ETag },
		change: change,
		give:   func(seen wire.ETag) error { return errorOf(give(wire.ItemOrder{Item: "it", IfMatch: seen})) },
	}
}

// askedTwice has an item ask at a gate, and as its change ask the very same again.
func (f *fleet) askedTwice(alice *muster.Session, give func(wire.ApproveRequest) (wire.Item, error)) staleOrder {
	ask := func() { must(f.take(alice).Wait(f.ctx, wire.Wait{Gate: "Deploy?", Revision: "r1"}))(f.t) }
	ask()
	return f.itemOrder(func() {
		gate := wire.ApproveRequest{ItemOrder: about("it")}
		must(f.Reject(f.ctx, wire.RejectRequest{ApproveRequest: gate, Rework: true}))(f.t)
		ask()
	}, func(order wire.ItemOrder) (wire.Item, error) { return give(wire.ApproveRequest{ItemOrder: order}) })
}

var staleOrders = map[string]func(*fleet, *muster.Session) staleOrder{
	"wake what was cancelled": func(f *fleet, alice *muster.Session) staleOrder {
		must(f.take(alice).Wait(f.ctx, wire.Wait{Delay: wire.ToMillis(time.Hour)}))(f.t)
		return f.itemOrder(func() { must(f.CancelItem(f.ctx, about("it")))(f.t) },
			func(order wire.ItemOrder) (wire.Item, error) { return f.RetryItem(f.ctx, order) })
	},
	"cancel a later attempt": func(f *fleet, alice *muster.Session) staleOrder {
		first := f.take(alice)
		return f.itemOrder(func() { check(f.t, first.Release(f.ctx, "")); f.take(alice) },
			func(order wire.ItemOrder) (wire.Item, error) { return f.CancelItem(f.ctx, order) })
	},
	"approve a later gate": func(f *fleet, alice *muster.Session) staleOrder {
		return f.askedTwice(alice, func(r wire.ApproveRequest) (wire.Item, error) { return f.Approve(f.ctx, r) })
	},
	"reject a later gate": func(f *fleet, alice *muster.Session) staleOrder {
		return f.askedTwice(alice, func(r wire.ApproveRequest) (wire.Item, error) {
			return f.Reject(f.ctx, wire.RejectRequest{ApproveRequest: r})
		})
	},
	"resolve a later try": func(f *fleet, alice *muster.Session) staleOrder {
		a, absent := f.take(alice), wire.Settlement{Key: "pay", State: wire.EffectAbsent}
		try := func() {
			must(a.BeginEffect(f.ctx, "pay", ""))(f.t)
			must(a.SettleEffect(f.ctx, wire.Settlement{Key: "pay", State: wire.EffectUnknown}))(f.t)
		}
		try()
		return staleOrder{
			look:   func() wire.ETag { return f.show("it").Effects[0].ETag },
			change: func() { must(a.SettleEffect(f.ctx, absent))(f.t); try() },
			give: func(seen wire.ETag) error {
				request := wire.ResolveRequest{ItemOrder: wire.ItemOrder{Item: "it", IfMatch: seen}, Settlement: absent}
				return errorOf(f.ResolveEffect(f.ctx, request))
			},
		}
	},
	"revoke another's claim": func(f *fleet, alice *muster.Session) staleOrder {
		must(alice.TakeClaims(f.ctx, "docs"))(f.t)
		return staleOrder{
			look: func() wire.ETag { return must(f.Holders(f.ctx, "docs"))(f.t).Claims[0].ETag },
			change: func() {
				must(alice.DropClaims(f.ctx, "docs"))(f.t)
				must(f.open("bob").TakeClaims(f.ctx, "docs"))(f.t)
			},
			give: func(seen wire.ETag) error {
				return errorOf(f.RevokeClaim(f.ctx, wire.RevokeClaimRequest{Resource: "docs", IfMatch: seen}))
			},
		}
	},
	"lift a later freeze": func(f *fleet, _ *muster.Session) staleOrder {
		freeze := func() { must(f.Freeze(f.ctx, wire.FreezeRequest{Agent: "bob"}))(f.t) }
		freeze()
		return staleOrder{
			look:   func() wire.ETag { return must(f.Status(f.ctx))(f.t).Freezes[0].ETag },
			change: freeze,
			give: func(seen wire.ETag) error {
				return f.Unfreeze(f.ctx, wire.FreezeRequest{Agent: "bob", IfMatch: seen})
			},
		}
	},
	"remove a lowered budget": func(f *fleet, _ *muster.Session) staleOrder {
		f.allow(100)
		return staleOrder{
			look:   func() wire.ETag { return must(f.Budgets(f.ctx, wire.BudgetsRequest{}))(f.t).Budgets[0].ETag },
			change: func() { f.allow(0) },
			give: func(seen wire.ETag) error {
				return errorOf(f.SetBudget(f.ctx, wire.BudgetRequest{Agent: "alice", Remove: true, IfMatch: seen}))
			},
		}
	},
}

func TestOrderIsRefusedIfWhatItsGiverSawHasChanged(t *testing.T) {
	t.Parallel()
	for name, prepare := range staleOrders {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.add(wire.ItemSpec{})
			order := prepare(f, f.open("alice"))
			seen := order.look()
			order.change()
			now := order.look()
			says(t, refused(0, order.give(seen))(t, muster.ErrConflict).Message, "has changed since you saw it")
			same(t, "etag after the refusal", order.look(), now)
			check(t, order.give(now))
		})
	}
}

func TestItemsETagOutlastsNotesSpendsAndAFailover(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	a := f.take(f.open("alice"))
	seen := must(f.Items(f.ctx, wire.ItemsRequest{}))(t).Items[0].ETag
	must(a.Note(f.ctx, wire.Note{Progress: new("half")}))(t)
	must(a.Spend(f.ctx, "tokens", 5))(t)
	f.failOver()
	if seen == "" {
		t.Fatal("a list gives no etag")
	}
	must(f.CancelItem(f.ctx, wire.ItemOrder{Item: "it", IfMatch: seen}))(t)
}
