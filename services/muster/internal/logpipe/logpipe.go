// Package logpipe keeps a reader of this process's log, who has left or stopped reading, from ending or stalling it.
package logpipe

import (
	"bytes"
	"fmt"
	"io"
	"os"
	"os/signal"
	"sync"
	"syscall"
	"time"
)

const (
	// maxBacklog is how many bytes may wait for a reader. Lines beyond it are dropped, and counted.
	maxBacklog = 1 << 20
	// writePatience is how long a line is waited for, so that it keeps its place among other output.
	writePatience = 100 * time.Millisecond
	flushPatience = time.Second
)

// Stdout and Stderr are for what a long-running command says about itself, and not for output that is its purpose.
var (
	Stdout = New(os.Stdout)
	Stderr = New(os.Stderr)
)

// SurviveClosed makes a write to a closed pipe fail, rather than end the process.
// The signal is caught and not ignored, since child processes would inherit that.
func SurviveClosed() { signal.Notify(make(chan os.Signal, 1), syscall.SIGPIPE) }

// Writer passes lines on in order, and never fails or waits for long. It is safe for concurrent use.
type Writer struct {
	out io.Writer

	mu      sync.Mutex
	backlog [][]byte
	bytes   int
	dropped int
	report  func(lines int)
	// drained is closed once the backlog is written. It is nil while there is none.
	drained chan struct{}
}

// New returns a writer to out.
func New(out io.Writer) *Writer {
	w := &Writer{out: out}
	w.report = func(lines int) { fmt.Fprintf(w, "muster: %d lines were dropped, since nothing read them\n", lines) }
	return w
}

// OnDrop replaces how dropped lines are reported, which is done once the reader has caught up.
func (w *Writer) OnDrop(report func(lines int)) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.report = report
}

// Write takes whole lines.
func (w *Writer) Write(line []byte) (int, error) {
	wait(w.add(line), writePatience)
	return len(line), nil
}

// add returns what to wait for, which is nil if the reader is behind already.
func (w *Writer) add(line []byte) <-chan struct{} {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.bytes >= maxBacklog {
		w.dropped++
		return nil
	}
	w.backlog = append(w.backlog, bytes.Clone(line))
	w.bytes += len(line)
	if w.drained != nil {
		return nil
	}
	w.drained = make(chan struct{})
	go w.drain()
	return w.drained
}

func (w *Writer) drain() {
	w.mu.Lock()
	defer w.mu.Unlock()
	for len(w.backlog) > 0 {
		line := w.backlog[0]
		w.mu.Unlock()
		_, _ = w.out.Write(line) // There is nowhere to say that it failed.
		w.mu.Lock()
		w.backlog = w.backlog[1:]
		w.bytes -= len(line)
		if dropped, report := w.dropped, w.report; dropped > 0 && len(w.backlog) == 0 {
			w.dropped = 0
			w.mu.Unlock()
			report(dropped)
			w.mu.Lock()
		}
	}
	close(w.drained)
	w.backlog, w.drained = nil, nil
}

// Flush gives the reader a moment to take what is left. Call it before the process exits.
func (w *Writer) Flush() {
	w.mu.Lock()
	drained := w.drained
	w.mu.Unlock()
	wait(drained, flushPatience)
}

func wait(done <-chan struct{}, patience time.Duration) {
	if done == nil {
		return
	}
	select {
	case <-done:
	case <-time.After(patience):
	}
}
