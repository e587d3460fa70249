package work

import "github.com/muster/muster/pkg/wire"

// partBytes is about what an effect, a spend or a piece of evidence takes besides its text.
const partBytes = 500

func (e *entry) bytes() int {
	bytes := len(e.item.Title) + len(e.item.Result) + e.bodySize + len(e.spends)*(partBytes+wire.MaxKeyBytes)
	if m := e.monitor; m != nil {
		bytes += len(m.Target)
		if m.Observation != nil {
			bytes += len(*m.Observation)
		}
	}
	if h := e.handoff; h != nil {
		bytes += len(h.Progress) + len(h.Next)
		for _, evidence := range h.Evidence {
			bytes += partBytes + len(evidence.Text)
		}
	}
	for _, effect := range e.effects {
		bytes += partBytes + len(effect.Key) + len(effect.Intent) + len(effect.Receipt)
	}
	return bytes
}

// weigh counts an unfinished item towards its adder's quota, or with a sign of -1 takes it away.
func (b *backlog) weigh(e *entry, sign int) {
	if e.item != nil && !e.item.State.Finished() {
		b.unfinished.Add(e.item.AddedBy, sign, sign*e.bytes())
	}
}

// mayGrow refuses more parts for an item. They may take its adder to twice the
// quota, so that a queue that is full of items can still be worked off.
func (b *backlog) mayGrow(e *entry) error {
	slack := *b.core.Settings()
	slack.AgentQuotas.Bytes, slack.FleetQuotas.Bytes = 2*slack.AgentQuotas.Bytes, 2*slack.FleetQuotas.Bytes
	return b.unfinished.Room(&slack, wire.QuotaItems, e.item.AddedBy, 0, 1)
}
