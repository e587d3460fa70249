package jobs

import (
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/gofrs/flock"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/coding/socket"
)

// leaseUse is one effect's use of a lease. Effects that run side by side in a job act as one session, and so are given
// one lease, which only the last of them may release. Each holds a shared lock on a file to say that it is not done.
type leaseUse struct{ lock *flock.Flock }

// useLease must come before the lease is asked for, or that could be given one that is about to be released.
func useLease(session wire.SessionID, resources []wire.Resource) (leaseUse, error) {
	dir, err := socket.Directory()
	if err != nil {
		return leaseUse{}, err
	}
	name := sha256.Sum256(fmt.Append(nil, session, slices.Compact(slices.Sorted(slices.Values(resources)))))
	lock := flock.New(filepath.Join(dir, fmt.Sprintf("lease-%x", name[:16])))
	for {
		if err := lock.RLock(); err != nil {
			return leaseUse{}, err
		}
		if use := (leaseUse{lock}); use.current() {
			return use, nil
		}
		_ = lock.Unlock()
	}
}

// current reports whether the file that is locked has not been removed by a last user.
func (u leaseUse) current() bool {
	locked, _ := u.lock.Stat()
	named, _ := os.Stat(u.lock.Path())
	return os.SameFile(locked, named)
}

// own notes that an effect took the lease, and not the job around it.
func (u leaseUse) own(fence wire.Fence) {
	_ = os.WriteFile(u.lock.Path(), []byte(fence.String()), 0o600) // Failing that, the attempt's end frees it.
}

// end calls release if this was the last user of a lease that an effect took.
func (u leaseUse) end(release func(wire.Fence)) {
	_ = u.lock.Unlock()
	last, _ := u.lock.TryLock()
	defer func() { _ = u.lock.Unlock() }()
	if !last || !u.current() {
		return
	}
	var fence wire.Fence
	owned, _ := os.ReadFile(u.lock.Path())
	if _, err := fmt.Sscan(string(owned), &fence); err == nil {
		release(fence)
	}
	_ = os.Remove(u.lock.Path())
}
