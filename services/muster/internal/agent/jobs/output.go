package jobs

import (
	"context"
	"errors"
	"sync"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/tap"
	"github.com/muster/muster/services/muster/internal/coding/socket"
)

// watchOutput has the job's output kept for the attempt, or else only counted as progress, if that is needed.
func (w *Worker) watchOutput(job *Job, a *muster.Attempt) {
	switch {
	case !w.NoOutput:
		job.Output, job.Flush = a.Output(), a.Output().Flush
	case a.Info().Attempt.Stall > 0:
		job.Output, job.Flush = tap.Noticing(a.Progress), func(context.Context) error { return nil }
	}
}

// storeOutput waits until what the command printed is stored. If it cannot be, it says so, but not for each item.
func (w *Worker) storeOutput(ctx context.Context, s *Server, a *muster.Attempt) {
	if w.NoOutput {
		return
	}
	err := a.Output().Flush(ctx)
	if err == nil || errors.Is(err, muster.ErrStaleFence) || w.saidUnkept {
		return
	}
	w.saidUnkept = true
	s.Say("items go on, but the output of %s is not stored: %v", a.Item().Short(), err)
}

// runTapped returns once the job's Output has been shown all that the command printed.
func (s *Server) runTapped(
	ctx context.Context, cmd command.Command, job Job,
) (ended proc.Exit, lost bool, err error) {
	t, err := tap.Open(job.Output)
	if err != nil {
		return ended, false, err
	}
	cmd.Stdout, cmd.Stderr = t.Stdout, t.Stderr
	path, stop := s.serveFlushes(ctx, t, job.Flush)
	defer stop()
	cmd.Env = command.WithVariables(cmd.Env, link.WorkerVariable+"="+path)
	ended, err = s.start(ctx, cmd, job)
	t.Close(ctx)
	return ended, t.Lost(), err
}

// serveFlushes lets a command that is about to end its own attempt have its output stored first, and a
// hook tell of progress. It returns the socket's path, and what ends the service. Without a socket, that output is
// stored a moment later.
func (s *Server) serveFlushes(ctx context.Context, t *tap.Tap, flush func(context.Context) error) (string, func()) {
	listener, err := socket.ListenAsWorker()
	if err != nil {
		return "", func() {}
	}
	ctx, cancel := context.WithCancel(ctx)
	var serving sync.WaitGroup
	serving.Go(func() {
		defer func() { _ = listener.Close() }() // Nobody may be left waiting for a listener that has failed.
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			s.Progress()
			t.Drain()
			_ = flush(ctx) // The worker tells of any trouble when the command has ended.
			_ = conn.Close()
		}
	})
	return listener.Addr().String(), func() {
		cancel()
		_ = listener.Close()
		serving.Wait()
	}
}
