package runs

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/gofrs/flock"
)

// lockName is the file that a replica's supervisor, its guard and its commands keep locked between them.
const lockName = "alive"

// BecomeReplica records the run's number, and takes the lock that [Run.Gone] looks at.
func (r *Run) BecomeReplica(number int) error {
	if err := lockForDescendants(r.LockPath()); err != nil {
		return fmt.Errorf("lock the run's record: %w", err)
	}
	r.Replica = &number
	return r.save()
}

// Gone reports whether a replica ran on this machine, and neither it nor anything that it started still does.
// Unlike [Run.Running] it is a proof, also for a process of another namespace.
func (r *Run) Gone() bool {
	free, known := r.tryLock()
	return known && free
}

// Outlived reports whether something that a replica started on this machine still runs, though its supervisor does not.
func (r *Run) Outlived() bool {
	free, known := r.tryLock()
	return known && !free && !r.Running()
}

func (r *Run) tryLock() (free, known bool) {
	if host, _ := os.Hostname(); r.Replica == nil || r.Host != host {
		return false, false
	}
	lock := flock.New(r.LockPath(), flock.SetFlag(os.O_RDONLY))
	free, err := lock.TryRLock()
	_ = lock.Unlock()
	return free, err == nil
}

// LockPath returns the file that all of a replica's processes have open.
func (r *Run) LockPath() string { return filepath.Join(r.dir, lockName) }

// Install makes a program available under a name, and returns the directory to put on the PATH for that.
func (r *Run) Install(name, program string) (string, error) {
	dir := filepath.Join(r.dir, "bin")
	if err := os.MkdirAll(dir, 0o700); err != nil {
		return "", err
	}
	return dir, os.Symlink(program, filepath.Join(dir, name))
}
