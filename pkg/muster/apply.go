package muster

import (
	"context"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// Apply makes the fleet's queues, schedules, expectations, budgets and channels match a declaration, all or none, and
// returns how they differed. If one entry is at fault, the refusal's Index says which.
func (c *Client) Apply(ctx context.Context, by wire.Order, declaration wire.Declaration) (wire.ApplyReply, error) {
	parts, err := divideEntries(declaration.Entries)
	if err != nil {
		return wire.ApplyReply{}, err
	}
	return sendParts(len(parts), by.Mutation, func(mutation wire.Mutation, part wire.Upload) (wire.ApplyReply, error) {
		by.Mutation, declaration.Entries = mutation, parts[part.Part]
		return call[wire.ApplyReply](ctx, c, route{endpoint: wire.FleetApply},
			&wire.ApplyRequest{Order: by, Declaration: declaration, Upload: part})
	})
}

// divideEntries checks every entry before any is sent. It always returns at least one part.
func divideEntries(entries []wire.Declared) ([][]wire.Declared, error) {
	if len(entries) > wire.MaxDeclared {
		return nil, wire.Errorf(ErrTooLarge, "there are %d entries, and one owner may declare %d", len(entries),
			wire.MaxDeclared)
	}
	divided := newPartition[wire.Declared]()
	for i, entry := range entries {
		err := entry.Check()
		if err == nil {
			err = divided.add(entry)
		}
		if err != nil {
			return nil, wire.AtIndex(i, err)
		}
	}
	if divided.total > wire.MaxImportBytes {
		return nil, wire.Errorf(ErrTooLarge, "the entries take %s, and one owner may declare %s",
			units.Size(divided.total),
			units.Size(wire.MaxImportBytes))
	}
	return divided.parts, nil
}
