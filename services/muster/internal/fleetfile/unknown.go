package fleetfile

import (
	"slices"
	"strings"

	names "github.com/muster/muster/services/muster/internal/text" // This package has a form called text.
)

// refuseUnknown refuses each of a table's keys that is not known, and returns the known ones that were probably meant.
func (r *reader) refuseUnknown(table *value, known []string) map[string]bool {
	meant := map[string]bool{}
	for _, member := range table.members {
		if r.full() || slices.Contains(known, member.name) {
			continue
		}
		if near := names.Nearest(member.name, known); near != "" {
			meant[near] = true
			r.refuse(member, "unknown key; did you mean %s?", near)
		} else {
			r.refuse(member, "unknown key; the keys here are %s", strings.Join(known, ", "))
		}
	}
	return meant
}
