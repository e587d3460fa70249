//go:build linux || darwin

package detach

import (
	"io"
	"os"
	"sync"
	"sync/atomic"
	"time"

	"github.com/creack/pty"

	"github.com/muster/muster/services/muster/internal/agent/detach/runs"
	"github.com/muster/muster/services/muster/internal/ansi"
)

const (
	// keptBytes is how far a viewer may fall behind before it skips ahead, and
	// replayBytes how much it is shown then or on opening. A piece counts as its data and pieceBytes.
	keptBytes   = 4 << 20
	replayBytes = 256 << 10
	pieceBytes  = 64
	// redrawPause gives the command time to see a size that is about to be changed back.
	redrawPause = 50 * time.Millisecond
)

// piece is output that was read at once. It ends between two characters or sequences.
type piece struct {
	data []byte
	at   time.Time
}

// screen is the supervisor's end of the terminal, and the recent output.
type screen struct {
	master *os.File
	// printed, once set, is told of all output.
	printed atomic.Pointer[func()]

	mu      sync.Mutex
	changed *sync.Cond
	pieces  []piece
	first   int // The number of pieces[0].
	bytes   int
	modes   ansi.Modes
	viewers int
	// dismissals counts the times that all of them were closed.
	dismissals int
	// lead is the viewer on a terminal that was last used. It sets the size, and alone answers queries.
	lead   *viewer
	closed bool
	ending string

	sizing sync.Mutex
}

func newScreen(master *os.File) *screen {
	s := &screen{master: master}
	s.changed = sync.NewCond(&s.mu)
	return s
}

// read takes output until the terminal's other end is closed.
func (s *screen) read(log *runs.Log, echo io.Writer) {
	var cutter ansi.Cutter
	for buffer := make([]byte, 32<<10); ; {
		n, err := s.master.Read(buffer)
		log.Append(buffer[:n])
		if echo != nil {
			_, _ = echo.Write(buffer[:n]) // The log has it all.
		}
		if notice := s.printed.Load(); notice != nil {
			(*notice)()
		}
		if data := cutter.Cut(buffer[:n]); len(data) > 0 {
			s.add(data)
		}
		if err != nil {
			return
		}
	}
}

func (s *screen) add(data []byte) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.modes.Follow(data)
	s.pieces, s.bytes = append(s.pieces, piece{data, time.Now()}), s.bytes+len(data)+pieceBytes
	kept := replayBytes
	if s.viewers > 0 {
		kept = keptBytes
	}
	for s.bytes > kept {
		s.bytes -= len(s.pieces[0].data) + pieceBytes
		s.pieces[0], s.pieces, s.first = piece{}, s.pieces[1:], s.first+1
	}
	s.changed.Broadcast()
}

// replay returns the recent output as it can be shown now. The caller holds the lock.
func (s *screen) replay() []byte {
	from := len(s.pieces)
	for bytes := 0; from > 0 && bytes < replayBytes; from-- {
		bytes += len(s.pieces[from-1].data) + pieceBytes
	}
	var recent []byte
	for _, p := range s.pieces[from:] {
		recent = append(recent, p.data...)
	}
	return s.modes.Replay(recent)
}

// resize sets the size. To redraw, it does so by way of another, since programs ignore a change to the same.
func (s *screen) resize(size pty.Winsize, redraw bool) {
	s.sizing.Lock()
	defer s.sizing.Unlock()
	if now, err := pty.GetsizeFull(s.master); redraw && err == nil && now.Rows == size.Rows && now.Cols == size.Cols {
		_ = pty.Setsize(s.master, &pty.Winsize{Rows: size.Rows + 1, Cols: size.Cols})
		time.Sleep(redrawPause)
	}
	_ = pty.Setsize(s.master, &size) // It fails only once the terminal is closed.
}

// close tells the viewers that the run is over, and gives them a moment to read the rest.
func (s *screen) close(ending string) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed, s.ending = true, ending
	s.changed.Broadcast()
	late := false
	defer time.AfterFunc(drainFor, func() {
		s.mu.Lock()
		defer s.mu.Unlock()
		late = true
		s.changed.Broadcast()
	}).Stop()
	for s.viewers > 0 && !late {
		s.changed.Wait()
	}
}
