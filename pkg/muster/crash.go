package muster

import (
	"context"
	"runtime"
	"time"
)

const (
	// crashCode is what a Go program exits with after a panic.
	crashCode = 2
	crashNote = "its program panicked, or a handler did not return"
)

// panicking reports whether its caller runs because of a panic: deferred itself, or within two calls of something that
// was. Unlike recover it leaves the panic as it is. It looks no further, since a program that has recovered may go on
// from inside its deferred function.
func panicking() bool {
	const own = 3 // runtime.Callers, this, and its caller.
	callers := make([]uintptr, 3)
	frames := runtime.CallersFrames(callers[:runtime.Callers(own, callers)])
	for {
		frame, more := frames.Next()
		if frame.Function == "runtime.gopanic" {
			return true
		}
		if !more {
			return false
		}
	}
}

// crash marks an attempt whose handler did not return. If the session ends next, the mesh counts a crash.
// If the program goes on instead, the attempt fails: at its next take, or when a dead one would have been missed.
func (a *Attempt) crash() {
	a.crashed.Store(true)
	a.end(ErrClosed)
	s := a.session
	s.client.spawn(func() {
		select {
		case <-s.ctx.Done():
		case <-time.After(s.info.Grace.Duration()):
			s.failCrashed(s.ctx)
		}
	})
}

// crashedAttempt returns the session's attempt if its handler did not return, or else nil.
func (s *Session) crashedAttempt() *Attempt {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.attempt == nil || !s.attempt.crashed.Load() {
		return nil
	}
	return s.attempt
}

func (s *Session) failCrashed(ctx context.Context) {
	if a := s.crashedAttempt(); a != nil {
		_ = a.Release(ctx, crashNote) // It goes on in the background.
	}
}
