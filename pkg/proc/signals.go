//go:build linux || darwin

package proc

import (
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// signalBase is what shells add to a signal to make an exit code of it.
const signalBase = 128

var (
	stopSignals = []os.Signal{syscall.SIGINT, syscall.SIGTERM, syscall.SIGHUP, syscall.SIGQUIT}
	userSignals = []os.Signal{syscall.SIGUSR1, syscall.SIGUSR2}
	jobSignals  = []os.Signal{syscall.SIGTSTP, syscall.SIGTTIN, syscall.SIGTTOU, syscall.SIGCONT, syscall.SIGWINCH}
)

// Signals lists the signals that a caller should catch and pass to Signal. It
// omits those that this process was started ignoring, as by nohup: catching one
// would restore its default action in the command.
func Signals() []os.Signal {
	return slices.DeleteFunc(slices.Concat(stopSignals, userSignals), signal.Ignored)
}

func asksToStop(sig syscall.Signal) bool {
	return slices.Contains(stopSignals, os.Signal(sig))
}

// obeyWithin is how long after INT, HUP or QUIT any exit is put down to it.
// Programs also use those to cancel a line or to reload, and a crash a day
// later is a crash.
const obeyWithin = 10 * time.Second

// interruptions remembers when the command was last sent each of stopSignals.
type interruptions map[syscall.Signal]instant

// explain reports whether they account for an exit with that code at that time.
func (in interruptions) explain(code int, at instant) bool {
	for sig, sent := range in {
		if sig == syscall.SIGTERM || code == signalBase+int(sig) || at <= sent.add(obeyWithin) {
			return true
		}
	}
	return false
}
