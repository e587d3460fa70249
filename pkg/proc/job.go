//go:build linux || darwin

package proc

import (
	"syscall"
	"time"

	"golang.org/x/term"
)

// job makes the caller's group and the command's behave as one job of the shell.
// It lives in the guard. Without a terminal it is nil, and its methods do nothing.
type job struct {
	tty     *terminal
	family  *family
	caller  entry
	watcher *watcher

	eager     bool        // The command gets the terminal without asking.
	lent      bool        // We gave it the terminal and have not taken it back.
	modes     *term.State // The terminal's settings before the first loan.
	pausing   bool        // The caller was told to suspend, and waits for the command to.
	suspended bool        // We have stopped the caller.
	hungUp    bool
	dismissed bool
	echoes    map[syscall.Signal]bool // Signals of our own that the watcher will report.
}

func newJob(caller identity, f *family) *job {
	found, err := lookup(caller.PID)
	if err != nil || found.identity != caller {
		return nil
	}
	tty := openTerminal()
	if tty == nil {
		return nil
	}
	// In a pipeline the terminal stays with the job, where a pager may be using it.
	return &job{
		tty: tty, family: f, caller: found, watcher: startWatcher(),
		eager: interactive(), echoes: make(map[syscall.Signal]bool),
	}
}

// lendAtStart returns the terminal if the command should start in its foreground.
func (j *job) lendAtStart() *terminal {
	if j == nil || !j.eager || !j.inForeground() {
		return nil
	}
	j.lent, j.modes = true, j.tty.modes()
	return j.tty
}

// started returns before the command's deadline, which is 0 if it has none.
func (j *job) started(deadline instant) {
	if j == nil || j.watcher == nil {
		return
	}
	patience := time.Second
	if deadline != 0 {
		patience = min(patience, time.Duration(deadline-now()))
	}
	j.watcher.join(j.family.leader.PID, patience)
}

// finish gives the terminal back. A command that was cut short had no chance to
// restore its settings; any other may have meant to change them.
func (j *job) finish(cutShort bool) {
	if j != nil && j.takeBack() && cutShort {
		j.tty.setModes(j.modes)
	}
}

func (j *job) inForeground() bool { return j.tty.foreground() == j.caller.group }

// holdsTerminal reports whether the loan stands. It does not if the shell has
// taken the terminal, as it does when the caller is paused or killed.
func (j *job) holdsTerminal() bool {
	if j == nil || !j.lent {
		return false
	}
	// The command may have passed it on to a group of its own, which may have died.
	group := j.tty.foreground()
	return group == j.family.leader.PID || len(snapshot().inGroup(group)) == 0 ||
		len(j.family.members().inGroup(group)) > 0
}

func (j *job) lend() {
	if j.modes == nil {
		j.modes = j.tty.modes()
	}
	j.lent = true
	j.tty.setForeground(j.family.leader.PID)
}

func (j *job) takeBack() bool {
	held := j.holdsTerminal()
	if held {
		j.tty.setForeground(j.caller.group)
	}
	j.lent = false
	return held
}

// peers are the rest of the job: a pipeline, or the script that ran the caller.
func (j *job) peers() table {
	all := snapshot()
	if !all.has(j.caller.identity) {
		return nil // The group's id may be a stranger's by now.
	}
	return all.inGroup(j.caller.group).where(func(e entry) bool { return e.PID != j.caller.PID })
}

// watched yields the signals sent to the command's group. It is nil without a watcher.
func (j *job) watched() <-chan syscall.Signal {
	if j == nil || j.watcher == nil {
		return nil
	}
	return j.watcher.signals
}

func (j *job) dismissWatcher() {
	if j != nil && j.watcher != nil && !j.dismissed {
		j.dismissed = true
		j.watcher.dismiss()
	}
}

func (j *job) expectEcho(sig syscall.Signal) {
	if j != nil {
		j.echoes[sig] = true
	}
}

// heard takes the result of a receive from watched, and reports whether the
// terminal asked the command to stop.
func (j *job) heard(sig syscall.Signal, open bool) bool {
	switch {
	case !open:
		j.watcher = nil
	case j.echoes[sig]:
		delete(j.echoes, sig)
	case sig == syscall.SIGTTIN || sig == syscall.SIGTTOU:
		j.commandWantsTerminal(sig) // The leader may carry on while a child of its is stopped.
	case j.lent && (sig == syscall.SIGINT || sig == syscall.SIGQUIT):
		j.peers().signal(sig) // The key was meant for the whole job.
		return true
	case j.lent && sig == syscall.SIGHUP:
		return true
	}
	return false
}
