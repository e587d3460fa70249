package ledger

import (
	"errors"
	"fmt"
	"hash/crc32"
	"log/slog"
	"math/bits"
	"os"
	"runtime"
	"sync"
	"sync/atomic"
	"time"
)

const (
	// minSpilled is the length from which a line is worth a read from disk.
	minSpilled = 1 << 10
	// spillRetry is how long lines stay in memory after a write has failed.
	spillRetry = time.Minute
)

// ErrSpillUnreadable means that a state has lost a line, and must be loaded again.
var ErrSpillUnreadable = errors.New("this copy's scratch file cannot be read")

var castagnoli = crc32.MakeTable(crc32.Castagnoli)

// Spill is a scratch file for the long lines of live facts, so that memory does not grow with bodies and mail.
// It is only a cache of the ledger: it is never synced, has no name, and goes with the process. While it
// cannot be written, lines stay in memory. It is safe for concurrent use.
type Spill struct {
	dir string
	log *slog.Logger
	// unreadable is set once a read has failed.
	unreadable atomic.Bool

	mu   sync.Mutex
	file *os.File
	end  int64
	// free has the offsets that no fact uses any more, by the room at each, and used counts the others.
	free   map[int][]int64
	used   int
	failed time.Time
}

// NewSpill returns one that will make its file in dir, or with "" in the directory for temporary files.
func NewSpill(dir string, log *slog.Logger) *Spill {
	return &Spill{dir: dir, log: log, free: map[int][]int64{}}
}

// extent is a line in the file. Its room is used again once nothing refers to it.
type extent struct {
	spill  *Spill
	file   *os.File
	offset int64
	size   int
	sum    uint32
}

// roomFor rounds up by at most an eighth, so that there are few sizes of room, and each is soon used again.
func roomFor(size int) int {
	step := 1 << (bits.Len(uint(size)) - 4)
	return (size + step - 1) / step * step
}

// write returns nil if it cannot.
func (s *Spill) write(data []byte) *extent {
	s.mu.Lock()
	defer s.mu.Unlock()
	if !s.failed.IsZero() && time.Since(s.failed) < spillRetry {
		return nil
	}
	room, offset := roomFor(len(data)), s.end
	free := s.free[room]
	if len(free) > 0 {
		offset = free[len(free)-1]
	}
	if err := s.writeAt(data, offset); err != nil {
		if s.failed.IsZero() {
			s.log.Warn("long texts stay in memory, for want of a scratch file; free some disk, or set TMPDIR",
				"error", err)
		}
		s.failed = time.Now()
		return nil
	}
	if len(free) > 0 {
		s.free[room] = free[:len(free)-1]
	} else {
		s.end += int64(room)
	}
	s.used++
	e := &extent{spill: s, file: s.file, offset: offset, size: len(data), sum: crc32.Checksum(data, castagnoli)}
	runtime.AddCleanup(e, func(offset int64) { s.release(offset, room) }, offset)
	return e
}

func (s *Spill) writeAt(data []byte, offset int64) (err error) {
	if s.file == nil {
		s.file, err = unnamedFile(s.dir)
		if err != nil {
			return err
		}
	}
	_, err = s.file.WriteAt(data, offset)
	return err
}

// release closes the file with its last line, which gives the disk back.
func (s *Spill) release(offset int64, room int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.free[room] = append(s.free[room], offset)
	s.used--
	if s.used == 0 {
		_ = s.file.Close() // Nothing in it matters.
		s.file, s.end = nil, 0
		clear(s.free)
	}
}

func (e *extent) read() ([]byte, error) {
	data := make([]byte, e.size)
	_, err := e.file.ReadAt(data, e.offset)
	if err == nil && crc32.Checksum(data, castagnoli) != e.sum {
		err = errors.New("it fails its checksum")
	}
	runtime.KeepAlive(e)
	if err != nil {
		e.spill.unreadable.Store(true)
		return nil, fmt.Errorf("%w: %w", ErrSpillUnreadable, err)
	}
	return data, nil
}
