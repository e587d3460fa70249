package notify

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

const (
	// A steady trickle is cut off after this many quiet periods, or two beat intervals if that is longer.
	maxQuiets   = 15
	maxInterval = time.Minute
)

// gatherer sums a ledger's alarms up in an outbox. It does no I/O, and changes nothing of the ledger's.
type gatherer struct {
	box      ledger.Outbox
	quiet    time.Duration
	interval time.Duration
	mutes    map[wire.Key]*ledger.Entry
	// first and last are when what is waiting began and last grew, and unsaved when the outbox
	// began to differ from the ledger's.
	first, last, unsaved time.Time
	// test is the serial of a test that is to be sent, or 0.
	test uint64
	// pages is set if each alarm that stands gets an incident of its own.
	pages bool
}

func newGatherer(box ledger.Outbox, quiet time.Duration, state *ledger.State, now time.Time) gatherer {
	waiting, held := wire.AlarmSummary{}, map[wire.Key]int{}
	merge(&waiting, box.Waiting)
	maps.Copy(held, box.Held)
	box.Waiting, box.Held, box.Incidents = waiting, held, slices.Clone(box.Incidents)
	g := gatherer{
		box: box, quiet: quiet, interval: state.Settings().Interval.Duration(), mutes: map[wire.Key]*ledger.Entry{},
	}
	for e := range state.All(wire.KindMute) {
		g.mutes[e.Key] = e
	}
	if w := box.Waiting; w.Count+w.Repeats+w.Muted+w.SetAside > 0 || w.Incomplete {
		g.first, g.last = now, now
	}
	for key := range held {
		if g.mutes[key] == nil {
			g.release(key, now)
		}
	}
	return g
}

// apply takes the next frame.
func (g *gatherer) apply(frame *ledger.Frame, now time.Time) {
	for _, e := range frame.Entries {
		switch {
		case isNews(e):
			g.take(e, now)
		case e.Type == wire.FactAlarmSuppressed:
			g.repeat(e, now)
		case e.Type == wire.FactAlarmCleared:
			g.resolve(ledger.As[wire.Alarm](e), now)
		case e.Type == wire.FactMuteSet:
			g.mutes[e.Key] = e
		case e.Type == wire.FactMuteLifted || e.Type == wire.FactMuteExpired:
			g.release(e.Key, now)
		case e.Type == wire.FactSettingsChanged:
			g.interval = ledger.As[wire.Settings](e).Interval.Duration()
		case e.Type == ledger.FactProbeAsked && e.Key == ledger.KindProbe.Key(string(g.box.Name)):
			g.test = ledger.As[wire.TestReply](e).Serial
		}
		g.box.Read.Seq, g.box.Read.N = frame.Seq, e.N
	}
}

// isNews reports whether a fact raises an alarm, or tells what a dedupe window held back.
func isNews(e *ledger.Entry) bool { return e.Type == wire.FactAlarmRaised || ledger.Summary(e) != nil }

// take adds a piece of news to what is waiting, unless it is old or muted.
func (g *gatherer) take(e *ledger.Entry, now time.Time) {
	if g.box.Read.Covers(e) {
		return
	}
	g.box.Read.N = e.N
	alarm := *ledger.As[wire.Alarm](e)
	news := summaryOf(alarm)
	if held := ledger.Summary(e); held != nil {
		news = wire.AlarmSummary{Repeats: held.Count, HeldBack: []wire.HeldBack{*held}}
	}
	for _, scope := range []wire.MuteScope{
		{}, {Kind: alarm.Kind}, {Agent: alarm.Agent}, {Agent: alarm.Agent, Kind: alarm.Kind},
	} {
		if mute := g.mutes[scope.Key()]; mute != nil && mute.N < e.N && e.At.Before(ledger.As[wire.Mute](mute).Until) {
			g.box.Held[mute.Key] += news.Count + news.Repeats
			g.unsaved = cmp.Or(g.unsaved, now)
			return
		}
	}
	if news.Count > 0 && g.follow(alarm, now) {
		return
	}
	merge(&g.box.Waiting, news)
	g.grew(now)
}

