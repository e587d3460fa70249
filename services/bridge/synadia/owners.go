package synadia

import (
	"slices"
	"strings"
	"unicode"

	"github.com/muster/muster/pkg/wire"
)

// Owners selects instances by the fourth token of their subjects. With none, it selects all.
type Owners []string

// Check refuses an owner that is not one token of a subject.
func (o Owners) Check() error {
	for _, owner := range o {
		if owner == "" || strings.ContainsAny(owner, ".*>") || strings.ContainsFunc(owner, unicode.IsSpace) {
			return wire.Errorf(wire.CodeInvalid,
				"%q cannot be an owner; give it as in agents.hb.AGENT.OWNER.NAME, with no dot, wildcard or space",
				owner)
		}
	}
	return nil
}

// heartbeats returns the subjects to listen on, so that credentials need allow no other owner's.
func (o Owners) heartbeats() []string {
	if len(o) == 0 {
		return []string{"agents.hb.*.*.*"}
	}
	var subjects []string
	for _, owner := range slices.Compact(slices.Sorted(slices.Values(o))) {
		subjects = append(subjects, "agents.hb.*."+owner+".*")
	}
	return subjects
}

// selects reports whether a subject of the form agents.VERB.AGENT.OWNER.NAME is one of theirs.
func (o Owners) selects(subject string) bool {
	tokens := strings.Split(subject, ".")
	return len(o) == 0 || len(tokens) > 3 && slices.Contains(o, tokens[3])
}
