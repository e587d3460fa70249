//go:build unix

package faults

import (
	"context"
	"fmt"
	"maps"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// crew is agents at the default settings, one for each client. Each holds a lease
// and writes under it, adds items and works them, and sends mail and reads its own.
type crew struct {
	t        testing.TB
	sessions []*muster.Session
	leases   []*muster.Lease
	rounds   []atomic.Int64

	stopMaking context.CancelFunc
	making     sync.WaitGroup

	mu sync.Mutex
	// made counts the items and messages that were acknowledged, by their text, and taken those that took effect.
	made, taken map[string]int
	// slowest is the longest that one write has taken.
	slowest time.Duration
}

func startCrew(t testing.TB, clients []*muster.Client) *crew {
	t.Helper()
	c := &crew{t: t, rounds: make([]atomic.Int64, len(clients)), made: map[string]int{}, taken: map[string]int{}}
	for i, client := range clients {
		session, lease := hold(t, client, wire.Agent(fmt.Sprint("crew-", i)))
		c.sessions, c.leases = append(c.sessions, session), append(c.leases, lease)
	}
	var making context.Context
	making, c.stopMaking = context.WithCancel(t.Context())
	var taking sync.WaitGroup
	t.Cleanup(func() { c.making.Wait(); taking.Wait() })
	for i, session := range c.sessions {
		c.making.Go(func() { c.make(making, i) })
		taking.Go(func() { c.report(session.Work(t.Context(), "", c.work)) })
		taking.Go(func() { c.report(c.read(session)) })
	}
	return c
}

func (c *crew) report(err error) {
	if err != nil && c.t.Context().Err() == nil {
		c.t.Errorf("an agent stopped: %v", err)
	}
}

func (c *crew) count(counts map[string]int, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	counts[text]++
}

// make finishes each round that it has begun, so that no outcome is unknown.
func (c *crew) make(rounds context.Context, i int) {
	ctx, session, next := c.t.Context(), c.sessions[i], c.sessions[(i+1)%len(c.sessions)].Agent()
	for round := 1; link.Sleep(rounds, 250*time.Millisecond); round++ {
		item, message := fmt.Sprintf("item %d.%d", i, round), fmt.Sprintf("message %d.%d", i, round)
		for _, write := range []func() error{
			func() error {
				record, err := put(ctx, c.leases[i], "1")
				if err == nil && int(record.Version) != round {
					err = fmt.Errorf("write %d made version %d", round, record.Version)
				}
				return err
			},
			func() error {
				_, err := session.AddItem(ctx, wire.ItemSpec{Title: item})
				return err
			},
			func() error {
				_, err := session.Mail().Send(ctx, wire.Draft{To: next, Text: message, FYI: true})
				return err
			},
		} {
			if err := c.time(write); err != nil {
				c.report(err)
				return
			}
		}
		c.count(c.made, item)
		c.count(c.made, message)
		c.rounds[i].Add(1)
	}
}

func (c *crew) time(write func() error) error {
	start := time.Now()
	err := write()
	c.mu.Lock()
	defer c.mu.Unlock()
	c.slowest = max(c.slowest, time.Since(start))
	return err
}

// awaitRound waits until every agent has finished a round of writes that it began after the call.
func (c *crew) awaitRound() {
	c.t.Helper()
	for i := range c.rounds {
		before := c.rounds[i].Load()
		rig.Eventually(c.t, "every agent's writes are acknowledged", func() error {
			if c.rounds[i].Load() < before+2 {
				return fmt.Errorf("those of agent %d are not", i)
			}
			return nil
		})
	}
}

// logSlowest says how long the slowest write has taken since it was last called.
func (c *crew) logSlowest(when string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.t.Logf("%s, the slowest write took %.1f s", when, c.slowest.Seconds())
	c.slowest = 0
}

func (c *crew) work(ctx context.Context, attempt *muster.Attempt) error {
	_, err := attempt.Effect(ctx, muster.Action{Key: "act", Do: func(context.Context) (string, error) {
		c.count(c.taken, attempt.Info().Item.Title)
		return "", nil
	}})
	return err
}

func (c *crew) read(session *muster.Session) error {
	for {
		letter, err := session.Receive(c.t.Context())
		if err != nil {
			return err
		}
		c.count(c.taken, letter.Text)
		if _, err := session.Mail().Close(c.t.Context(), letter.ID.Ref()); err != nil {
			return err
		}
	}
}

// finish stops making work, and checks that all of it has taken effect once and that no agent has lost anything.
func (c *crew) finish(client *muster.Client) {
	c.t.Helper()
	c.stopMaking()
	c.making.Wait()
	rig.Eventually(c.t, "every item and message has taken effect once", func() error {
		c.mu.Lock()
		defer c.mu.Unlock()
		if len(c.made) == 0 || !maps.Equal(c.made, c.taken) {
			return fmt.Errorf("made %v, and taken %v", c.made, c.taken)
		}
		return nil
	})
	rig.Eventually(c.t, "every item is done", func() error {
		if work := rig.Ready(c.t, client).Work; work != (wire.WorkCounts{Done: len(c.made) / 2}) {
			return fmt.Errorf("the items are %+v", work)
		}
		return nil
	})
	stillLive(c.t, client, c.sessions...)
	for _, lease := range c.leases {
		stillHeld(c.t, client, lease)
	}
}
