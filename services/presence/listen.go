package presence

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/silence"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// A period lasts usualPeriod, or as little as minPeriod if a beat waits for its
	// answer. One that lasts over maxPeriod attests nothing: we may have been paused.
	usualPeriod = 100 * time.Millisecond
	minPeriod   = 4 * time.Millisecond
	maxPeriod   = 500 * time.Millisecond
	// emptyPeriod is for a fleet with no sessions, whose digests only say that we listen.
	emptyPeriod = 250 * time.Millisecond

	// The marker is a beat of an agent whose name nobody can have.
	markerAgent  wire.Agent = "_"
	markerSuffix            = "." + string(markerAgent) + ".beat"
)

// cut is a period that has been closed.
type cut struct {
	period
	through wire.Fence
	seq     uint64
	at      time.Time
}

func (p *presence) marker() string { return fmt.Sprintf("%s.%d", p.secret, p.period.number) }

// mark closes the period if this is its marker. The marker came through the
// beats' own subscription, so every beat that reached NATS before it has been heard.
func (p *presence) mark(marker []byte) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if string(marker) == p.marker() && len(p.cuts) == 0 {
		_ = p.catchUp()
		p.cuts <- cut{period: p.period, through: p.n, seq: p.seq, at: time.Now()}
		p.period = period{number: p.period.number + 1, heard: make([]wire.Fence, 0, len(p.period.heard))}
		select {
		case p.period.beats = <-p.spare:
		default:
		}
	}
}

// listen cuts, stores and answers one period after another.
func (w *listener) listen(ctx context.Context, verdicts chan<- []beat) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for start, faults := time.Now(), w.faults(); ; {
		select {
		case <-ctx.Done():
			return nil
		case <-timer.C:
		case <-w.asked:
			link.Sleep(ctx, minPeriod-time.Since(start))
		}
		sent := time.Now()
		c, drained := w.cut(ctx, timer)
		d := silence.Digest{Through: c.through, Seq: c.seq}
		if now := w.faults(); !drained || now != faults || c.at.Sub(start) > maxPeriod || c.at.Before(sent) {
			d.Gap, start, faults = true, c.at, now
		} else {
			// We vouch up to the marker's sending, but a beat may be as late as its arrival.
			d.Listened, d.Stamp = wire.ToMillis(sent.Sub(start)), wire.ToMillis(c.at.Sub(start))+1
			start = start.Add(d.Listened.Duration())
		}
		if err := w.store(ctx, d, c.heard); err != nil {
			return err
		}
		w.mu.Lock()
		w.counted = c.number
		err := w.catchUp()
		w.countListening(d)
		beats := w.judge(c.beats, w.term.Now())
		period := usualPeriod
		if len(w.members) == 0 {
			period = emptyPeriod
		}
		if len(w.beaten) > 0 {
			w.outdated.raise()
		}
		w.mu.Unlock()
		if err != nil {
			return err
		}
		if len(beats) > 0 {
			select {
			case verdicts <- beats:
			case <-ctx.Done():
			}
		}
		timer.Reset(min(link.UntilTick(period), period-time.Since(sent)))
	}
}

// cut closes the period with a marker, or without one if that does not come back in time.
func (w *listener) cut(ctx context.Context, timer *time.Timer) (c cut, drained bool) {
	w.mu.Lock()
	marker, early := []byte(w.marker()), len(w.cuts) > 0
	w.mu.Unlock()
	if early { // Somebody else sent the marker. Take that cut, or we would stay one behind for good.
		return <-w.cuts, false
	}
	// It is sent the way that digests are stored, so it arrives only if the majority's beats do.
	_ = w.term.Backstage.Publish(wire.Beat.Subject(w.term.Fleet(), markerAgent), marker) // Then it does not come back.
	timer.Reset(maxPeriod)
	select {
	case c = <-w.cuts:
		return c, true
	case <-timer.C:
	case <-ctx.Done():
	}
	w.mark(marker)
	return <-w.cuts, false
}

// faults counts the events in which beats may have been lost.
func (w *listener) faults() uint64 {
	dropped, _ := w.beats.Dropped()
	return uint64(dropped) + w.term.Conn.Stats().Reconnects
}

// store splits a period among digests. Only the last moves the clock, so no
// session lapses before all that was heard has been counted.
func (w *listener) store(ctx context.Context, last silence.Digest, heard []wire.Fence) error {
	slices.Sort(heard)
	for ; len(heard) > maxHeard; heard = heard[maxHeard:] {
		if err := w.append(ctx, &silence.Digest{
			Through: last.Through, Seq: last.Seq, Stamp: last.Stamp, Heard: heard[:maxHeard],
		}); err != nil {
			return err
		}
	}
	last.Heard = heard
	return w.append(ctx, &last)
}
