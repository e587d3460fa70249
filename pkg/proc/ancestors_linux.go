package proc

import (
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
)

func arguments(pid int) []string   { return words(pid, "cmdline") }
func environment(pid int) []string { return words(pid, "environ") }

func words(pid int, file string) []string {
	line, _ := os.ReadFile("/proc/" + strconv.Itoa(pid) + "/" + file)
	return strings.FieldsFunc(string(line), func(r rune) bool { return r == 0 })
}

// listener finds the port's socket in the kernel's table, and then the oldest process that has it open.
func listener(port int) (pid int) {
	const local, state, inode, listening = 1, 3, 9, "0A"
	sockets, _ := os.ReadFile("/proc/net/tcp")
	for line := range strings.Lines(string(sockets)) {
		row := strings.Fields(line)
		if len(row) <= inode || row[state] != listening || !strings.HasSuffix(row[local], fmt.Sprintf(":%04X", port)) {
			continue
		}
		holders := snapshot().where(func(e entry) bool { return hasOpen(e.PID, "socket:["+row[inode]+"]") })
		if len(holders) > 0 {
			return slices.MinFunc(holders, func(a, b entry) int { return int(a.Started - b.Started) }).PID
		}
	}
	return 0
}

func hasOpen(pid int, file string) bool {
	dir := "/proc/" + strconv.Itoa(pid) + "/fd/"
	open, _ := names(dir) // Another user's cannot be read.
	return slices.ContainsFunc(open, func(fd string) bool {
		target, _ := os.Readlink(dir + fd)
		return target == file
	})
}
