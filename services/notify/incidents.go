package notify

import (
	"cmp"
	"context"
	"crypto/sha256"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

const (
	// maxIncidents keeps an outbox small, and a burst under PagerDuty's 120 events a minute.
	maxIncidents = 100
	// testIncident is the id of every test's.
	testIncident = "test"
)

// incidentID is the same for an alarm and its clearing, and differs if the cause comes back. So the
// events of two incidents may arrive in any order.
func incidentID(alarm *wire.Alarm) string {
	digest := sha256.Sum256(fmt.Appendf(nil, "%d %s", alarm.At.UnixMicro(), alarm.About))
	return fmt.Sprintf("%s/%x", alarm.Kind, digest[:10])
}

// unsent reports whether the webhook has yet to accept an incident's trigger, or its resolution.
func unsent(incident ledger.Incident) bool { return incident.Alarm != nil || incident.Cleared }

// follow gives an alarm that stands an incident of its own, and reports false if it is to be summed up instead.
func (g *gatherer) follow(alarm wire.Alarm, now time.Time) bool {
	switch {
	case !g.pages || !alarm.Kind.Stands():
		return false
	case !alarm.ClearedAt.IsZero(): // It is over, and the webhook never knew of it.
		return true
	case len(g.box.Incidents) >= maxIncidents:
		return false
	}
	g.box.Incidents = append(g.box.Incidents, ledger.Incident{ID: incidentID(&alarm), Alarm: &alarm})
	g.unsaved = cmp.Or(g.unsaved, now)
	return true
}

// resolve takes the clearing of an alarm, whatever is muted. An incident that the webhook cannot know of is dropped.
func (g *gatherer) resolve(alarm *wire.Alarm, now time.Time) {
	if len(g.box.Incidents) == 0 {
		return
	}
	i := g.incident(incidentID(alarm))
	switch {
	case i < 0:
		return
	case g.box.Incidents[i].Tried:
		g.box.Incidents[i].Alarm, g.box.Incidents[i].Cleared = nil, true
	default:
		g.box.Incidents = slices.Delete(g.box.Incidents, i, i+1)
	}
	g.unsaved = cmp.Or(g.unsaved, now)
}

func (g *gatherer) incident(id string) int {
	return slices.IndexFunc(g.box.Incidents, func(incident ledger.Incident) bool { return incident.ID == id })
}

// unfollow gives the last incident up, and reports whether there was one. An alarm that is unsent is summed up.
func (g *gatherer) unfollow(now time.Time) bool {
	last := len(g.box.Incidents) - 1
	if last < 0 {
		return false
	}
	if alarm := g.box.Incidents[last].Alarm; alarm != nil {
		merge(&g.box.Waiting, summaryOf(*alarm))
		g.grew(now)
	}
	g.box.Incidents = g.box.Incidents[:last]
	return true
}

// catchUpClearings resolves what was cleared since a frame. It reads the ledger only for an incident whose
// alarm is older than those that the state keeps.
func (c *sender) catchUpClearings(ctx context.Context, state *ledger.State, from uint64) error {
	kept := map[string]bool{}
	for _, e := range state.Alarms {
		alarm := ledger.As[wire.Alarm](e)
		kept[incidentID(alarm)] = true
		if !alarm.ClearedAt.IsZero() {
			c.resolve(alarm, time.Now())
		}
	}
	if !slices.ContainsFunc(c.box.Incidents, func(i ledger.Incident) bool { return !i.Cleared && !kept[i.ID] }) {
		return nil
	}
	for frame, err := range c.term.Mirror.Store.Frames(ctx, max(from, state.Start()), state.Seq) {
		if err != nil {
			return err
		}
		for _, e := range frame.Entries {
			if e.Type == wire.FactAlarmCleared {
				c.resolve(ledger.As[wire.Alarm](e), time.Now())
			}
		}
	}
	return nil
}

// attemptIncident sends the first event that waits. If that fails, it lets the others go first.
func (c *sender) attemptIncident(ctx context.Context) error {
	box := &c.box
	i := slices.IndexFunc(box.Incidents, unsent)
	if !box.Incidents[i].Tried { // Any later holder must know that it may be open.
		box.Incidents[i].Tried = true
		return c.save(ctx, ledger.FactWebhookQueued)
	}
	incident := box.Incidents[i]
	retryAfter, err := c.webhook.postEvent(ctx, incidentEvent(c.term.Fleet(), incident), c.now())
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.noteAttempt(err)
	c.parcelsTurn = true
	box.Incidents = slices.Delete(box.Incidents, i, i+1)
	if err != nil {
		box.Incidents = append(box.Incidents, incident)
		return c.retryIn(ctx, max(c.delays.NextBackOff(), retryAfter), retryAfter, err)
	}
	if !incident.Cleared {
		incident.Alarm = nil
		box.Incidents = slices.Insert(box.Incidents, i, incident)
	}
	return c.save(ctx, ledger.FactWebhookDelivered)
}

// queueTestResolution comes before a test opens its incident, so that nothing can leave that open.
func (c *sender) queueTestResolution(ctx context.Context) error {
	if c.incident(testIncident) >= 0 {
		return nil
	}
	c.box.Incidents = slices.Insert(c.box.Incidents, 0, ledger.Incident{ID: testIncident, Tried: true, Cleared: true})
	return c.save(ctx, ledger.FactWebhookQueued)
}
