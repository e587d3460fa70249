//go:build linux || darwin

package proc

import "os"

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
