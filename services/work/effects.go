package work

import (
	"cmp"
	"fmt"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/gates"
)

func (b *backlog) begin(tx *txn.Tx, r *wire.BeginRequest) (wire.EffectReply, error) {
	e, err := b.attempted(tx, &r.AttemptRequest)
	if err != nil {
		return wire.EffectReply{}, err
	}
	effect, err := e.effects.Begin(r, e.item.Current(), tx.Now)
	if err == nil && effect.State == wire.EffectOpen {
		err = cmp.Or(gates.Check(e.item), b.mayGrow(e))
	}
	if err != nil {
		return wire.EffectReply{}, err
	}
	return commitEffect(tx, e, effect)
}

// rebegin gives leave to act again only while the leave that it first gave stands unused.
func (b *backlog) rebegin(tx *txn.Tx, r *wire.BeginRequest, first *ledger.Entry) (wire.EffectReply, error) {
	e, err := b.attempted(tx, &r.AttemptRequest)
	if err != nil {
		return wire.EffectReply{}, err
	}
	if now := e.effects[r.Key]; now != nil && now.State == wire.EffectOpen &&
		now.BegunAt.Equal(ledger.As[wire.Effect](first).BegunAt) {
		return wire.EffectReply{Effect: *now}, nil
	}
	return b.begin(tx, r)
}

func (b *backlog) settle(tx *txn.Tx, r *wire.SettleRequest) (wire.EffectReply, error) {
	e, err := b.attempted(tx, &r.AttemptRequest)
	if err != nil {
		return wire.EffectReply{}, err
	}
	effect, err := e.effects.Settle(r.Settlement, tx.Now)
	if earlier := e.effects[r.Key]; err == nil && effect != earlier {
		err = etag.Check(r.IfMatch, earlier, etag.Effect, fmt.Sprintf("effect %q", r.Key))
	}
	if err != nil {
		return wire.EffectReply{}, err
	}
	return commitEffect(tx, e, effect)
}

func (b *backlog) resolve(tx *txn.Tx, r *wire.ResolveRequest) (wire.EffectReply, error) {
	e, err := b.find(r.Item)
	if err != nil {
		return wire.EffectReply{}, err
	}
	earlier := e.effects[r.Key]
	if err := etag.Check(r.IfMatch, earlier, etag.Effect, fmt.Sprintf("effect %q", r.Key)); err != nil {
		return wire.EffectReply{}, err
	}
	if earlier != nil && earlier.State == wire.EffectOpen {
		return wire.EffectReply{}, wire.Errorf(wire.CodeConflict,
			"agent %q may be doing effect %q now; wait for its attempt to end, or cancel the item",
			earlier.Agent, r.Key)
	}
	effect, err := e.effects.Settle(r.Settlement, tx.Now)
	if err != nil {
		return wire.EffectReply{}, err
	}
	if effect != earlier {
		effect.ResolvedBy = wire.CutText(cmp.Or(r.By, "operator"), 64)
	}
	return commitEffect(tx, e, effect)
}

func commitEffect(tx *txn.Tx, e *entry, effect *wire.Effect) (wire.EffectReply, error) {
	reply := wire.EffectReply{Effect: *effect}
	if e.effects[effect.Key] == effect {
		return reply, nil
	}
	return reply, tx.Commit(effectChange(effect))
}
