package rules

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// maxAncestors bounds a session's lineage. Beyond it, ended ancestors are forgotten.
const maxAncestors = 64

// known returns a live or recently ended session, or nil.
func (s *State) known(id wire.SessionID) *wire.Session {
	if live := s.sessions[id]; live != nil {
		return live.Session
	}
	return s.ended.Get(id)
}

func ancestor(s *wire.Session) wire.Ancestor {
	return wire.Ancestor{Session: s.ID, Agent: s.Agent, Seat: s.Seat}
}

// SelfAndAncestors returns a live session and its ancestors, or nothing.
func (s *State) SelfAndAncestors(id wire.SessionID) (ids []wire.SessionID) {
	if live := s.sessions[id]; live != nil {
		ids = append(ids, id)
		for _, up := range live.Ancestors {
			ids = append(ids, up.Session)
		}
	}
	return ids
}

// lineage returns the ancestors of a new child of parent, unless one of them forbids it.
func (d *Decision) lineage(parent wire.SessionID) ([]wire.Ancestor, error) {
	if parent == "" {
		return nil, nil
	}
	ancestors := []wire.Ancestor{{Session: parent}}
	if p := d.known(parent); p != nil {
		ancestors = append(slices.Clone(p.Ancestors), ancestor(p))
	}
	if _, err := d.forbidden(ancestors); err != nil {
		return nil, err
	}
	if len(ancestors) <= maxAncestors {
		return ancestors, nil
	}
	// An ancestor whose agent comes again is the least missed: a freeze still finds the child.
	forget := -1
	for i, a := range slices.Backward(ancestors[:maxAncestors]) {
		if d.sessions[a.Session] == nil && (forget < 0 ||
			slices.ContainsFunc(ancestors[i+1:], func(b wire.Ancestor) bool { return b.Agent == a.Agent })) {
			forget = i
		}
	}
	if forget < 0 {
		return nil, wire.Errorf(wire.CodeTooLarge, "the session would have more than %d live ancestors", maxAncestors)
	}
	return slices.Delete(ancestors, forget, forget+1), nil
}

// forbidden returns the order under which nothing may descend from these ancestors, if there is one.
func (s *State) forbidden(ancestors []wire.Ancestor) (wire.Order, error) {
	for _, up := range ancestors {
		if b := s.bars[up.Session]; b != nil {
			return wire.Order{By: b.By, Note: b.Note},
				wire.Errorf(wire.CodeFrozen, "ancestor %s was killed with its tree%s, and can have no new descendants",
					up.Session, aside(b.Note))
		}
		if a := s.agents[up.Agent]; a != nil && a.Frozen != nil && a.Frozen.Tree {
			return wire.Order{By: a.Frozen.By, Note: a.Frozen.Note}, frozen(a.Frozen, "an ancestor's ")
		}
	}
	return wire.Order{}, nil
}

// descendants returns the live sessions with an ancestor that matches.
func (s *State) descendants(matches func(wire.Ancestor) bool) []*session {
	var found []*session
	for _, live := range s.sessions {
		if slices.ContainsFunc(live.Ancestors, matches) {
			found = append(found, live)
		}
	}
	return found
}

// bar returns the changes that forbid descent from root and from its predecessors at its seat.
func (d *Decision) bar(root *wire.Session, order wire.Order) []ledger.Change {
	barred := []wire.Ancestor{ancestor(root)}
	if root.Seat != "" && root.Live() {
		d.descendants(func(up wire.Ancestor) bool {
			if up.Agent == root.Agent && up.Seat == root.Seat && !slices.Contains(barred, up) {
				barred = append(barred, up)
			}
			return false
		})
	}
	var changes []ledger.Change
	for _, up := range barred {
		change := barChange(factTreeBarred, &bar{Ancestor: up, At: d.Now, By: order.By, Note: order.Note})
		change.Agent, change.AgentID, change.By = root.Agent, root.AgentID, order.By
		changes = append(changes, change)
	}
	return changes
}

// bar stands for a session that was killed with its tree: nothing may descend from it.
type bar struct {
	wire.Ancestor
	At   time.Time `json:"at"`
	By   string    `json:"by,omitzero"`
	Note string    `json:"note,omitzero"`
}

var kindBar = ledger.Private[bar]("bar")

const (
	factTreeBarred   wire.FactType = "tree.barred"
	factTreeUnbarred wire.FactType = "tree.unbarred"
)

func barChange(fact wire.FactType, b *bar) ledger.Change {
	return ledger.Change{
		Type: fact, Key: kindBar.Key(string(b.Session)), State: ledger.Of(b), Removed: fact == factTreeUnbarred,
	}
}

func frozen(freeze *wire.Freeze, whose string) error {
	return wire.Errorf(wire.CodeFrozen, "%sagent %q is frozen%s; lift it with: muster unfreeze %s", whose,
		freeze.Agent, aside(freeze.Note), freeze.Agent)
}

func aside(note string) string {
	if note == "" {
		return ""
	}
	return fmt.Sprintf(" (%q)", note)
}
