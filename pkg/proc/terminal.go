//go:build linux || darwin

package proc

import (
	"os"
	"os/signal"
	"syscall"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// terminal is this process's controlling terminal. Errors from it are dropped:
// they mean that it has been hung up, and then nobody cares who has it.
type terminal struct{ fd int }

// openTerminal returns nil if there is no controlling terminal.
func openTerminal() *terminal {
	fd, err := unix.Open("/dev/tty", unix.O_RDWR|unix.O_CLOEXEC|unix.O_NONBLOCK, 0)
	if err != nil {
		return nil
	}
	return &terminal{fd: fd}
}

func (t *terminal) close() { _ = unix.Close(t.fd) }

// foreground returns the group that may read the terminal, or 0.
func (t *terminal) foreground() int {
	group, err := unix.IoctlGetInt(t.fd, unix.TIOCGPGRP)
	if err != nil {
		return 0
	}
	return group
}

func (t *terminal) setForeground(group int) {
	allowFromBackground()
	_ = unix.IoctlSetPointerInt(t.fd, unix.TIOCSPGRP, group)
}

// modes returns the terminal's settings, or nil.
func (t *terminal) modes() *term.State {
	modes, _ := term.GetState(t.fd)
	return modes
}

func (t *terminal) setModes(modes *term.State) {
	if modes != nil {
		allowFromBackground()
		_ = term.Restore(t.fd, modes)
	}
}

// allowFromBackground lets this process change a terminal that it does not hold.
// Children inherit that, so the command must have been started already.
func allowFromBackground() { signal.Ignore(syscall.SIGTTOU) }

// interactive reports whether the controlling terminal is our input and output.
func interactive() bool {
	for _, file := range []*os.File{os.Stdin, os.Stdout} {
		// Only a controlling terminal will name its foreground group.
		if _, err := unix.IoctlGetInt(int(file.Fd()), unix.TIOCGPGRP); err != nil {
			return false
		}
	}
	return true
}

// reclaimTerminal takes the terminal from a foreground group that has died.
func reclaimTerminal() {
	tty := openTerminal()
	if tty == nil {
		return
	}
	defer tty.close()
	if len(snapshot().inGroup(tty.foreground())) == 0 {
		tty.setForeground(syscall.Getpgrp())
	}
}
