package hook

import (
	"os"
	"path/filepath"
	"time"

	"github.com/muster/muster/services/muster/internal/coding/socket"
	"github.com/muster/muster/services/muster/internal/worktree"
)

// Program is a coding agent's, by its command.
type Program string

// The programs.
const (
	Claude Program = "claude"
	Codex  Program = "codex"
)

// stampsLast is how long a worktree's stamp is kept.
const stampsLast = 30 * 24 * time.Hour

// Fired returns when a program last ran a hook in the worktree around dir, for its start or a prompt.
// It is zero if there is no sign of that.
func Fired(program Program, dir string) time.Time {
	info, err := os.Stat(stampPath(program, dir))
	if err != nil {
		return time.Time{}
	}
	return info.ModTime()
}

// stamp leaves that sign. It drops errors, since only doctor reads it.
func stamp(program Program, dir string) {
	path := stampPath(program, dir)
	if path == "" {
		return
	}
	if Fired(program, dir).IsZero() {
		_ = os.Mkdir(filepath.Dir(path), 0o700)
		others, _ := os.ReadDir(filepath.Dir(path))
		for _, other := range others {
			if info, err := other.Info(); err == nil && time.Since(info.ModTime()) > stampsLast {
				_ = os.Remove(filepath.Join(filepath.Dir(path), other.Name()))
			}
		}
	}
	_ = os.WriteFile(path, []byte{'\n'}, 0o600)
}

func stampPath(program Program, dir string) string {
	private, err := socket.Directory()
	if err != nil {
		return ""
	}
	return filepath.Join(private, "fired", string(program)+"-"+string(worktree.Agent(dir)))
}
