//go:build linux || darwin

package proc

import (
	"slices"
	"syscall"
)

// family is the command and everything it started.
type family struct {
	root   int      // The process that they descend from: this one.
	spared table    // Children of root that are nothing to do with the command.
	leader identity // The command. Its id is also its group's.

	// pinned is set while the leader is a child that we have not reaped, so that
	// its id can mean nothing else. Only the goroutine that reaps may signal.
	pinned bool
	// disbanded is set once the group's id may have passed to strangers.
	disbanded bool
}

func (f *family) members() table {
	all := snapshot()
	roots := all.children(f.root).where(func(e entry) bool { return !f.spared.has(e.identity) })
	if !adoptsOrphans {
		roots = append(roots, f.group(all)...)
	}
	return all.withDescendants(roots)
}

// group finds orphans by their group, on systems that give them to init.
func (f *family) group(all table) table {
	if f.disbanded || f.leader.PID == 0 {
		return nil
	}
	group := all.inGroup(f.leader.PID)
	usurped := slices.ContainsFunc(all, func(e entry) bool { return e.PID == f.leader.PID && e.identity != f.leader })
	if !f.pinned && (len(group) == 0 || usurped) {
		f.disbanded = true
		return nil
	}
	return group
}

// living returns the ids of the members that have not exited.
func (f *family) living() []int {
	var ids []int
	for _, member := range f.members() {
		if !member.zombie {
			ids = append(ids, member.PID)
		}
	}
	return ids
}

func (f *family) signalLeader(sig syscall.Signal) {
	if f.pinned {
		_ = syscall.Kill(f.leader.PID, sig)
	}
}

func (f *family) signalGroup(sig syscall.Signal) {
	if f.pinned {
		_ = syscall.Kill(-f.leader.PID, sig)
		return
	}
	f.members().inGroup(f.leader.PID).signal(sig)
}

// signalAll signals each member once. The group goes first: that is one atomic
// call, where finding the rest takes longer the more processes the machine has.
func (f *family) signalAll(signals ...syscall.Signal) {
	if !f.pinned {
		f.members().signal(signals...)
		return
	}
	var before table
	if !adoptsOrphans {
		before = f.members() // Those outside the group are lost once their parents die.
	}
	for _, sig := range signals {
		f.signalGroup(sig)
	}
	rest := append(f.members().where(func(e entry) bool { return !before.has(e.identity) }), before...)
	rest.where(func(e entry) bool { return e.group != f.leader.PID }).signal(signals...)
}
