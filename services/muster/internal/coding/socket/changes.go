package socket

import (
	"context"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// maxChanges bounds the changes that a session remembers, and those of others that it has been told of.
const maxChanges = 10_000

// Change is an agent's edit of one worktree's copy of a file.
type Change struct {
	File wire.Resource `json:"file"`
	// Path is that copy's.
	Path  string        `json:"path"`
	Copy  wire.Resource `json:"copy"`
	Agent wire.Agent    `json:"agent,omitzero"`
}

// changes are a session's. The worktrees of a clone are on one machine, so its sockets tell each other of them, and
// the mesh keeps nothing. The server's lock guards it.
type changes struct {
	own map[wire.Resource][]Change
	// known has the others' that overlap, and untold those that its model has yet to hear of.
	known  map[Change]bool
	untold []Change
}

// add reports whether the change is new.
func (c *changes) add(change Change) bool {
	if len(c.own) >= maxChanges || slices.Contains(c.own[change.File], change) {
		return false
	}
	if c.own == nil {
		c.own, c.known = map[wire.Resource][]Change{}, map[Change]bool{}
	}
	c.own[change.File] = append(c.own[change.File], change)
	return true
}

// compare returns the session's changes to other copies of the same files, and notes theirs.
func (c *changes) compare(theirs []Change) (overlaps []Change) {
	for _, other := range theirs {
		for _, own := range c.own[other.File] {
			if own.Copy == other.Copy {
				continue
			}
			overlaps = append(overlaps, own)
			if c.learn(other) {
				c.untold = append(c.untold, other)
			}
		}
	}
	return overlaps
}

// learn reports whether another's change is new.
func (c *changes) learn(other Change) bool {
	if c.known[other] || len(c.known) >= maxChanges {
		return false
	}
	c.known[other] = true
	return true
}

// announce records changes, and returns the others' to the same files that the model has not been told of.
func (s *Server) announce(ctx context.Context, changed []Change) (overlaps []Change) {
	if len(changed) == 0 {
		return nil
	}
	var fresh []Change
	s.change(func() {
		for _, change := range changed {
			change.Agent = s.name
			if s.changes.add(change) {
				fresh = append(fresh, change)
			}
		}
	})
	if len(fresh) == 0 {
		return nil
	}
	for _, reply := range s.tellOthers(ctx, Aside{Changed: fresh}) {
		s.change(func() {
			overlaps = append(overlaps, slices.DeleteFunc(reply.Overlaps, func(c Change) bool {
				return !s.changes.learn(c)
			})...)
		})
	}
	return overlaps
}

func (s *Server) takeOverlaps() (untold []Change) {
	s.change(func() { untold, s.changes.untold = s.changes.untold, nil })
	return untold
}
