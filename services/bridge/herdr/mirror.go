package herdr

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/bridge"
)

const (
	maxText = 256
	// detectTime is how long an action waits for Herdr to list an agent in each of its panes.
	detectTime = 10 * time.Second
)

type terminal struct {
	agent
	// parent is kept once found, since pane ids change and are used again.
	parent terminalID
	seatID bridge.SeatID
	shown  bridge.Appearance
}

type waiting struct {
	action
	since time.Time
}

// mirror tells the roster what agent.list says.
type mirror struct {
	roster    *bridge.Roster
	socket    string
	terminals map[terminalID]*terminal
	panes     panes
	actions   []waiting
}

// seatID names an agent as Herdr does, or failing that after its program and terminal.
func (a agent) seatID() bridge.SeatID {
	name := Kind.Agent(a.Name)
	if a.Name == "" {
		name = Kind.Agent(cmp.Or(a.Program, "agent"), string(a.Terminal))
	}
	return bridge.SeatID{Agent: name, Seat: wire.Seat(a.Terminal)}
}

func (m *mirror) update(agents []agent, now time.Time) {
	m.panes.update(agents, now)
	before := m.terminals
	m.terminals = make(map[terminalID]*terminal, len(agents))
	var children []*terminal
	for _, a := range agents {
		t := cmp.Or(before[a.Terminal], &terminal{})
		if a.Parent != "" && a.Parent != t.Parent { // Only then: an agent that starts later in that pane is no parent.
			children = append(children, t)
		}
		if seatID := a.seatID(); seatID != t.seatID {
			m.roster.SignOut(t.seatID, "it is now "+string(seatID.Agent))
			t.seatID, t.shown = seatID, bridge.Appearance{}
		}
		t.agent, m.terminals[a.Terminal] = a, t
	}
	for id, t := range before {
		if m.terminals[id] == nil {
			m.roster.SignOut(t.seatID, "Herdr no longer lists it")
		}
	}
	for _, child := range children {
		m.descend(child, m.panes.at(child.Parent, now))
	}
	m.actions = slices.DeleteFunc(m.actions, func(d waiting) bool {
		from, to := m.ends(d.action)
		if from == nil || to == nil {
			return now.Sub(d.since) > detectTime
		}
		if d.spawn {
			m.descend(to, from.Terminal)
		}
		return d.spawn
	})
	m.show("")
}

func (m *mirror) ends(d action) (from, to *terminal) {
	return m.terminals[m.panes.at(d.from, d.at())], m.terminals[m.panes.at(d.to, d.at())]
}

// descend gives a child its parent, unless it has one or would be its own ancestor.
func (m *mirror) descend(child *terminal, parent terminalID) {
	for up, steps := m.terminals[parent], 0; up != nil; up, steps = m.terminals[up.parent], steps+1 {
		if up == child || steps > len(m.terminals) {
			return
		}
	}
	child.parent = cmp.Or(child.parent, parent)
}

// show passes on what has changed, with a caveat in each note if there is one.
func (m *mirror) show(caveat string) {
	done := map[*terminal]bool{}
	var visit func(*terminal)
	visit = func(t *terminal) {
		if done[t] {
			return
		}
		done[t] = true
		appearance := bridge.Appearance{
			Title:  cmp.Or(t.Title, t.WindowTitle, t.Name, t.Program),
			Status: wire.Status(t.Status), Note: "pane " + string(t.Pane),
			Labels: map[string]string{
				"herdr.name": t.Name, "herdr.agent": t.Program, "herdr.socket": m.socket, "cwd": t.Dir,
			},
		}
		if appearance.Status.Check() != nil {
			appearance.Status, appearance.Note = wire.StatusIdle, appearance.Note+"; status unknown"
		}
		appearance.Note += caveat
		if parent := m.terminals[t.parent]; parent != nil {
			visit(parent) // First, so that the child waits for its session.
			appearance.Parent = parent.seatID
		}
		if appearance.Status != t.shown.Status || appearance.Note != t.shown.Note ||
			appearance.Parent != t.shown.Parent {
			t.shown = appearance
			m.roster.Show(t.seatID, appearance)
		}
	}
	for _, t := range m.terminals {
		visit(t)
	}
}

// prompt adds the edges that can be added, until the mesh fails to answer.
func (m *mirror) prompt(ctx context.Context) {
	var err error
	m.actions = slices.DeleteFunc(m.actions, func(d waiting) (done bool) {
		if time.Since(d.at()) > maxAge {
			return true
		}
		if from, to := m.ends(d.action); err == nil && !d.spawn && from != nil && to != nil {
			done, err = m.roster.Prompt(ctx, from.seatID, to.seatID, d.id())
		}
		return done
	})
}

func (m *mirror) clear(note string) {
	for _, t := range m.terminals {
		m.roster.SignOut(t.seatID, note)
	}
	clear(m.terminals)
}
