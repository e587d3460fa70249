package work

import (
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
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
		look:   func() wire.ETag { return f.Show("it").Item.ETag },
		change: change,
		give:   func(seen wire.ETag) error { return rig.ErrorOf(give(wire.ItemOrder{Item: "it", IfMatch: seen})) },
	}
}

// askedTwice has an item ask at a gate, and as its change ask the very same again.
func (f *fleet) askedTwice(alice *muster.Session, give func(wire.ApproveRequest) (wire.Item, error)) staleOrder {
	ask := func() { rig.Must(f.take(alice).Wait(f.Ctx, wire.Wait{Gate: "Deploy?", Revision: "r1"}))(f.T) }
	ask()
	return f.itemOrder(func() {
		gate := wire.ApproveRequest{ItemOrder: about("it")}
		rig.Must(f.Reject(f.Ctx, wire.RejectRequest{ApproveRequest: gate, Rework: true}))(f.T)
		ask()
	}, func(order wire.ItemOrder) (wire.Item, error) { return give(wire.ApproveRequest{ItemOrder: order}) })
}

var staleOrders = map[string]func(*fleet, *muster.Session) staleOrder{
	"wake what was cancelled": func(f *fleet, alice *muster.Session) staleOrder {
		rig.Must(f.take(alice).Wait(f.Ctx, wire.Wait{Delay: wire.ToMillis(time.Hour)}))(f.T)
		return f.itemOrder(func() { rig.Must(f.CancelItem(f.Ctx, about("it")))(f.T) },
			func(order wire.ItemOrder) (wire.Item, error) { return f.RetryItem(f.Ctx, order) })
	},
	"cancel a later attempt": func(f *fleet, alice *muster.Session) staleOrder {
		first := f.take(alice)
		return f.itemOrder(func() { rig.Check(f.T, first.Release(f.Ctx, "")); f.take(alice) },
			func(order wire.ItemOrder) (wire.Item, error) { return f.CancelItem(f.Ctx, order) })
	},
	"approve a later gate": func(f *fleet, alice *muster.Session) staleOrder {
		return f.askedTwice(alice, func(r wire.ApproveRequest) (wire.Item, error) { return f.Approve(f.Ctx, r) })
	},
	"reject a later gate": func(f *fleet, alice *muster.Session) staleOrder {
		return f.askedTwice(alice, func(r wire.ApproveRequest) (wire.Item, error) {
			return f.Reject(f.Ctx, wire.RejectRequest{ApproveRequest: r})
		})
	},
	"resolve a later try": func(f *fleet, alice *muster.Session) staleOrder {
		a, absent := f.take(alice), wire.Settlement{Key: "pay", State: wire.EffectAbsent}
		try := func() {
			rig.Must(a.BeginEffect(f.Ctx, "pay", ""))(f.T)
			rig.Must(a.SettleEffect(f.Ctx, wire.Settlement{Key: "pay", State: wire.EffectUnknown}))(f.T)
		}
		try()
		return staleOrder{
			look:   func() wire.ETag { return f.Show("it").Effects[0].ETag },
			change: func() { rig.Must(a.SettleEffect(f.Ctx, absent))(f.T); try() },
			give: func(seen wire.ETag) error {
				request := wire.ResolveRequest{ItemOrder: wire.ItemOrder{Item: "it", IfMatch: seen}, Settlement: absent}
				return rig.ErrorOf(f.ResolveEffect(f.Ctx, request))
			},
		}
	},
	"revoke another's claim": func(f *fleet, alice *muster.Session) staleOrder {
		rig.Must(alice.TakeClaims(f.Ctx, "docs"))(f.T)
		return staleOrder{
			look: func() wire.ETag { return rig.Must(f.Holders(f.Ctx, "docs"))(f.T).Claims[0].ETag },
			change: func() {
				rig.Must(alice.DropClaims(f.Ctx, "docs"))(f.T)
				rig.Must(f.Session("bob").TakeClaims(f.Ctx, "docs"))(f.T)
			},
			give: func(seen wire.ETag) error {
				return rig.ErrorOf(f.RevokeClaim(f.Ctx, wire.RevokeClaimRequest{Resource: "docs", IfMatch: seen}))
			},
		}
	},
	"lift a later freeze": func(f *fleet, _ *muster.Session) staleOrder {
		freeze := func() { rig.Must(f.Freeze(f.Ctx, wire.FreezeRequest{Agent: "bob"}))(f.T) }
		freeze()
		return staleOrder{
			look:   func() wire.ETag { return rig.Must(f.Status(f.Ctx))(f.T).Freezes[0].ETag },
			change: freeze,
			give: func(seen wire.ETag) error {
				return f.Unfreeze(f.Ctx, wire.FreezeRequest{Agent: "bob", IfMatch: seen})
			},
		}
	},
	"remove a lowered budget": func(f *fleet, _ *muster.Session) staleOrder {
		f.allow(100)
		return staleOrder{
			look:   func() wire.ETag { return rig.Must(f.Budgets(f.Ctx, wire.BudgetsRequest{}))(f.T).Budgets[0].ETag },
			change: func() { f.allow(0) },
			give: func(seen wire.ETag) error {
				return rig.ErrorOf(f.SetBudget(f.Ctx, wire.BudgetRequest{Agent: "alice", Remove: true, IfMatch: seen}))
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
			order := prepare(f, f.Session("alice"))
			seen := order.look()
			order.change()
			now := order.look()
			rig.Says(t, rig.Refused(0, order.give(seen))(t, muster.ErrConflict).Message, "has changed since you saw it")
			rig.SameJSON(t, "etag after the refusal", order.look(), now)
			rig.Check(t, order.give(now))
		})
	}
}

func TestItemsETagOutlastsNotesSpendsAndAFailover(t *testing.T) {
	f := start(t)
	f.add(wire.ItemSpec{})
	a := f.take(f.Session("alice"))
	seen := rig.Must(f.Items(f.Ctx, wire.ItemsRequest{}))(t).Items[0].ETag
	rig.Must(a.Note(f.Ctx, wire.Note{Progress: new("half")}))(t)
	rig.Must(a.Spend(f.Ctx, "tokens", 5))(t)
	f.FailOver(wire.ServiceWork)
	if seen == "" {
		t.Fatal("a list gives no etag")
	}
	rig.Must(f.CancelItem(f.Ctx, wire.ItemOrder{Item: "it", IfMatch: seen}))(t)
}
