// Package etag sums up what an operator has seen of a thing, so that an order can
// be refused if that has changed. It serves the mesh alone, and its API may change.
//
// A tag follows from the state, so every copy of a service gives the same one. It leaves
// out what moves all the time and changes no decision, such as spending, or no order could catch up.
package etag

import (
	"crypto/sha256"
	"encoding/hex"
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// of takes text, numbers and booleans, and structs of them.
func of(parts ...any) wire.ETag {
	digest := sha256.New()
	for _, part := range parts {
		_, _ = fmt.Fprintf(digest, "%#v,", part) // A hash takes everything.
	}
	return wire.ETag(hex.EncodeToString(digest.Sum(nil)[:6]))
}

// Item changes with an item's state, its obstacle and its revision, and with each attempt, gate, edit and pause.
func Item(item *wire.Item) wire.ETag {
	var attempt wire.Attempt
	if n := len(item.Attempts); n > 0 {
		attempt = item.Attempts[n-1]
	}
	var gate wire.Gate
	if n := len(item.Gates); n > 0 {
		gate = item.Gates[n-1]
	}
	tag := of(item.ID, item.State, item.WaitingFor, item.Revision, item.FinishedAt.UnixMicro(),
		attempt.Fence, gate.State, gate.AskedAt.UnixMicro())
	if item.Edits > 0 || item.Paused || item.BlockedBy != "" { // Otherwise an older copy gives the same.
		tag = of(tag, item.Edits, item.Paused, item.PausedBy, item.BlockedBy)
	}
	return tag
}

// Effect changes each time that an effect is begun or settled.
func Effect(e *wire.Effect) wire.ETag {
	return of(e.Item, e.Key, e.State, e.Fence, e.BegunAt.UnixMicro())
}

// Budget changes with a budget's units, the length of its window, and whether it is hard.
func Budget(b *wire.Budget) wire.ETag {
	if b.Hard {
		return of(b.Agent, b.Units, b.Window, b.Hard)
	}
	return of(b.Agent, b.Units, b.Window)
}

// Claim is another for each taking of a claim.
func Claim(c *wire.Claim) wire.ETag { return of(c.Resource, c.Agent, c.At.UnixMicro()) }

// Freeze is another for each freezing of an agent.
func Freeze(f *wire.Freeze) wire.ETag { return of(f.Agent, f.At.UnixMicro()) }

// Mute is another for each muting of a scope.
func Mute(m *wire.Mute) wire.ETag { return of(m.Key(), m.At.UnixMicro(), m.Until.UnixMicro()) }

// Settings changes with the value of any setting.
func Settings(s *wire.Settings) wire.ETag { return of(*s) }

// Check refuses an order that names a tag, unless the thing that it is about has that one.
// The thing is nil if there is none, and what is its name for people.
func Check[T any](seen wire.ETag, thing *T, tag func(*T) wire.ETag, what string) error {
	if seen == "" || thing != nil && tag(thing) == seen {
		return nil
	}
	return Changed(what)
}

// Changed is the refusal of an order about something that is no longer as it was seen.
func Changed(what string) error {
	return wire.Errorf(wire.CodeConflict,
		"%s has changed since you saw it, so nothing was done; look at it again", what)
}
