package notify

import (
	"context"
	"errors"
	"slices"
	"sync/atomic"
	"time"

	"github.com/cenkalti/backoff/v4"
	"github.com/nats-io/nuid"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

const (
	firstRetry, longestRetry = time.Second, 5 * time.Minute
	// saveEvery is how soon alarms that cannot be sent yet are committed as a sum, which no trimming can take.
	saveEvery = 5 * time.Second
)

// sender serves one webhook for one term.
type sender struct {
	gatherer
	term    *role.Term
	webhook Webhook
	delays  backoff.BackOff
	// attemptAt is when the outbox's notification is next tried, on the monotonic clock.
	attemptAt time.Time
	// refusing is set if the last attempt was answered with a refusal of its body, so that another body may pass.
	refusing bool
	// parcelsTurn has a notification and an incident take turns, so that neither holds the other up.
	parcelsTurn bool
	// shown is the only field that another goroutine may read.
	shown atomic.Pointer[wire.WebhookStatus]
}

func newSender(term *role.Term, webhook Webhook, quiet time.Duration, state *ledger.State) *sender {
	box := fromStored(*ledger.As[ledger.Outbox](state.Get(webhookKey(webhook.Name))))
	c := &sender{
		gatherer: newGatherer(box, quiet, state, time.Now()), term: term, webhook: webhook, attemptAt: time.Now(),
		delays: backoff.NewExponentialBackOff(
			backoff.WithInitialInterval(firstRetry), backoff.WithMultiplier(2), backoff.WithRandomizationFactor(0.2),
			backoff.WithMaxInterval(longestRetry), backoff.WithMaxElapsedTime(0)),
	}
	c.pages = webhook.Format == FormatPagerDuty
	for !c.pages && len(c.box.Incidents) > 0 { // Its format was changed.
		c.unfollow(time.Now())
	}
	if box.Deferred { // Otherwise it tries at once, since a restart is how a webhook is mended.
		c.attemptAt = c.attemptAt.Add(min(box.RetryAt.Sub(term.Now()), maxRetryAfter))
	}
	c.show()
	return c
}

func newParcel(kind wire.NotificationType, at time.Time, summary wire.AlarmSummary) *ledger.Parcel {
	for encodedBytes(summary) > maxParcelBytes {
		if !shorten(&summary) {
			break
		}
	}
	return &ledger.Parcel{
		ID: "msg_" + nuid.Next(), Notification: wire.Notification{Type: kind, Timestamp: at, Data: summary},
	}
}

func (c *sender) run(ctx context.Context, feed *ledger.Feed) error {
	timer := time.NewTimer(0)
	defer timer.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-feed.Ready():
		case <-timer.C:
		}
		now := time.Now()
		if err := feed.Drain(func(frame *ledger.Frame) { c.apply(frame, now) }); err != nil {
			return err
		}
		c.show()
		if err := c.step(ctx, now); err != nil {
			return err
		}
		if next := earliest(earliest(c.sealAt(), c.sendAt()), c.saveAt()); !next.IsZero() {
			timer.Reset(time.Until(next))
		}
	}
}

// step does one thing that is due, if anything is.
func (c *sender) step(ctx context.Context, now time.Time) error {
	due := func(at time.Time) bool { return !at.IsZero() && !at.After(now) }
	switch {
	case c.test != 0:
		return c.sendTest(ctx)
	case due(c.sealAt()):
		c.seal(c.term.Fleet(), c.now())
		if !c.box.Deferred {
			c.attemptAt = now
		}
		return c.save(ctx, ledger.FactWebhookQueued)
	case due(c.sendAt()) && slices.ContainsFunc(c.box.Incidents, unsent) && (c.box.Sending == nil || !c.parcelsTurn):
		return c.attemptIncident(ctx)
	case due(c.sendAt()):
		return c.attempt(ctx)
	case due(c.saveAt()):
		return c.save(ctx, ledger.FactWebhookQueued)
	}
	return nil
}

func (c *sender) sealAt() time.Time {
	if c.box.Sending == nil || c.refusing && c.inDoubt(c.box.Sending) {
		return c.ripe()
	}
	return time.Time{}
}

func (c *sender) sendAt() time.Time {
	if c.box.Sending == nil && !slices.ContainsFunc(c.box.Incidents, unsent) {
		return time.Time{}
	}
	return c.attemptAt
}

func (c *sender) saveAt() time.Time {
	if c.unsaved.IsZero() {
		return time.Time{}
	}
	return c.unsaved.Add(saveEvery)
}

