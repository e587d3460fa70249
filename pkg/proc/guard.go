//go:build linux || darwin

package proc

import (
	"errors"
	"os"
	"os/signal"
	"syscall"
	"time"
)

const (
	// pollInterval paces the search for processes that outlive the command.
	pollInterval = 10 * time.Millisecond
	// wakeInterval bounds how late a deadline is seen after the machine has
	// slept, since Go's timers sleep with it.
	wakeInterval = 250 * time.Millisecond
	// killPatience is how long KILL is repeated before survivors are reported.
	killPatience = 5 * time.Second
	// straggle is how long the news of a signal may trail the death it caused. A
	// service manager signals the command, the guard and the caller one by one.
	straggle = 50 * time.Millisecond
	// fatalStraggle is that for a command which died of the very signal. On a busy machine, the thread that
	// has taken ours can wait this long for a processor.
	fatalStraggle = 500 * time.Millisecond
	// leftoverGrace is how long what a command leaves running has to end by itself, as a filter of its output will.
	leftoverGrace = 2 * time.Second
)

// guard is the state of the guard process. One goroutine owns it, and both
// reaps and signals, so that it never signals an id which it has given up.
type guard struct {
	family      family
	job         *job // Nil without a terminal.
	stopTimeout time.Duration
	deadline    limit
	interrupted interruptions

	stopping bool    // TERM has been sent.
	killAt   instant // When KILL is due.
	giveUpAt instant // Set by the first KILL.

	exit      Exit
	exitedAt  instant // When the leader was reaped.
	graceEnds instant // When what the leader left is to be stopped.
	childless bool
}

func runGuard(caller *conn) {
	// Caught rather than ignored, because the command would inherit the ignoring.
	children, strays := make(chan os.Signal, 1), make(chan os.Signal, 8)
	signal.Notify(children, syscall.SIGCHLD)
	signal.Notify(strays, append(Signals(), jobSignals...)...)

	l, ok := receive[launch](caller)
	if !ok {
		return
	}
	g := &guard{
		family: family{root: os.Getpid()}, stopTimeout: l.StopTimeout,
		deadline: l.Deadline, interrupted: interruptions{},
	}
	answer := g.start(l)
	send(caller, answer)
	if answer.err() != nil {
		return
	}
	orders := make(chan order)
	go func() {
		defer close(orders)
		for o, ok := receive[order](caller); ok; o, ok = receive[order](caller) {
			orders <- o
		}
	}()
	g.watch(orders, children, strays)
	send(caller, g.finish())
}

func (g *guard) start(l launch) launched {
	if err := adoptOrphans(); err != nil {
		return launched{Failure: err.Error()}
	}
	g.job = newJob(l.Caller, &g.family)
	if g.deadline.Term.passed() {
		return launched{Overdue: true}
	}
	pid, refused := spawn(l, g.job.lendAtStart())
	if refused != nil {
		g.job.finish(false) // The child took the terminal before its exec failed.
		return launched{Refused: refused}
	}
	leader, _ := lookup(pid) // The start time matters only if the guard dies.
	g.family.leader, g.family.pinned = identity{PID: pid, Started: leader.Started}, true
	g.job.started(g.deadline.Term)
	return launched{Leader: g.family.leader}
}

// watch returns when the family has ended, or cannot be ended.
func (g *guard) watch(orders <-chan order, children, strays <-chan os.Signal) {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case o, ok := <-orders:
			if ok {
				g.obey(o)
			} else {
				// The caller is dead, so nothing vouches for the command any more.
				orders, g.stopping, g.killAt = nil, true, now()
			}
		case sig, ok := <-g.job.watched():
			if g.job.heard(sig, ok) {
				g.interrupted[sig] = now()
			}
		case sig := <-strays:
			// Whoever asks the guard to stop is asking every process in sight.
			if number := sig.(syscall.Signal); asksToStop(number) {
				g.interrupt(number)
			}
		case <-children:
		case <-timer.C:
		}
		g.reap()
		if g.over() {
			return
		}
		g.enforce()
		if next := g.nextCheck(); next != 0 {
			timer.Reset(min(time.Duration(next-now()), wakeInterval))
		}
	}
}

func (g *guard) obey(o order) {
	switch o.Kind {
	case orderSignal:
		if !asksToStop(o.Signal) {
			g.family.signalLeader(o.Signal)
			return
		}
		g.interrupt(o.Signal)
		g.job.expectEcho(o.Signal)
		g.family.signalGroup(o.Signal)
	case orderJob:
		g.job.callerGot(o.Signal)
	case orderStop:
		g.reap() // A command that has already exited keeps its own result.
		g.stop(Stopped)
	case orderDeadline:
		g.deadline = o.Deadline
	}
}

// interrupt takes note of a signal that asks for a stop. One that comes too late to explain the exit only hastens it.
func (g *guard) interrupt(sig syscall.Signal) {
	late := straggle
	if g.exit.Code == signalBase+int(sig) {
		late = fatalStraggle
	}
	if g.family.pinned || !g.exitedAt.add(late).passed() {
		g.interrupted[sig] = now()
	} else if sig != syscall.SIGHUP {
		g.exit.InterruptedLate = true
	}
	g.graceEnds = now()
}

func (g *guard) reap() {
	for {
		var status syscall.WaitStatus
		pid, err := syscall.Wait4(-1, &status, syscall.WNOHANG|syscall.WUNTRACED, nil)
		if errors.Is(err, syscall.EINTR) {
			continue
		}
		if pid <= 0 {
			g.childless = errors.Is(err, syscall.ECHILD)
			return
		}
		if !g.family.pinned || pid != g.family.leader.PID {
			continue
		}
		switch {
		case status.Exited():
			g.leaderExited(status.ExitStatus())
		case status.Signaled():
			g.leaderExited(signalBase + int(status.Signal()))
		case !g.stopping:
			// Not StopSignal: on macOS that denies a stop by SIGSTOP.
			g.job.commandStopped(syscall.Signal(status >> 8 & 0xff))
		}
	}
}

func (g *guard) leaderExited(code int) {
	g.family.pinned, g.exit.Code, g.exitedAt = false, code, now()
	g.graceEnds = g.exitedAt.add(leftoverGrace)
	if term := g.deadline.Term; term != 0 { // Leave the caller time to report the exit.
		g.graceEnds = min(g.graceEnds, g.exitedAt+(term-g.exitedAt)/2)
	}
}

func (g *guard) finish() Exit {
	if g.giveUpAt.passed() {
		g.exit.Survivors = g.family.living()
	}
	if g.family.pinned {
		g.exit.Code = signalBase + int(syscall.SIGKILL)
	}
	if g.exit.Cause == Finished && g.wasInterrupted() {
		g.exit.Cause = Interrupted
		delete(g.interrupted, syscall.SIGHUP)
		g.exit.AfterHangup = g.exit.Code != signalBase+int(syscall.SIGHUP) && !g.wasInterrupted()
	}
	g.job.finish(g.exit.Code > signalBase || g.exit.Cause != Finished)
	return g.exit
}

func (g *guard) wasInterrupted() bool {
	// A program that reads keys raw sees Ctrl-C as a byte, and says so by its exit code.
	typed := g.job.holdsTerminal() && g.exit.Code == signalBase+int(syscall.SIGINT)
	return typed || g.interrupted.explain(g.exit.Code, g.exitedAt)
}
