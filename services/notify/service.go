package notify

import (
	"cmp"
	"context"
	"time"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/txn"
)

// DefaultQuiet is how long a notification waits for one more alarm.
const DefaultQuiet = 2 * time.Second

// Service is one copy of notify.
type Service struct {
	role.Env
	// Webhooks must have passed [Check].
	Webhooks []Webhook
	// Quiet defaults to [DefaultQuiet].
	Quiet time.Duration
}

// Run stands by or serves until ctx ends.
func (s Service) Run(ctx context.Context) error {
	for _, w := range s.Webhooks {
		if misfit := w.misfit(); misfit != "" {
			s.Log.Warn("alarms may not reach anyone through a webhook", "webhook", w.Name, "cause", misfit)
		}
	}
	return role.Hold(ctx, s.Env, s.serve)
}

func (s Service) serve(ctx context.Context, term *role.Term) error {
	if err := s.enrol(ctx, term); err != nil {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	group, ctx := errgroup.WithContext(ctx)
	senders := map[wire.WebhookName]*sender{}
	// Each subscribes before requests are served, and so still sees the mutes that ran out while no copy served.
	for _, webhook := range s.Webhooks {
		state, feed := term.Mirror.Subscribe()
		c := newSender(term, webhook, cmp.Or(s.Quiet, DefaultQuiet), state)
		senders[webhook.Name] = c
		group.Go(func() error {
			defer feed.Close()
			if err := c.catchUp(ctx, state); err != nil {
				return err
			}
			return c.run(ctx, feed)
		})
	}
	group.Go(func() error {
		defer cancel()
		return txn.ServeTerm(ctx, term, func(c *txn.Core, state *ledger.State) txn.Rules {
			return open(c, state, senders)
		})
	})
	return group.Wait()
}

// enrol makes the ledger's webhooks agree with this copy's. One that this copy
// lacks keeps its place, since the next holder may have it.
func (s Service) enrol(ctx context.Context, term *role.Term) error {
	given := map[wire.WebhookName]bool{}
	var changes []ledger.Change
	term.Mirror.Read(func(state *ledger.State) {
		for _, w := range s.Webhooks {
			given[w.Name] = true
			if state.Get(webhookKey(w.Name)) == nil {
				changes = append(changes, outboxChange(ledger.FactWebhookAdded, ledger.Outbox{
					WebhookStatus: wire.WebhookStatus{Name: w.Name},
					Read:          ledger.Bookmark{Life: state.Life, Seq: state.Seq, N: state.N},
				}))
			}
		}
		for e := range state.All(ledger.KindWebhook) {
			box, fact := *ledger.As[ledger.Outbox](e), ledger.FactWebhookAdded
			if box.Read.Life == state.Life && box.Absent != given[box.Name] {
				continue
			}
			if box.Read.Life != state.Life { // So a restore wrote this fact.
				box.Read = ledger.Bookmark{Life: state.Life, Seq: 1, N: e.N, Restored: e.At}
			}
			box.Absent = !given[box.Name]
			if box.Absent {
				fact = ledger.FactWebhookAbsent
			}
			changes = append(changes, outboxChange(fact, box))
		}
	})
	for _, change := range changes { // Together they might not fit in a commit.
		if err := term.Commit(ctx, nil, []ledger.Change{change}); err != nil {
			return err
		}
		if change.Type == ledger.FactWebhookAbsent {
			term.Log.Warn("this copy was not given a webhook that the fleet has had, so nothing is sent to it",
				"key", change.Key)
		}
	}
	return nil
}

func webhookKey(name wire.WebhookName) wire.Key { return ledger.KindWebhook.Key(string(name)) }

func outboxChange(fact wire.FactType, box ledger.Outbox) ledger.Change {
	return ledger.Change{
		Type: fact, Key: webhookKey(box.Name), State: ledger.Of(&box), Removed: fact == ledger.FactWebhookForgotten,
	}
}
