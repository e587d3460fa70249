package muster

import (
	"bytes"
	"context"
	"errors"
	"sync"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// outputPause is the least time for which output is gathered, and outputRate the most that is sent in a second.
	outputPause = 200 * time.Millisecond
	outputRate  = wire.KeptOutputBytes
	// outputRetry is the pause after a failure.
	outputRetry = time.Second
	maxUnsent   = 4 * wire.KeptOutputBytes
)

var errNotOurs = errors.New("another process keeps this attempt's output; print to standard output instead")

// OutputWriter keeps the last [wire.KeptOutputBytes] that an attempt writes, for [Client.Output]. It sends them in
// the background, and before the attempt is completed, failed, released or made to wait. It is safe for concurrent use.
type OutputWriter struct {
	attempt *Attempt
	// sending is held by whoever sends.
	sending chan struct{}

	mu sync.Mutex
	// unsent ends at size. It may have more than will be kept, so that a flood is seldom moved.
	unsent []byte
	size   int64
	// pumping is set while it is being sent in the background.
	pumping bool
	// refusal is why nothing more can be stored.
	refusal error
	failed  failedFlush
}

// failedFlush has left so much to the background, and no later flush waits for the same again.
type failedFlush struct {
	size int64
	err  error
}

// Output returns where to write what the attempt prints. It stores nothing for a [Client.SurroundingAttempt],
// whose worker keeps what this process prints.
func (a *Attempt) Output() *OutputWriter {
	w := &OutputWriter{attempt: a, sending: make(chan struct{}, 1)}
	if a.session == nil {
		w.refusal = errNotOurs
	}
	a.output.CompareAndSwap(nil, w)
	return a.output.Load()
}

// storeOutput comes before each request that may end the attempt. No trouble with output is a reason not to send that.
func (a *Attempt) storeOutput(ctx context.Context) {
	if a.session == nil {
		link.AskForFlush(ctx)
	} else if w := a.output.Load(); w != nil {
		_ = w.Flush(ctx)
	}
}

// Write never waits for the mesh, and never fails. It counts as [Attempt.Progress].
func (w *OutputWriter) Write(data []byte) (int, error) {
	if len(data) == 0 {
		return 0, nil
	}
	w.attempt.Progress()
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.refusal != nil {
		return len(data), nil
	}
	w.size += int64(len(data))
	w.unsent = append(w.unsent, last(data, wire.KeptOutputBytes)...)
	if len(w.unsent) > maxUnsent {
		w.unsent = append(w.unsent[:0], last(w.unsent, wire.KeptOutputBytes)...)
	}
	if !w.pumping {
		w.pumping = true
		w.attempt.actor.client.spawn(w.pump)
	}
	return len(data), nil
}

func last(data []byte, n int64) []byte { return data[max(0, int64(len(data))-n):] }

// Flush returns once all that was written is stored, or else why it is not. It waits through an outage of the
// mesh while ctx lasts, but leaves time to end an attempt that has a limit.
func (w *OutputWriter) Flush(ctx context.Context) error {
	if left := time.Until(w.attempt.deadline); left > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeout(ctx, left/2)
		defer cancel()
	}
	w.mu.Lock()
	size, pending, refusal, failed := w.size, len(w.unsent) > 0, w.refusal, w.failed
	w.mu.Unlock()
	switch {
	case !pending:
		return refusal
	case failed.size == size:
		return failed.err
	}
	_, err := w.send(ctx)
	for workIsAway(err) && link.Sleep(ctx, outputPause) {
		_, err = w.send(ctx)
	}
	if err != nil {
		w.mu.Lock()
		defer w.mu.Unlock()
		w.failed = failedFlush{size: size, err: err}
	}
	return err
}

// workIsAway tells an outage, in which the attempt could not be ended either, from trouble with output alone.
func workIsAway(err error) bool {
	_, away := errors.AsType[unanswered](err)
	return away
}

// pump sends until a pause leaves nothing to.
func (w *OutputWriter) pump() {
	ctx := w.attempt.actor.client.ctx
	for pause := outputPause; link.Sleep(ctx, pause) && w.keepPumping(); {
		sent, err := w.send(ctx)
		pause = max(outputPause, time.Second*time.Duration(sent)/outputRate)
		if err != nil {
			pause = outputRetry
		}
	}
}

// keepPumping reports whether there is more to send. If not, the next write starts another pump.
func (w *OutputWriter) keepPumping() bool {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.pumping = len(w.unsent) > 0
	return w.pumping
}

// send stores what is unsent when its turn comes, and returns how much that was.
func (w *OutputWriter) send(ctx context.Context) (int, error) {
	select {
	case w.sending <- struct{}{}:
		defer func() { <-w.sending }()
	case <-ctx.Done():
		return 0, unanswered{what: "the output is not yet stored", cause: ctx.Err()}
	}
	w.mu.Lock()
	data := bytes.Clone(last(w.unsent, wire.KeptOutputBytes))
	offset, err := w.size-int64(len(data)), w.refusal
	w.mu.Unlock()
	for rest := data; err == nil && len(rest) > 0; {
		part := rest[:min(len(rest), wire.MaxOutputPartBytes)]
		err = w.sendPart(ctx, offset, part)
		rest, offset = rest[len(part):], offset+int64(len(part))
	}
	return len(data), err
}

func (w *OutputWriter) sendPart(ctx context.Context, offset int64, part []byte) error {
	a := w.attempt
	to, request := a.actor.to(wire.OutputAppend), &wire.AppendOutputRequest{
		InSession: a.actor.inSession(), Item: a.item, Fence: a.fence, Offset: offset, Data: part,
	}
	_, err := askAboutOutput[wire.EmptyReply](ctx, a.actor.client, to, wire.ItemRef(a.item), request)
	w.mu.Lock()
	defer w.mu.Unlock()
	switch {
	case err == nil:
		w.unsent = last(w.unsent, w.size-offset-int64(len(part)))
	case link.Final(err):
		w.unsent, w.refusal = nil, err
	}
	return err
}
