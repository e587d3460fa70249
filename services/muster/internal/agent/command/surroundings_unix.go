//go:build linux || darwin

package command

import (
	"errors"
	"fmt"
	"os"

	"golang.org/x/sys/unix"
	"golang.org/x/term"
)

// CheckOutput returns why no command could write to that output of this process, if none could.
func CheckOutput(name string, output *os.File) error {
	raw, err := output.SyscallConn() // Fd would make it block.
	if err != nil {
		return err
	}
	var trouble error
	if err := raw.Control(func(fd uintptr) { trouble = checkDescriptor(int(fd)) }); err != nil {
		return err
	}
	if trouble != nil {
		return fmt.Errorf("its %s cannot be written: %w", name, trouble)
	}
	return nil
}

func checkDescriptor(fd int) error {
	var file unix.Stat_t
	if err := unix.Fstat(fd, &file); err != nil {
		return err
	}
	if file.Mode&unix.S_IFMT == unix.S_IFREG {
		var disk unix.Statfs_t
		if unix.Fstatfs(fd, &disk) == nil && disk.Blocks > 0 && disk.Bavail == 0 {
			return unix.ENOSPC
		}
		return nil
	}
	if file.Mode&unix.S_IFMT == unix.S_IFCHR && !term.IsTerminal(fd) {
		if _, err := unix.Write(fd, nil); errors.Is(err, unix.ENOSPC) { // As /dev/full says.
			return err
		}
	}
	polled := []unix.PollFd{{Fd: int32(fd), Events: unix.POLLOUT}}
	if _, err := unix.Poll(polled, 0); err == nil && polled[0].Revents&(unix.POLLERR|unix.POLLHUP) != 0 {
		return errors.New("whatever read it has gone")
	}
	return nil
}

// CheckDirectory returns an error if commands start in a directory that has been removed.
func CheckDirectory() error {
	_, byPath := os.Stat(startDir)
	if _, err := unix.Getwd(); err != nil && byPath != nil {
		return fmt.Errorf("its directory %s has been removed", startDir)
	}
	return nil
}
