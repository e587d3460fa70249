package tap

import (
	"errors"
	"io"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"syscall"
	"time"
)

const (
	readBytes = 64 << 10
	// drainBytes is all that a pipe can hold. A drain stops there, since the command may be printing still.
	drainBytes = 1 << 20
	// maxUnpassed bounds what drains hold for a reader that has stalled.
	maxUnpassed = 16 << 20
)

// stream carries one of a command's outputs. Reads never block, so that a drain can take its turn at any time.
type stream struct {
	// commands is the end that the command writes to, and ours the other.
	commands, ours *os.File
	raw            syscall.RawConn
	see            io.Writer
	// passed is closed once no more will be passed on.
	passed chan struct{}
	lost   atomic.Bool

	mu       sync.Mutex
	unpassed []byte
	ended    bool
}

func newStream(out *os.File, see io.Writer) (*stream, error) {
	ours, commands, err := openLike(out)
	if err != nil {
		return nil, err
	}
	s := &stream{commands: commands, ours: ours, see: see, passed: make(chan struct{})}
	s.raw, _ = ours.SyscallConn() // It fails only for a nil file.
	go s.pass(out)
	go followSize(out, commands, s.passed)
	return s, nil
}

// pass reads no more while it waits for out, so a slow reader slows the command as it would have.
func (s *stream) pass(out *os.File) {
	defer close(s.passed)
	var data []byte
	for ended := false; !ended; {
		err := s.raw.Read(func(fd uintptr) bool { return s.take(fd) > 0 })
		if err != nil && !errors.Is(err, os.ErrDeadlineExceeded) {
			return
		}
		_ = s.ours.SetReadDeadline(time.Time{}) // Before the swap, so that no drain is missed.
		s.mu.Lock()
		data, s.unpassed, ended = s.unpassed, data[:0], s.ended
		s.mu.Unlock()
		if len(data) == 0 {
			continue
		}
		_, err = out.Write(data)
		if err != nil {
			s.lost.Store(true)
		}
		if errors.Is(err, syscall.EPIPE) { // Any other fault may pass.
			s.drain(true)
			_ = s.ours.Close()
			return
		}
	}
}

// take reads what is there, and returns how much that was.
func (s *stream) take(fd uintptr) int {
	s.mu.Lock()
	defer s.mu.Unlock()
	had := len(s.unpassed)
	if had > maxUnpassed {
		return 0
	}
	s.unpassed = slices.Grow(s.unpassed, readBytes)
	fresh := s.unpassed[had : had+readBytes]
	n := readNow(fd, fresh)
	if n > 0 {
		_, _ = s.see.Write(fresh[:n])
		s.unpassed = s.unpassed[:had+n]
	}
	return n
}

// drain takes all that is there, and wakes pass.
func (s *stream) drain(last bool) {
	_ = s.raw.Control(func(fd uintptr) { // It fails if the reader has left.
		for taken, n := 0, 1; n > 0 && taken < drainBytes; taken += n {
			n = s.take(fd)
		}
	})
	s.mu.Lock()
	s.ended = s.ended || last
	s.mu.Unlock()
	_ = s.ours.SetReadDeadline(time.Now())
}

func (s *stream) close() { _, _ = s.commands.Close(), s.ours.Close() }
