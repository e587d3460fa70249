package muster

import (
	"context"
	"errors"
	"time"
)

// progress is what a session has yet to tell of its own.
type progress struct {
	// made is set until a beat says so.
	made bool
	// due is when the last beat that was asked for on its account is or was sent.
	due time.Time
}

// Progress says that the session is getting on, so that neither it nor its attempt is taken for stalled. Call it as
// often as you like: it rides on a beat, and does nothing unless the session or its item has a limit on stalling.
func (s *Session) Progress() {
	s.mu.Lock()
	defer s.mu.Unlock()
	limit := s.info.Stall
	if a := s.attempt; a != nil {
		if own := a.info.Attempt.Stall; own != 0 && (limit == 0 || own < limit) {
			limit = own
		}
	}
	if limit == 0 || s.progress.made {
		return
	}
	pause := max(0, time.Until(s.progress.due.Add(limit.Duration()/8)))
	s.progress = progress{made: true, due: time.Now().Add(pause)}
	time.AfterFunc(pause, s.beatNow)
}

// Progress is [Session.Progress] for an attempt that this process took. In any other, record a note.
func (a *Attempt) Progress() {
	if a.session != nil {
		a.session.Progress()
	}
}

// unstall tells the mesh that the work on an attempt has stopped, in case its session shows as stalled by it.
func (a *Attempt) unstall() {
	s := a.session
	if s == nil || a.info.Attempt.Stall == 0 || !errors.Is(context.Cause(a.ctx), ErrStaleFence) {
		return
	}
	s.mu.Lock()
	s.progress.made = true
	s.mu.Unlock()
	s.beatNow()
}
