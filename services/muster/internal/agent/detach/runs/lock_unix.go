//go:build linux || darwin

package runs

import "golang.org/x/sys/unix"

// leastLockFD is above the descriptors that shell scripts choose for themselves.
const leastLockFD = 100

// lockForDescendants locks a file until this process has ended, and all that have inherited its descriptors.
func lockForDescendants(path string) error {
	fd, err := unix.Open(path, unix.O_RDWR|unix.O_CREAT|unix.O_CLOEXEC, 0o600)
	if err != nil {
		return err
	}
	defer func() { _ = unix.Close(fd) }()
	if err := unix.Flock(fd, unix.LOCK_EX); err != nil {
		return err
	}
	_, err = unix.FcntlInt(uintptr(fd), unix.F_DUPFD, leastLockFD) // The copy is not closed on exec.
	return err
}