// repeat brings a sampled alarm's count of repeats up to date, since the many sessions of one agent raise only one.
func (g *gatherer) repeat(e *ledger.Entry, now time.Time) {
	latest := ledger.As[wire.Alarm](e)
	for i, alarm := range g.box.Waiting.Sample {
		if alarm.Agent == latest.Agent && alarm.Kind == latest.Kind && alarm.At.Equal(latest.At) &&
			alarm.Since < latest.Since {
			g.box.Waiting.Sample[i].Since = latest.Since
			g.grew(now)
		}
	}
}

// release ends a mute, and has what it held counted in the next notification.
func (g *gatherer) release(key wire.Key, now time.Time) {
	if held := g.box.Held[key]; held > 0 {
		g.box.Waiting.Muted += held
		g.grew(now)
	}
	delete(g.box.Held, key)
	delete(g.mutes, key)
}

func (g *gatherer) grew(now time.Time) {
	g.first, g.last, g.unsaved = cmp.Or(g.first, now), now, cmp.Or(g.unsaved, now)
}

// ripe returns when what is waiting should become a notification, or zero if nothing waits.
func (g *gatherer) ripe() time.Time {
	if g.first.IsZero() {
		return time.Time{}
	}
	return earliest(g.last.Add(g.quiet), g.first.Add(max(maxQuiets*g.quiet, 2*min(g.interval, maxInterval))))
}

// seal makes what is waiting the notification to send, ahead of any that the webhook has refused.
func (g *gatherer) seal(fleet wire.Fleet, at time.Time) {
	if g.box.Sending != nil {
		g.box.Queued = slices.Concat([]*ledger.Parcel{g.box.Sending}, g.box.Queued)
	}
	summary := g.box.Waiting
	summary.Fleet = fleet
	g.box.Sending = newParcel(typeOf(summary), at, summary)
	g.box.Waiting, g.first = wire.AlarmSummary{}, time.Time{}
}

// catchUp takes the news between the bookmark and the state. It reads the
// ledger only if there has been more than the state keeps.
func (c *sender) catchUp(ctx context.Context, state *ledger.State) error {
	from := c.box.Read.Seq
	var whole wire.Fence // The state has all the news from this fact on.
	for _, kept := range [][]*ledger.Entry{state.Alarms, state.Summaries} {
		if len(kept) == wire.MaxListLimit && !c.box.Read.Covers(kept[0]) {
			whole = max(whole, kept[0].N)
		}
	}
	news := slices.Concat(state.Alarms, state.Summaries)
	slices.SortFunc(news, func(a, b *ledger.Entry) int { return cmp.Compare(a.N, b.N) })
	takeKept := func(before wire.Fence) {
		for ; len(news) > 0 && news[0].N < before; news = news[1:] {
			c.take(news[0], time.Now())
		}
	}
	if whole > 0 {
		if c.box.Read.Seq < state.Start() {
			c.box.Waiting.Incomplete = true
			c.grew(time.Now())
		}
		for frame, err := range c.term.Mirror.Store.Frames(ctx, max(c.box.Read.Seq, state.Start()), state.Seq) {
			if err != nil {
				return err
			}
			if frame.First > whole {
				break
			}
			takeKept(frame.First) // The state may keep some that the ledger has been trimmed of.
			for _, e := range frame.Entries {
				if isNews(e) {
					c.take(e, time.Now())
				} else if e.Type == wire.FactAlarmCleared { // It makes room for the next.
					c.resolve(ledger.As[wire.Alarm](e), time.Now())
				}
			}
		}
	}
	takeKept(state.N + 1)
	for e := range state.All(wire.KindAlarm) {
		c.repeat(e, time.Now())
	}
	c.box.Read.Seq, c.box.Read.N = state.Seq, state.N
	if len(c.box.Incidents) == 0 {
		return nil
	}
	return c.catchUpClearings(ctx, state, from)
}

// earliest passes over the zero time, which is never.
func earliest(a, b time.Time) time.Time {
	if a.IsZero() || !b.IsZero() && b.Before(a) {
		return b
	}
	return a
}
