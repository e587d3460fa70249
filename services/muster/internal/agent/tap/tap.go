// Package tap stands between a command and this process's standard output and error, to see what the command
// prints. A command that would have had a terminal is given one, and one whose reader has left finds its pipe closed.
package tap

import (
	"context"
	"fmt"
	"io"
	"os"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/command"
)

// stalledFor is how long a reader that has stalled may hold up a command's end, once that is no longer waited for.
const stalledFor = time.Second

// Tap has the files for one command.
type Tap struct {
	Stdout, Stderr *os.File
	streams        []*stream
}

// Open returns a tap that shows both streams to see, which must be quick and safe for concurrent use.
func Open(see io.Writer) (*Tap, error) {
	t := &Tap{}
	var err error
	t.Stdout, err = t.add(os.Stdout, see)
	t.Stderr = t.Stdout // Only what is written to one file keeps its order.
	if err == nil && !sameFile(os.Stdout, os.Stderr) {
		t.Stderr, err = t.add(os.Stderr, see)
	}
	if err != nil {
		t.Close(context.Background())
		return nil, err
	}
	return t, nil
}

func sameFile(a, b *os.File) bool {
	first, _ := a.Stat()
	second, _ := b.Stat()
	return os.SameFile(first, second) // It is false if either is missing.
}

func (t *Tap) add(out *os.File, see io.Writer) (*os.File, error) {
	if command.CheckOutput("output", out) != nil {
		return out, nil //nolint:nilerr // The command must meet that fault itself, or it would never show.
	}
	s, err := newStream(out, see)
	if err != nil {
		return nil, fmt.Errorf("capture the command's output: %w", err)
	}
	t.streams = append(t.streams, s)
	return s.commands, nil
}

// Drain returns once all that the command has printed so far has been seen. It waits for no reader.
func (t *Tap) Drain() {
	for _, s := range t.streams {
		s.drain(false)
	}
}

// Close follows the command's end. It returns once all has been seen, and passed on unless ctx has ended.
func (t *Tap) Close(ctx context.Context) {
	ctx, cancel := link.Linger(ctx, stalledFor)
	defer cancel()
	for _, s := range t.streams {
		s.drain(true)
	}
	for _, s := range t.streams {
		select {
		case <-s.passed:
		case <-ctx.Done():
		}
		s.close()
	}
}

// Lost reports whether a write failed that would have been the command's own.
func (t *Tap) Lost() bool {
	return slices.ContainsFunc(t.streams, func(s *stream) bool { return s.lost.Load() })
}

// Noticing is a writer that only tells of each write.
type Noticing func()

func (n Noticing) Write(data []byte) (int, error) {
	n()
	return len(data), nil
}
