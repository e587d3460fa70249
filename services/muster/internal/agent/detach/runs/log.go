package runs

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire/link"
)

// A log is numbered parts, of which only the last grows. So a reader needs no
// lock, and can tell by the numbers when it has missed some.
const (
	partPrefix = "log."
	partBytes  = 1 << 20
	keptParts  = 8
	followPace = 50 * time.Millisecond
)

func (r *Run) part(n int) string { return filepath.Join(r.dir, partPrefix+strconv.Itoa(n)) }

// Log is the writing end of a run's log.
type Log struct {
	run        *Run
	file       *os.File
	part, size int
}

// Log returns the log for writing. There must be only one.
func (r *Run) Log() *Log { return &Log{run: r} }

// Append drops what cannot be written, because a full disk must not stop the agent.
func (l *Log) Append(data []byte) {
	for len(data) > 0 {
		if l.file == nil || l.size == partBytes {
			_ = os.Remove(l.run.part(l.part + 1 - keptParts))
			next, err := os.OpenFile(l.run.part(l.part+1), os.O_WRONLY|os.O_CREATE, 0o600)
			if err != nil {
				return
			}
			_ = l.file.Close()
			l.file, l.part, l.size = next, l.part+1, 0
		}
		n, err := l.file.Write(data[:min(len(data), partBytes-l.size)])
		l.size, data = l.size+n, data[n:]
		if err != nil {
			return
		}
	}
}

// CopyLog writes what is kept of the log to w, and calls gap wherever some is
// gone. With follow, it goes on until the run or ctx has ended.
func (r *Run) CopyLog(ctx context.Context, w io.Writer, follow bool, gap func()) error {
	var file *os.File
	defer func() { _ = file.Close() }()
	for current := 0; ; {
		// Look before reading: what ended the run, or this part, came after its last byte.
		last := !follow || !r.Running()
		later, err := r.partsAfter(current)
		if err == nil && file != nil {
			_, err = io.Copy(w, file)
		}
		if err != nil {
			return err
		}
		for _, n := range later {
			next, err := os.Open(r.part(n))
			if errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return fmt.Errorf("read the log: %w", err)
			}
			_ = file.Close()
			if n != current+1 {
				gap()
			}
			file, current = next, n
			if _, err := io.Copy(w, file); err != nil {
				return err
			}
		}
		if last || !link.Sleep(ctx, followPace) {
			return nil
		}
	}
}

func (r *Run) partsAfter(current int) ([]int, error) {
	files, err := os.ReadDir(r.dir)
	if err != nil {
		return nil, fmt.Errorf("read the log: %w", err)
	}
	var parts []int
	for _, file := range files {
		if n, err := strconv.Atoi(strings.TrimPrefix(file.Name(), partPrefix)); err == nil && n > current {
			parts = append(parts, n)
		}
	}
	slices.Sort(parts)
	return parts, nil
}
