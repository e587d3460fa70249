//go:build linux || darwin

package proc

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"strconv"
	"syscall"
)

// Self returns the ID of this process.
func Self() (ID, error) {
	self, err := lookup(os.Getpid())
	boot, bootErr := bootID()
	if err = errors.Join(err, bootErr); err != nil {
		return ID{}, fmt.Errorf("identify this process: %w", err)
	}
	return ID{PID: self.PID, Started: self.Started, Boot: boot}, nil
}

// Running reports whether that very process has yet to exit. When unsure, it has.
func (id ID) Running() bool {
	if boot, err := bootID(); err != nil || boot != id.Boot || id.PID <= 0 || checkTable() != nil {
		return false
	}
	found, err := lookup(id.PID)
	return err == nil && found.Started == id.Started && !found.zombie
}

// Terminate sends TERM if the process is [ID.Running], and wakes it if it is paused.
func (id ID) Terminate() {
	if id.Running() {
		table{{identity: identity{PID: id.PID, Started: id.Started}}}.signal(syscall.SIGTERM, syscall.SIGCONT)
	}
}

// Daemon returns a command that executes this binary again under another name, in
// a session of its own whose terminal is tty. It must call [BecomeDaemon].
//
// From here on no child gets the descriptors that this process inherited: whoever
// waits for one of those to close must not be kept waiting by the daemon.
func Daemon(name string, args []string, tty *os.File) (*exec.Cmd, error) {
	path, err := executable()
	open, listErr := names("/dev/fd")
	if err = errors.Join(err, listErr); err != nil {
		return nil, fmt.Errorf("prepare %s: %w", name, err)
	}
	for _, name := range open {
		if fd, _ := strconv.Atoi(name); fd > syscall.Stderr {
			syscall.CloseOnExec(fd)
		}
	}
	return &exec.Cmd{
		Path: path, Args: append([]string{name}, args...), Stdin: tty, Stdout: tty, Stderr: tty,
		SysProcAttr: &syscall.SysProcAttr{Setsid: true, Setctty: true},
	}, nil
}

// names lists a directory. Unlike [os.ReadDir] it never looks at an entry, which
// fails on macOS for the descriptor of a kqueue.
func names(path string) ([]string, error) {
	dir, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = dir.Close() }()
	return dir.Readdirnames(-1)
}

// BecomeDaemon gives this process the name that [Daemon] started it under, and
// frees its children from whatever signals its starter was ignoring.
func BecomeDaemon() {
	nameProcess(os.Args[0])
	signal.Notify(make(chan os.Signal, 1), stopSignals...) // Exec resets a caught signal, but not an ignored one.
}
