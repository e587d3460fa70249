//go:build unix

package socket

import (
	"fmt"
	"os"
	"syscall"
)

// checkPrivate refuses a directory in which another user could reach a socket, or pose as one.
func checkPrivate(dir string) error {
	info, err := os.Lstat(dir)
	if err != nil {
		return err
	}
	if stat, ok := info.Sys().(*syscall.Stat_t); !ok || int(stat.Uid) != os.Getuid() || !info.IsDir() ||
		info.Mode().Perm()&0o077 != 0 {
		return fmt.Errorf("%s is not a directory that only you can use; remove it", dir)
	}
	return nil
}
