package fleetfile

import "github.com/muster/muster/pkg/wire"

var channelTable = table[wire.ChannelSpec]{keys: []key[wire.ChannelSpec]{
	newKey("members", oneOrMore(name(wire.ParseAgent)), func(c *wire.ChannelSpec) *[]wire.Agent { return &c.Members },
		"The agents that are its members. Others may join it too."),
}}

func (r *reader) readChannel(name wire.Channel, table *value) {
	channel := &wire.ChannelSpec{Name: name}
	if channelTable.read(r, table, channel) && r.check(table, channel.Check()) {
		r.declare(table, wire.Declared{Channel: channel})
	}
}
