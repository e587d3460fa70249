//go:build linux || darwin

package proc

import "syscall"

// callerGot acts on a job-control signal that the caller caught.
func (j *job) callerGot(sig syscall.Signal) {
	if j == nil {
		return
	}
	switch sig {
	case syscall.SIGWINCH:
		j.family.signalGroup(sig)
	case syscall.SIGCONT:
		j.resume()
	case syscall.SIGTSTP:
		j.pause()
	default:
		// A peer wants the terminal. If the job has it at all, the peer may.
		if j.takeBack() || j.inForeground() {
			j.peers().signal(syscall.SIGCONT)
		} else {
			j.pause()
		}
	}
}

// pause asks the command to stop. The caller follows only if it does, so that a
// running command always has a running caller.
func (j *job) pause() {
	j.pausing = true
	j.family.signalGroup(syscall.SIGTSTP)
}

// commandStopped acts on the leader having been stopped by sig.
func (j *job) commandStopped(sig syscall.Signal) {
	switch {
	case j == nil || j.suspended:
	case sig == syscall.SIGTTIN || sig == syscall.SIGTTOU:
		j.commandWantsTerminal(sig)
	case !j.pausing && !j.holdsTerminal():
		// Someone paused the command alone, and it is theirs to continue.
	case snapshot().orphaned(j.caller.group):
		// No shell could resume the job, so Ctrl-Z does nothing, as for any program.
		j.pausing = false
		j.family.signalGroup(syscall.SIGCONT)
	default:
		j.suspend(syscall.SIGTSTP)
	}
}

func (j *job) commandWantsTerminal(sig syscall.Signal) {
	switch {
	case j.suspended || !j.family.pinned:
	case j.inForeground():
		j.lend()
		j.family.signalGroup(syscall.SIGCONT)
	case j.holdsTerminal():
		// Already granted: the leader and the watcher both tell of one request.
	case !snapshot().orphaned(j.caller.group):
		j.suspend(sig)
	case !j.hungUp:
		// It can never have the terminal. The kernel does the same to a stopped orphan.
		j.hungUp = true
		j.family.signalGroup(syscall.SIGHUP)
		j.family.signalGroup(syscall.SIGCONT)
	}
}

// suspend stops the rest of the job, which returns the shell to its prompt.
func (j *job) suspend(sig syscall.Signal) {
	j.takeBack()
	j.suspended = true
	// The caller catches every other stop signal. It goes first because the
	// shell may resume the job as soon as it sees a peer stop.
	j.caller.signal(syscall.SIGSTOP)
	if !j.pausing { // Otherwise they had the signal when the caller did.
		j.peers().signal(sig)
	}
}

// resume follows the shell's fg or bg.
func (j *job) resume() {
	// This CONT may have crossed with our STOP. Check first, because the caller
	// relays ours too, and a needless one could cancel the next Ctrl-Z.
	if caller, err := lookup(j.caller.PID); err == nil && caller.stopped && j.suspended {
		j.caller.signal(syscall.SIGCONT)
	}
	j.suspended, j.pausing = false, false
	if j.eager && j.inForeground() && j.family.pinned {
		j.lend()
	}
	j.family.signalGroup(syscall.SIGCONT)
}
