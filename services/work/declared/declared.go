// Package declared says how an entry differs from its declaration. It serves the mesh alone, and its API may change.
package declared

import (
	"maps"
	"slices"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/muster/muster/pkg/wire"
)

// maxValueBytes is how much of a value a difference shows.
const maxValueBytes = 100

// Entry is all that a declaration decides about one: a spec of its kind, and its owner.
type Entry[Spec any] struct {
	Spec  Spec
	Owner wire.Owner
}

// Of returns an entry.
func Of[Spec any](spec Spec, owner wire.Owner) *Entry[Spec] { return &Entry[Spec]{spec, owner} }

// Compare returns the fields in which two differ, in the order of their names. Those of an item stand for themselves.
func Compare[Spec any](from, to Entry[Spec]) (changes []wire.FieldChange) {
	before, after := from.fields(), to.fields()
	all := maps.Clone(before)
	maps.Copy(all, after)
	for _, name := range slices.Sorted(maps.Keys(all)) {
		if was, is := string(before[name]), string(after[name]); was != is {
			changes = append(changes, wire.FieldChange{
				Field: name, From: wire.CutText(was, maxValueBytes), To: wire.CutText(is, maxValueBytes),
			})
		}
	}
	return changes
}

func (e Entry[Spec]) fields() (fields map[string]jsontext.Value) {
	encoded, _ := wire.Marshal(&e.Spec) // It was decoded from JSON.
	_ = wire.Unmarshal(encoded, &fields)
	if item, nested := fields["item"]; nested {
		delete(fields, "item")
		_ = wire.Unmarshal(item, &fields) // That adds to the map.
	}
	if e.Owner != "" {
		fields["owner"], _ = wire.Marshal(&e.Owner)
	}
	return fields
}
