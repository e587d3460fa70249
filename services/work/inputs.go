package work

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/items"
)

// inputs returns an item's prerequisites and then its children, as many as fit, and how many do not.
func (b *backlog) inputs(e *entry) (inputs []wire.Input, omitted int) {
	var sources []*wire.Item
	for _, id := range items.Prerequisites(e.item) {
		if other := b.entries[id]; other != nil && other.item != nil {
			sources = append(sources, other.item)
		} else {
			omitted++ // It aged out while this one was finished.
		}
	}
	for child := range e.children() {
		sources = append(sources, child.item)
	}
	if len(sources) == 0 {
		return nil, omitted
	}
	most := min(wire.MaxInputsBytes, b.core.PageBytes()/2)
	inputs, room := make([]wire.Input, len(sources)), most
	for _, brokenFirst := range []bool{true, false} {
		for i, item := range sources {
			if items.Broken(item) == brokenFirst {
				inputs[i], room = fitInput(item, room, most/4)
			}
		}
	}
	inputs = slices.DeleteFunc(inputs, func(input wire.Input) bool { return input.ID == "" })
	return inputs, omitted + len(sources) - len(inputs)
}

// fitInput returns a zero input if there is no room. A result must leave some spare, for others without theirs.
func fitInput(item *wire.Item, room, spare int) (_ wire.Input, left int) {
	const framing = 170
	if room < framing {
		return wire.Input{}, room
	}
	left = room - framing - wire.TextSize(item.Key) - wire.TextSize(item.Title) - wire.TextSize(item.Revision)
	if left < 0 {
		return wire.Input{}, room
	}
	input := wire.Input{
		ID: item.ID, Key: item.Key, Title: item.Title, State: item.State, Revision: item.Revision,
		Skipped: item.Skipped, ResultOmitted: item.Result != "",
	}
	if size := wire.TextSize(item.Result); left-size >= spare {
		input.Result, input.ResultOmitted, left = item.Result, false, left-size
	}
	return input, left
}
