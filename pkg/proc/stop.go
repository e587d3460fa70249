//go:build linux || darwin

package proc

import (
	"fmt"
	"path/filepath"
	"syscall"
)

// stop begins the one stop that a command gets. The first cause stands, and none
// counts once the command has exited by itself.
func (g *guard) stop(cause Cause) {
	if g.stopping {
		return
	}
	if g.family.pinned {
		g.exit.Cause = cause
	} else if !g.wasInterrupted() {
		g.exit.Leftovers = g.leftovers()
	}
	g.stopping, g.killAt = true, now().add(g.stopTimeout)
	g.family.signalAll(syscall.SIGTERM, syscall.SIGCONT) // A suspended process cannot act on TERM.
}

// leftovers names the processes that outlive the leader, without their arguments, which may be secret.
func (g *guard) leftovers() (found []string) {
	for _, pid := range g.family.living() {
		if args := arguments(pid); len(args) > 0 && args[0] != watcherName {
			found = append(found, fmt.Sprintf("%s (%d)", filepath.Base(args[0]), pid))
		}
	}
	return found
}

// enforce sends whatever has come due.
func (g *guard) enforce() {
	if g.deadline.Term.passed() {
		g.stop(Overdue)
		g.killAt, g.deadline = earlier(g.killAt, g.deadline.Kill), limit{}
	}
	if !g.family.pinned && (g.graceEnds.passed() || g.wasInterrupted()) {
		g.stop(Finished)
	}
	// The watcher stays while leftovers have their grace, since they still have the terminal.
	if !g.family.pinned && g.job.watched() != nil && (g.stopping || len(g.leftovers()) == 0) {
		g.job.dismissWatcher()
	}
	if g.killAt.passed() {
		// Again on every pass, since a process can fork between being found and being killed.
		g.family.signalAll(syscall.SIGKILL)
		g.giveUpAt = earlier(g.giveUpAt, now().add(killPatience))
	}
}

// nextCheck is when enforce must run again even if nothing happens.
func (g *guard) nextCheck() instant {
	poll := now().add(pollInterval)
	switch {
	case g.killAt.passed():
		return poll
	case !g.family.pinned:
		return earlier(poll, earlier(g.deadline.Term, g.killAt))
	}
	return earlier(g.deadline.Term, g.killAt)
}

// over reports whether there is nothing more to wait for.
func (g *guard) over() bool {
	switch {
	case g.giveUpAt.passed():
		return true
	case !g.childless || g.job.watched() != nil:
		return false
	case !adoptsOrphans && len(g.family.living()) > 0:
		return false
	}
	unexplained := g.exit.Cause == Finished && !g.wasInterrupted() && asksToStop(syscall.Signal(g.exit.Code-signalBase))
	return !unexplained || g.exitedAt.add(fatalStraggle).passed()
}
