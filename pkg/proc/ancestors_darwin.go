package proc

import (
	"encoding/binary"
	"strings"

	"golang.org/x/sys/unix"
)

// arguments reads a count, the executable's path, and then that many arguments, which the environment follows.
func arguments(pid int) []string {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return nil
	}
	words := strings.FieldsFunc(string(raw[4:]), func(r rune) bool { return r == 0 })
	return words[min(1, len(words)):min(1+int(binary.NativeEndian.Uint32(raw)), len(words))]
}
