package muster

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v4"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// keepAlive beats until the session ends.
func (s *Session) keepAlive(opened, expiry time.Time) {
	expire := time.AfterFunc(time.Until(expiry), func() {
		s.end(&wire.Error{
			Code: ErrNotLive, Reason: wire.ReasonExpired, Message: "session " + string(s.id) + " reached its lifetime",
		})
	})
	defer expire.Stop()
	interval := s.info.Interval.Duration()
	next := time.NewTimer(time.Until(opened.Add(interval)))
	defer next.Stop()
	var retries backoff.BackOff
	for {
		select {
		case <-s.ctx.Done():
			return
		case <-next.C:
		case <-s.urgent:
		}
		sent := time.Now()
		s.unanswered.Store(true)
		if s.beat(sent) == nil {
			s.unanswered.Store(false)
			retries = nil
			next.Reset(time.Until(sent.Add(interval)))
			continue
		}
		if retries == nil {
			retries = link.Backoff(min(interval/2, 2*time.Second))
		}
		next.Reset(retries.NextBackOff())
	}
}

func (s *Session) beatNow() {
	select {
	case s.urgent <- struct{}{}:
	default:
	}
}

func (s *Session) beat(sent time.Time) error {
	s.mu.Lock()
	request := wire.BeatRequest{Session: s.id, Fences: slices.Collect(maps.Keys(s.leases))}
	request.Progress, s.progress.made = s.progress.made, false
	s.mu.Unlock()
	body, err := encode(&request)
	if err != nil {
		return err
	}
	// Leave time to reconnect and beat again within the grace.
	timeout := min((s.info.Grace-s.info.Interval).Duration()/2, attemptTimeout)
	reply, err := send[wire.BeatReply](s.ctx, s.client, s.to(wire.Beat), link.Request{Body: body, Timeout: timeout})
	if errors.Is(err, context.DeadlineExceeded) {
		// A connection that has gone dark without closing looks like no other fault.
		s.client.mover.Leave(wire.Beat, sent)
	}
	if err != nil {
		s.mu.Lock()
		s.progress.made = s.progress.made || request.Progress
		s.mu.Unlock()
		return s.notice(err)
	}
	s.mu.Lock()
	for _, fence := range reply.Lost {
		s.lose(fence, ErrRevoked)
	}
	s.mu.Unlock()
	s.extendTrust(sent)
	if reply.Retiring != nil {
		s.retire(reply.Retiring)
	}
	return nil
}

// extendTrust counts an answered beat, or the opening, from when it was sent.
func (s *Session) extendTrust(sent time.Time) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.checkTrust() // Trust that has lapsed never returns, even if its timer is late.
	grace := s.info.Grace.Duration()
	s.trust = sent.Add(grace - grace/10)
	if s.trust.After(s.limit) {
		s.trust = s.limit
	}
	s.watchTrust()
	s.announce()
}

// whenTrusted calls hold, under the lock, to put a grant in the care of the session's
// trust. A grant proves nothing about silence, so after an outage that takes an answered beat.
func (s *Session) whenTrusted(ctx context.Context, hold func()) error {
	s.mu.Lock()
	for !time.Now().Before(s.trust) {
		changed := s.changes()
		s.mu.Unlock()
		if !time.Now().Before(s.limit) {
			return fmt.Errorf("%w: the session's lifetime is all but over", ErrLapsed)
		}
		s.beatNow()
		select {
		case <-changed:
		case <-ctx.Done():
			return unanswered{what: "it was granted, but no beat was answered", cause: ctx.Err()}
		}
		s.mu.Lock()
	}
	defer s.mu.Unlock()
	hold()
	s.watchTrust()
	return nil
}

// holding reports whether anything depends on trust. The caller holds the lock.
func (s *Session) holding() bool { return len(s.leases) > 0 || s.attempt != nil }

// checkTrust ends every lease, and the attempt, if trust has run out. The caller holds the lock.
func (s *Session) checkTrust() {
	if !s.holding() || time.Now().Before(s.trust) {
		return
	}
	for fence := range s.leases {
		s.lose(fence, ErrLapsed)
	}
	if s.attempt != nil {
		s.attempt.end(ErrLapsed)
		s.attempt = nil
	}
}

// watchTrust arranges for checkTrust to run in time. The caller holds the lock.
func (s *Session) watchTrust() {
	switch {
	case !s.holding() && s.lapse != nil:
		s.lapse.Stop()
	case !s.holding():
	case s.lapse != nil:
		s.lapse.Reset(time.Until(s.trust))
	default:
		s.lapse = time.AfterFunc(time.Until(s.trust), func() {
			s.mu.Lock()
			defer s.mu.Unlock()
			s.checkTrust()
		})
	}
}

// lose stops trusting a lease. It stays reserved until its holder releases it.
// The caller holds the lock.
func (s *Session) lose(fence wire.Fence, cause error) {
	if lease, ok := s.leases[fence]; ok {
		delete(s.leases, fence)
		lease.end(cause)
	}
}
