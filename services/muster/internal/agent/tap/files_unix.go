//go:build linux || darwin

package tap

import (
	"errors"
	"os"
	"syscall"
	"time"

	"github.com/creack/pty"
	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// resizeEvery paces the looks at a terminal's size. Only its foreground is told of a change, which may be the command.
const resizeEvery = 250 * time.Millisecond

// openLike returns the ends of a terminal if out is one, and otherwise of a pipe. Ours does not block.
func openLike(out *os.File) (ours, commands *os.File, err error) {
	if !term.IsTerminal(int(out.Fd())) {
		return os.Pipe()
	}
	master, commands, err := pty.Open()
	if err != nil {
		return nil, nil, err
	}
	defer func() { _ = master.Close() }()
	fd, err := unix.FcntlInt(master.Fd(), unix.F_DUPFD_CLOEXEC, 0)
	if err != nil {
		return nil, nil, errors.Join(err, commands.Close())
	}
	// These fail only on a file that is not open. It is raw because out itself will translate newlines.
	_ = unix.SetNonblock(fd, true)
	_, _ = term.MakeRaw(int(commands.Fd()))
	_ = pty.InheritSize(out, commands)
	return os.NewFile(uintptr(fd), "terminal"), commands, nil
}

// followSize keeps the command's terminal, if it has one, as large as out until done.
func followSize(out, commands *os.File, done <-chan struct{}) {
	for size, err := pty.GetsizeFull(out); err == nil; {
		select {
		case <-done:
			return
		case <-time.After(resizeEvery):
		}
		if now, err := pty.GetsizeFull(out); err == nil && *now != *size {
			size = now
			_ = pty.Setsize(commands, size)
			_ = syscall.Kill(os.Getpid(), syscall.SIGWINCH) // Package proc passes it on to the command.
		}
	}
}

// readNow returns 0 if nothing is there.
func readNow(fd uintptr, buffer []byte) int {
	for {
		if n, err := unix.Read(int(fd), buffer); !errors.Is(err, unix.EINTR) {
			return max(n, 0)
		}
	}
}
