package channels

import (
	"fmt"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

func channelChange(fact wire.FactType, state wire.ChannelState) ledger.Change {
	return ledger.Change{
		Type: fact, Key: state.Name.Key(), State: ledger.Of(&state), Removed: fact == wire.FactChannelForgotten,
	}
}

func memberChange(fact wire.FactType, m *wire.Member) ledger.Change {
	return ledger.Change{
		Type: fact, Key: m.Channel.MemberKey(m.Agent), State: ledger.Of(m), Removed: fact == wire.FactMemberLeft,
	}
}

func postKey(p *wire.PostHeader) wire.Key {
	return wire.KindPost.Key(fmt.Sprintf("%s/%d", p.Channel, p.Number))
}

func postChange(fact wire.FactType, p *wire.PostHeader) ledger.Change {
	return ledger.Change{Type: fact, Key: postKey(p), State: ledger.Of(p), Removed: fact == wire.FactPostForgotten}
}

// opening returns the changes that make a channel, which are none if it exists.
func (x *Channels) opening(c *channel) (changes []ledger.Change, _ error) {
	if c.state != nil {
		return changes, nil
	}
	if x.byName.Len() >= wire.MaxChannels && x.longestDeserted() == nil {
		return nil, wire.Errorf(wire.CodeFull,
			"the fleet has %d channels, which is the limit; one gives way once it has no members",
			x.byName.Len())
	}
	return append(changes, channelChange(wire.FactChannelUpdated, c.stored())), x.core.CheckUpgraded()
}
