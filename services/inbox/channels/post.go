package channels

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

func (x *Channels) post(tx *txn.Tx, draft *wire.PostDraft) (wire.PostReply, error) {
	// An apply that was answered a moment ago may have given the channel members.
	if err := tx.Confirm(); err != nil {
		return wire.PostReply{}, err
	}
	c := x.channel(draft.Channel)
	writer, err := c.admit(tx.Actor)
	if err != nil {
		return wire.PostReply{}, err
	}
	p := &wire.PostHeader{Channel: c.name, Number: c.last() + 1, At: tx.Now}
	changes, err := x.opening(c)
	if err != nil {
		return wire.PostReply{}, err
	}
	if writer != nil {
		p.From = writer.Agent
		changes = append(changes, memberChange(wire.FactMemberMoved, wrote(*writer, p.Number)))
	}
	missed := c.address(p, draft.Text)
	if len(p.Mentioned) > wire.MaxMentions {
		return wire.PostReply{}, wire.Errorf(wire.CodeTooLarge,
			"the text mentions %d members, and the limit is %d; write @all instead", len(p.Mentioned), wire.MaxMentions)
	}
	if writer != nil {
		if err := cmp.Or(x.link(p, tx.Actor), c.checkRate(p)); err != nil {
			return wire.PostReply{}, err
		}
	}
	written := postChange(wire.FactPostWritten, p)
	written.Private, _ = wire.Marshal(draft.Text) // Any string can be encoded.
	reply := wire.PostReply{Post: *p, Warning: cmp.Or(chainWarning(p), x.warning(c, p, missed))}
	return reply, tx.Commit(slices.Insert(changes, 0, written)...)
}

// admit returns the member that asks, or nil for the operator, and refuses any other agent.
func (c *channel) admit(asker *wire.Session) (m *wire.Member, err error) {
	if asker == nil {
		return m, nil
	}
	m = c.member(asker.Agent)
	if m == nil {
		err = wire.Deniedf("agent %q is not a member of channel %s; join it with: muster channel join %[2]s",
			asker.Agent, c.name)
	}
	return m, err
}

// address notes whom a text mentions, and returns its other names. Those are not stored, since they may be any text.
func (c *channel) address(p *wire.PostHeader, text string) (missed []wire.Agent) {
	const all = "all"
	members := map[wire.Agent]bool{}
	for piece, code := range splitCode(text) {
		for spellings := range names(piece) {
			i := slices.IndexFunc(spellings, func(a wire.Agent) bool { return a == all || c.member(a) != nil })
			switch name := spellings[max(i, 0)]; {
			case name == p.From && name != all, code && i < 0:
			case code, i < 0:
				missed = append(missed, name)
			case name == all:
				p.All = true
			default:
				members[name] = true
			}
		}
	}
	p.Mentioned = slices.Sorted(maps.Keys(members))
	return missed
}

// warning passes over a name that is no agent's, such as a decorator in some code.
func (x *Channels) warning(c *channel, p *wire.PostHeader, missed []wire.Agent) (warning string) {
	if c.members.Len() == 0 || c.members.Len() == 1 && p.From != "" {
		return fmt.Sprintf("channel %s has no member to give it to, so check the name; see: muster channel ls", c.name)
	}
	x.core.Read(func(state *ledger.State) {
		identity := func(name wire.Agent) *wire.Identity {
			return ledger.As[wire.Identity](state.Get(wire.KindAgent.Key(string(name))))
		}
		for _, name := range p.Mentioned {
			if known := identity(name); known != nil && known.Frozen != nil {
				warning = fmt.Sprintf("agent %q is frozen, so it is not woken until: muster unfreeze %[1]s", name)
				return
			}
		}
		for _, name := range missed {
			switch member := c.member(name) != nil; {
			case member && !p.Mentions(name):
				warning = fmt.Sprintf("@%s is written as code, which is no mention, so it is not woken", name)
				return
			case !member && identity(name) != nil:
				warning = fmt.Sprintf("agent %q is not a member of channel %s, so it is not told", name, c.name)
				return
			}
		}
	})
	return warning
}
