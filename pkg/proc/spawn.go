//go:build linux || darwin

package proc

import (
	"errors"
	"io/fs"
	"os/exec"
	"syscall"
)

// spawn executes the command as the leader of a new group, which is in the
// foreground of tty if that is not nil. The caller must reap it.
func spawn(l launch, tty *terminal) (int, *StartError) {
	if l.Dir != "" {
		_ = syscall.Chdir(l.Dir) // Before the lookup, which a relative name depends on.
	}
	path, err := exec.LookPath(l.Args[0])
	if err != nil && !errors.Is(err, exec.ErrDot) { // A shell honours "." in PATH, so we do.
		return 0, refusal(l.Args[0], err)
	}
	attr := &syscall.SysProcAttr{Setpgid: true}
	dieWithGuard(attr)
	if tty != nil {
		attr.Foreground, attr.Ctty = true, tty.fd
	}
	pid, err := syscall.ForkExec(path, l.Args, &syscall.ProcAttr{Env: l.Env, Files: []uintptr{0, 1, 2}, Sys: attr})
	if err != nil {
		return 0, refusal(l.Args[0], err)
	}
	return pid, nil
}

func refusal(name string, err error) *StartError {
	const cannotExecute, notFound = 126, 127
	var errno syscall.Errno
	switch {
	case errors.Is(err, exec.ErrNotFound):
		return &StartError{name, "not found in PATH; install it or give its path", notFound}
	case errors.Is(err, fs.ErrNotExist):
		return &StartError{name, "no such file; check the path, and a script's #! line", notFound}
	case errors.Is(err, fs.ErrPermission):
		return &StartError{name, "permission denied; make it executable with chmod +x", cannotExecute}
	case errors.Is(err, syscall.ENOEXEC):
		return &StartError{name, "not a program for this machine; a script needs a #! line", cannotExecute}
	case errors.As(err, &errno):
		err = errno // The wrappers repeat the name, unquoted.
	}
	return &StartError{name, err.Error(), cannotExecute}
}
