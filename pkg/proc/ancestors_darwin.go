package proc

import (
	"encoding/binary"
	"os/exec"
	"strconv"
	"strings"

	"golang.org/x/sys/unix"
)

func arguments(pid int) []string {
	args, _ := launchedWith(pid)
	return args
}

func environment(pid int) []string {
	_, env := launchedWith(pid)
	return env
}

// launchedWith reads a count, the executable's path, and then that many arguments, which the environment follows.
func launchedWith(pid int) (args, env []string) {
	raw, err := unix.SysctlRaw("kern.procargs2", pid)
	if err != nil || len(raw) < 4 {
		return nil, nil
	}
	words := strings.FieldsFunc(string(raw[4:]), func(r rune) bool { return r == 0 })
	end := min(1+int(binary.NativeEndian.Uint32(raw)), len(words))
	return words[min(1, len(words)):end], words[end:]
}

// listener asks the system's lsof, since the kernel tells of sockets only through a C library.
func listener(port int) (pid int) {
	out, _ := exec.Command("/usr/sbin/lsof", "-nPt", "-iTCP:"+strconv.Itoa(port), "-sTCP:LISTEN").Output()
	first, _, _ := strings.Cut(string(out), "\n")
	pid, _ = strconv.Atoi(first) // It prints nothing if there is none.
	return pid
}
