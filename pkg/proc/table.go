//go:build linux || darwin

package proc

import (
	"slices"
	"syscall"
)

// identity names one process for good, where its id alone would be reused.
type identity struct {
	PID int
	// Started is comparable only with other start times from the same boot.
	Started int64
}

// current reports whether the id still belongs to that process.
func (id identity) current() bool {
	found, err := lookup(id.PID)
	return err == nil && found.identity == id
}

// entry is one row of the system's process table.
type entry struct {
	identity
	parent, group, session int
	zombie, stopped        bool
}

// table is the process table. It is not read at one instant, so it can miss a
// process that was just forked; whoever needs them all must read it again.
type table []entry

func (t table) where(keep func(entry) bool) table {
	return slices.DeleteFunc(slices.Clone(t), func(e entry) bool { return !keep(e) })
}

func (t table) children(pid int) table {
	return t.where(func(e entry) bool { return e.parent == pid })
}

func (t table) inGroup(group int) table {
	return t.where(func(e entry) bool { return e.group == group && !e.zombie })
}

func (t table) has(id identity) bool {
	return slices.ContainsFunc(t, func(e entry) bool { return e.identity == id })
}

// withDescendants returns the roots and all that descend from them.
func (t table) withDescendants(roots table) table {
	children := make(map[int]table)
	for _, e := range t {
		children[e.parent] = append(children[e.parent], e)
	}
	var found table
	seen := make(map[int]bool)
	for queue := slices.Clone(roots); len(queue) > 0; queue = queue[1:] {
		if e := queue[0]; !seen[e.PID] {
			seen[e.PID] = true
			found = append(found, e)
			queue = append(queue, children[e.PID]...)
		}
	}
	return found
}

// orphaned reports whether no shell is in a position to resume the group: none
// of its members has a parent in another group of the same session.
func (t table) orphaned(group int) bool {
	for _, member := range t.inGroup(group) {
		if slices.ContainsFunc(t, func(e entry) bool {
			return e.PID == member.parent && e.group != group && e.session == member.session
		}) {
			return false
		}
	}
	return true
}

func (t table) signal(signals ...syscall.Signal) {
	for _, e := range t {
		for _, sig := range signals {
			e.signal(sig)
		}
	}
}
