package runs

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// Runs that have ended are kept for this long, and no more than this many.
const (
	keptFor   = 7 * 24 * time.Hour
	keptEnded = 100
)

// root returns the directory that holds one for each run.
func root() (string, error) {
	state := os.Getenv("XDG_STATE_HOME")
	if !filepath.IsAbs(state) {
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("find where detached runs are kept; set HOME or XDG_STATE_HOME: %w", err)
		}
		state = filepath.Join(home, ".local", "state")
	}
	return filepath.Join(state, "muster", "runs"), nil
}

// List returns every run, the last to start first. One whose record cannot be
// read belongs to no fleet and is not running.
func List() ([]*Run, error) {
	root, err := root()
	if err != nil {
		return nil, err
	}
	dirs, err := os.ReadDir(root)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("list the detached runs: %w", err)
	}
	var all []*Run
	for _, dir := range dirs {
		r := &Run{}
		if data, err := os.ReadFile(filepath.Join(root, dir.Name(), recordName)); err != nil ||
			wire.Unmarshal(data, r) != nil {
			r = &Run{}
		}
		r.dir = filepath.Join(root, dir.Name())
		all = append(all, r)
	}
	slices.SortFunc(all, func(a, b *Run) int { return b.StartedAt.Compare(a.StartedAt) })
	return all, nil
}

// Prune removes the runs that ended long ago, or before too many others. It
// leaves those of another host, since it cannot tell whether they have ended.
func Prune() {
	all, _ := List() // With none listed, none is removed.
	host, _ := os.Hostname()
	ended := slices.DeleteFunc(all, func(r *Run) bool { return r.Host != "" && r.Host != host || r.Running() })
	active := make(map[*Run]time.Time, len(ended))
	for _, r := range ended {
		active[r] = r.lastActive()
	}
	slices.SortFunc(ended, func(a, b *Run) int { return active[b].Compare(active[a]) })
	for i, r := range ended {
		// One with no record may be just about to get it.
		if time.Since(active[r]) > keptFor || i >= keptEnded && r.Agent != "" {
			r.Remove()
		}
	}
}

// lastActive is when the run ended, since that removes its socket, or else when it last wrote.
func (r *Run) lastActive() (last time.Time) {
	files, _ := fs.Glob(os.DirFS(r.dir), "*") // The pattern is good.
	for _, name := range append(files, ".") {
		if info, err := os.Stat(filepath.Join(r.dir, name)); err == nil && info.ModTime().After(last) {
			last = info.ModTime()
		}
	}
	return last
}
