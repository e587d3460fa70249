//go:build linux || darwin

package proc

import (
	"encoding/binary"
	"os"
	"os/signal"
	"slices"
	"syscall"
	"time"
)

// watcher is the guard's end of a process that sits in the command's group and
// reports the signals sent there. A terminal signals only that group, so nothing
// else could tell a Ctrl-C that the command handled from a failure. The guard
// cannot sit there itself: the command could then pause or kill it with `kill 0`.
type watcher struct {
	socket  *os.File
	signals chan syscall.Signal // Closed when the watcher is gone.
	joined  chan struct{}       // Closed when it is in the group, or gone.
}

// startWatcher returns once the watcher is ready to join a group, or nil if it
// could not start. The command runs without one, only less well.
func startWatcher() *watcher {
	_, fd, err := startHelper(watcherName, os.Stdin, os.Stdout, os.Stderr)
	if err != nil {
		return nil
	}
	w := &watcher{
		socket: os.NewFile(uintptr(fd), "watcher"), signals: make(chan syscall.Signal), joined: make(chan struct{}),
	}
	var report [1]byte
	_, _ = w.socket.Read(report[:]) // If it has died, the next read says so too.
	go func() {
		defer close(w.signals)
		_, _ = w.socket.Read(report[:])
		close(w.joined)
		for {
			if _, err := w.socket.Read(report[:]); err != nil {
				return
			}
			w.signals <- syscall.Signal(report[0])
		}
	}()
	return w
}

// join returns once the watcher is in the group. Until then a key is lost on what a quick command has left running. The
// patience is for a command that stops its own group first.
func (w *watcher) join(group int, patience time.Duration) {
	_ = binary.Write(w.socket, binary.BigEndian, int64(group))
	select {
	case <-w.joined:
	case <-time.After(patience):
	}
}

// dismiss asks the watcher to report what it still has, and exit.
func (w *watcher) dismiss() { _, _ = w.socket.Write([]byte{0}) }

func runWatcher(guard *os.File) {
	signals, all := make(chan os.Signal, 16), slices.Concat(Signals(), jobSignals)
	signal.Notify(signals, all...)
	signal.Notify(make(chan os.Signal, 1), all...) // Keeps them harmless after the Stop below.
	_, _ = guard.Write([]byte{0})

	var group int64
	if binary.Read(guard, binary.BigEndian, &group) != nil || syscall.Setpgid(0, int(group)) != nil {
		return
	}
	_, _ = guard.Write([]byte{0})
	reported := make(chan struct{})
	go func() {
		defer close(reported)
		for sig := range signals {
			_, _ = guard.Write([]byte{byte(sig.(syscall.Signal))})
		}
	}()
	// Wait here, on the main thread, which the kernel prefers for signals: the
	// one that ended the command is then handled before this read returns.
	_, _ = guard.Read(make([]byte, 1))
	signal.Stop(signals) // Waits for those that are on their way.
	close(signals)
	<-reported
}
