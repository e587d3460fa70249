//go:build linux || darwin

package proc

import (
	"os"
	"strings"
)

// Ancestors returns this process's parent, then that one's, and so on as far as they can be read.
func Ancestors() ([]Ancestor, error) {
	self, err := Self()
	if err != nil {
		return nil, err
	}
	var all []Ancestor
	for pid, youngest := os.Getppid(), self.Started; pid > 0; {
		found, unreadable := lookup(pid)
		if unreadable != nil || found.Started > youngest { // One that is younger than its child has a reused id.
			break
		}
		all = append(all, Ancestor{ID: ID{PID: pid, Started: found.Started, Boot: self.Boot}, Args: arguments(pid)})
		pid, youngest = found.parent, found.Started
	}
	return all, nil //nolint:nilerr // The line ends where it cannot be read.
}

// Listener returns the process of this user's that listens on a TCP port of IPv4. It is zero if there is none.
func Listener(port int) ID {
	found, err := lookup(listener(port))
	boot, bootErr := bootID()
	if err != nil || bootErr != nil || found.PID == 0 {
		return ID{}
	}
	return ID{PID: found.PID, Started: found.Started, Boot: boot}
}

// Variable returns a variable of the environment that the process was started with. It is empty if that has
// exited, or is another user's.
func (id ID) Variable(name string) string {
	for _, entry := range environment(id.PID) {
		if value, found := strings.CutPrefix(entry, name+"="); found && id.Running() {
			return value
		}
	}
	return ""
}
