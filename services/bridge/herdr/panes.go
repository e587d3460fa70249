package herdr

import (
	"slices"
	"time"
)

// tenure is a time for which a pane id meant one terminal.
type tenure struct {
	terminal terminalID
	// seen is the last listing that showed it, and gone the first that did not.
	seen, gone time.Time
}

// panes remembers what pane ids have meant, oldest first, since an event may arrive after a move.
type panes map[paneID][]tenure

func (p panes) update(agents []agent, now time.Time) {
	for _, a := range agents {
		if all, n := p[a.Pane], len(p[a.Pane]); n > 0 && all[n-1].terminal == a.Terminal && all[n-1].gone.IsZero() {
			all[n-1].seen = now
		} else {
			p[a.Pane] = append(all, tenure{terminal: a.Terminal, seen: now})
		}
	}
	for id, all := range p {
		for i := range all {
			if all[i].gone.IsZero() && all[i].seen.Before(now) {
				all[i].gone = now
			}
		}
		p[id] = slices.DeleteFunc(all, func(t tenure) bool { return !t.gone.IsZero() && now.Sub(t.gone) > maxAge })
		if len(p[id]) == 0 {
			delete(p, id)
		}
	}
}

// at returns the terminal that a pane id meant at a time, or "" if that is unknown or in doubt.
func (p panes) at(id paneID, when time.Time) terminalID {
	all := p[id]
	for i, t := range all {
		if !t.gone.IsZero() && !when.Before(t.gone) {
			continue
		}
		if i+1 < len(all) && when.After(t.seen) && all[i+1].terminal != t.terminal {
			return "" // It changed hands between the same two listings.
		}
		return t.terminal
	}
	return ""
}
