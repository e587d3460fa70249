//go:build linux || darwin

package proc

import (
	"fmt"
	"os"
	"strconv"
	"syscall"

	"golang.org/x/sys/unix"
)

// The helpers' names leave out the binary's, so that killing that by name does
// not take the guard along with the caller.
const (
	guardName   = "run-guard"
	watcherName = "run-witness"
)

// init turns this process into a helper if it was started as one. Doing it here
// rather than in main means that no binary, a test's included, can forget to.
// It also keeps the guard on the main thread, whose death is what Linux reports
// to the command.
func init() {
	if len(os.Args) != 2 || (os.Args[0] != guardName && os.Args[0] != watcherName) {
		return
	}
	fd, err := strconv.Atoi(os.Args[1])
	if err != nil {
		return
	}
	syscall.CloseOnExec(fd)
	nameProcess(os.Args[0])
	if os.Args[0] == guardName {
		runGuard(newConn(fd))
	} else {
		runWatcher(os.NewFile(uintptr(fd), "watcher"))
	}
	syscall.Exit(0) // os.Exit would linger for a second under the race detector.
}

// startHelper executes this binary under the given name, in a new process
// group, and returns its id and our end of a socket to it. The caller must reap it.
func startHelper(name string, stdin, stdout, stderr *os.File) (pid, socket int, err error) {
	path, err := executable()
	if err != nil {
		return 0, 0, fmt.Errorf("find this program's own file: %w", err)
	}
	ours, theirs, err := socketPair()
	if err != nil {
		return 0, 0, fmt.Errorf("open a socket to %s: %w", name, err)
	}
	defer func() { _ = unix.Close(theirs) }()

	// The socket goes after the inherited descriptors, so that the command still
	// finds a `3<file` or make's job server where it expects them.
	files := []uintptr{stdin.Fd(), stdout.Fd(), stderr.Fd()}
	for inherited(len(files)) {
		files = append(files, uintptr(len(files)))
	}
	pid, err = syscall.ForkExec(path, []string{name, strconv.Itoa(len(files))}, &syscall.ProcAttr{
		Env:   os.Environ(),
		Files: append(files, uintptr(theirs)),
		Sys:   &syscall.SysProcAttr{Setpgid: true},
	})
	if err != nil {
		_ = unix.Close(ours)
		return 0, 0, fmt.Errorf("start %s: %w", name, err)
	}
	return pid, ours, nil
}

// inherited reports whether fd came from our parent: Go opens its own with close-on-exec.
func inherited(fd int) bool {
	flags, err := unix.FcntlInt(uintptr(fd), unix.F_GETFD, 0)
	return err == nil && flags&unix.FD_CLOEXEC == 0
}

func socketPair() (ours, theirs int, err error) {
	// An end that leaked into another child would hide our death from the helper.
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	fds, err := unix.Socketpair(unix.AF_UNIX, unix.SOCK_STREAM, 0)
	if err != nil {
		return 0, 0, err
	}
	unix.CloseOnExec(fds[0])
	unix.CloseOnExec(fds[1])
	return fds[0], fds[1], nil
}
