package why

import (
	"iter"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/items"
)

// listed has items in states that a mesh is in only for a moment, or after a repair.
type listed []*wire.Item

func (l listed) Get(id wire.ItemID) *wire.Item {
	for _, item := range l {
		if item.ID == id {
			return item
		}
	}
	return nil
}

func (l listed) All() iter.Seq[*wire.Item]  { return slices.Values(l) }
func (listed) Ahead(*wire.Item) wire.ItemID { return "" }
func (listed) Spent(*wire.Item) int64       { return 0 }

func (listed) Circumstances(item *wire.Item) items.Circumstances {
	return items.Circumstances{Needs: items.Unmet(item, func(wire.ItemID) wire.ItemState { return "" })}
}

func explainFirst(t *testing.T, l listed) wire.Why {
	t.Helper()
	why, err := Explain(World{State: ledger.NewState(""), Items: l}, &wire.WhyRequest{Item: wire.ItemRef(l[0].ID)})
	if err != nil {
		t.Fatal(err)
	}
	return why
}

func TestAParentWhoseLastChildIsJustDoneNeedsNobody(t *testing.T) {
	for _, goal := range []bool{true, false} {
		why := explainFirst(t, listed{
			{ID: "parent-item", Goal: goal, State: wire.ItemWaiting, BlockedBy: wire.ByChildren},
			{ID: "child-item", Parent: "parent-item", State: wire.ItemDone},
		})
		if why.Outlook != wire.OutlookClear {
			t.Errorf("with goal=%t, the account is %+v", goal, why)
		}
	}
}

func TestTheWayRoundALostPrerequisiteSaysThatTheItemItselfIsNotRun(t *testing.T) {
	why := explainFirst(t, listed{{
		ID: "later-item", State: wire.ItemWaiting, WaitingFor: wire.ForPrerequisites, Needs: []wire.ItemID{"lost-item"},
	}})
	if len(why.Fixes) != 1 || !strings.Contains(why.Fixes[0].Text, "without running it") {
		t.Errorf("the fixes are %+v", why.Fixes)
	}
}
