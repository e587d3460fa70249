package inbox

import (
	"cmp"
	"fmt"

	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// operatorAlarm tells a person of a message for the operator, or that it is closed. It has none of the text.
func operatorAlarm(m *wire.Message) role.Alarm {
	return role.Alarm{
		Kind: wire.AlarmOperatorMessaged, Agent: cmp.Or(m.From, wire.MeshAgent), About: messageKey(m.ID),
		Detail: fmt.Sprintf("message %s is for the operator; read it with: muster inbox show %[1]s", m.ID.Short()),
		At:     m.SentAt, Cleared: m.State == wire.MessageClosed,
	}
}

// roomForOperator refuses a message that would overfill the operator's inbox, or its sender's share of that.
func (b *mailboxes) roomForOperator(m *wire.Message, size int) error {
	inbox := cmp.Or(b.boxes[""], &box{})
	var own tally
	for _, e := range inbox.line.Values() {
		if e.message.From == m.From {
			own.add(e, +1)
		}
	}
	const share = wire.MaxInboxBytes / wire.MaxInboxMessages * wire.MaxOperatorMessages
	switch {
	case !own.fits(size, wire.MaxOperatorMessages, share):
		return wire.Errorf(wire.CodeFull,
			"the sender has %d open messages of %s with the operator, which is its share; "+
				"withdraw some, or wait for answers: muster inbox ls --operator", own.count, units.Size(own.bytes))
	case !inbox.all.fits(size, wire.MaxInboxMessages, wire.MaxInboxBytes):
		return wire.Errorf(wire.CodeFull,
			"the operator's inbox is full, with %d open messages of %s; "+
				"send again once some are answered or closed: muster inbox ls --operator",
			inbox.all.count, units.Size(inbox.all.bytes))
	}
	return b.core.CheckUpgraded()
}
