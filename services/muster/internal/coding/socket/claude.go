package socket

import (
	"encoding/json"
	"os"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// After eight quick wakes that lead to no tool, Claude Code takes no more until its user types. So those after
	// the first quickWakes are wakePause apart.
	quickWakes = 3
	wakePause  = 10 * time.Second
	// heedWithin is how long it may take to begin a turn when it is woken.
	heedWithin = 5 * time.Second
	// statusLag is how long after a turn's first hook its status may be written.
	statusLag = time.Second
)

// needsPause reports whether it is too soon to wake Claude Code again.
func (t *turn) needsPause() bool {
	return t.statusFile != "" && t.wakes >= quickWakes && time.Since(t.wokenAt) < wakePause
}

// followClaude watches each turn, for as long as current holds. That is called under the lock.
func (s *Server) followClaude(current func() bool) {
	for going := true; going && s.await(s.ctx, func() bool { return !s.turn.idle() || !current() }) &&
		link.Sleep(s.ctx, pause/2); {
		s.change(func() {
			going = current()
			if going {
				s.noticeIdle()
			}
		})
	}
}

// noticeIdle finds what Claude Code runs no hook for: Esc, and a wake that it has put aside. The caller holds the lock.
func (s *Server) noticeIdle() {
	switch t := &s.turn; {
	case t.idle() || time.Since(t.heard) < statusLag || s.claudeSays() != "idle":
	case !t.unheeded:
		s.dismissChildren()
		s.endTurn(false)
		s.setStatus(wire.StatusIdle, "")
	case !t.blocked && time.Since(t.heard) > heedWithin:
		s.setStatus(wire.StatusBlocked, "has messages that it will not read until its user types")
	}
}

// claudeSays returns Claude Code's own word for what it is doing, if it has one. The caller holds the lock.
func (s *Server) claudeSays() string {
	var file struct{ Status string }
	content, _ := os.ReadFile(s.turn.statusFile)
	_ = json.Unmarshal(content, &file) // It may be missing, or half written.
	return file.Status
}