func (c *sender) attempt(ctx context.Context) error {
	box := &c.box
	retryAfter, err := c.webhook.post(ctx, box.Sending, c.now())
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	c.noteAttempt(err)
	c.parcelsTurn = false
	if err == nil {
		c.advance()
		return c.save(ctx, ledger.FactWebhookDelivered)
	}
	if c.refusing && c.refuse(err.Error(), c.now(), time.Now()) {
		c.term.Log.Warn(
			"a webhook refuses one notification and accepts others, so it is set aside; see: muster notify ls",
			"webhook", box.Name, "id", box.SetAside.ID, "error", err)
		c.goOn()
		return c.save(ctx, ledger.FactWebhookSetAside)
	}
	if box.Sending == nil { // It only counted what was set aside.
		c.goOn()
		return c.save(ctx, ledger.FactWebhookQueued)
	}
	var delay time.Duration
	if !c.refusing || c.inDoubt(box.Sending) { // Otherwise the next attempt is of another body.
		delay = max(c.delays.NextBackOff(), retryAfter)
	}
	return c.retryIn(ctx, delay, retryAfter, err)
}

// noteAttempt records how the webhook answered.
func (c *sender) noteAttempt(err error) {
	box := &c.box
	_, c.refusing = errors.AsType[refusal](err)
	if err != nil {
		box.LastError, box.LastErrorAt = err.Error(), c.now()
		return
	}
	if box.Failures > 0 {
		c.term.Log.Info("a webhook works again", "webhook", box.Name)
	}
	box.LastSuccess = c.now()
	box.Accepted++
	c.goOn()
}

// retryIn commits a failure, and puts the next attempt off.
func (c *sender) retryIn(ctx context.Context, delay, retryAfter time.Duration, err error) error {
	box := &c.box
	delay = delay.Round(time.Millisecond)
	box.Failures++
	box.RetryAt, box.Deferred = c.now().Add(delay), retryAfter > 0
	c.attemptAt = time.Now().Add(delay)
	c.term.Log.Warn("a webhook failed", "webhook", box.Name, "error", err, "failures", box.Failures, "retry_in", delay)
	return c.save(ctx, ledger.FactWebhookFailed)
}

// goOn ends a run of failures.
func (c *sender) goOn() {
	c.box.Failures, c.box.RetryAt, c.box.Deferred = 0, time.Time{}, false
	c.delays.Reset()
}

// sendTest goes ahead of the backlog, and if it succeeds has that tried at once.
func (c *sender) sendTest(ctx context.Context) error {
	test := newParcel(wire.NotificationTest, c.now(), wire.AlarmSummary{Fleet: c.term.Fleet()})
	var err error
	if c.pages {
		if err := c.queueTestResolution(ctx); err != nil {
			return err
		}
		_, err = c.webhook.postEvent(ctx, testEvent(test.Notification), c.now())
	} else {
		_, err = c.webhook.post(ctx, test, c.now())
	}
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	outcome := &wire.WebhookTest{Serial: c.test, At: c.now()}
	if err != nil {
		outcome.Error = err.Error()
	} else {
		c.box.Accepted++
		c.attemptAt = time.Now()
	}
	c.box.LastTest, c.test = outcome, 0
	return c.save(ctx, ledger.FactWebhookTested)
}

// save may share the outbox's maps with the change, which is encoded before Commit returns and not kept.
func (c *sender) save(ctx context.Context, fact wire.FactType) error {
	c.box.Backlog, c.unsaved = c.backlog(), time.Time{}
	c.fit(time.Now())
	if err := c.term.Commit(ctx, nil, []ledger.Change{outboxChange(fact, toStored(c.box))}); err != nil {
		return err
	}
	c.show()
	return nil
}

func (c *sender) show() {
	status := c.box.WebhookStatus
	status.Backlog, status.Warning = c.backlog(), c.webhook.misfit()
	c.shown.Store(&status)
}

func (c *sender) backlog() int {
	alarms := c.box.Waiting.Count + c.box.Waiting.Repeats
	for _, parcel := range append([]*ledger.Parcel{c.box.Sending}, c.box.Queued...) {
		if parcel != nil {
			alarms += parcel.Data.Count + parcel.Data.Repeats
		}
	}
	for _, incident := range c.box.Incidents {
		if unsent(incident) {
			alarms++
		}
	}
	return alarms
}

func (c *sender) now() time.Time { return c.term.Now().UTC().Truncate(time.Microsecond) }
