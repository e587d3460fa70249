package render

import (
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// workDetail describes a fact about work, and gives the key of any other.
func workDetail(fact wire.Fact) string {
	switch fact.Key.Kind() {
	case wire.KindItem:
		return describe(fact, func(item wire.Item) string { return itemDetail(fact.Type, item) })
	case wire.KindBody:
		return describe(fact, func(b wire.ItemBody) string {
			return fmt.Sprintf("%s body of %s", b.Item.Short(), count(len(b.Body), "byte"))
		})
	case wire.KindHandoff:
		return describe(fact, func(h wire.Handoff) string {
			return join(" ", h.Item.Short(), join("; ", clip(h.Progress, textWidth/2), prefixed("next: ", clip(h.Next, textWidth/2))))
		})
	case wire.KindEffect:
		return describe(fact, func(e wire.Effect) string {
			return join(": ", e.Item.Short()+" "+clip(e.Key, textWidth/2), clip(e.Receipt, textWidth/2))
		})
	case wire.KindMonitor:
		return describe(fact, func(m wire.Monitor) string {
			return fmt.Sprintf("%s %s: %s", m.Item.Short(), clip(m.Target, textWidth/2), join("; ", string(m.State), observed(m)))
		})
	case wire.KindBudget:
		return describe(fact, func(b wire.Budget) string { return fmt.Sprintf("%s has spent %d of %d", b.Agent, b.Spent, b.Units) })
	case wire.KindSpend:
		return describe(fact, func(s wire.Spend) string {
			return join(" ", s.Item.Short(), fmt.Sprintf("%d for %s", s.Units, clip(s.Key, textWidth/2)))
		})
	default:
		return string(fact.Key)
	}
}

func itemDetail(happened wire.FactType, item wire.Item) string {
	var news string
	if len(item.Attempts) > 0 && happened != wire.FactWorkForgotten {
		last := item.Attempts[len(item.Attempts)-1]
		news = join(": ", join(" ", fmt.Sprintf("attempt %d", last.Number), string(last.Outcome)), clip(last.Note, textWidth/2))
	}
	return item.ID.Short() + " " + titled(join(", after ", prefixed("for ", string(item.WaitingFor)), news), item.Title)
}
