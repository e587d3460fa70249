package load

import (
	"context"
	"errors"
	"fmt"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nuid"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// Agents is how many agents a crowd's sessions belong to.
	Agents = 200
	// Window is how many beats may be unanswered at once.
	Window   = 10_000
	patience = 30 * time.Second
)

// Crowd is sessions that beat only when told to, so that one process can play a million.
type Crowd struct {
	Conn  *nats.Conn
	Fleet wire.Fleet

	beats [][]byte
	next  int
}

// Agent names the agent of a crowd's ith session.
func Agent(i int) wire.Agent { return wire.Agent(fmt.Sprint("agent-", i%Agents)) }

// OpenOne opens a session as the SDK would, and leaves it out of the crowd.
func (c *Crowd) OpenOne(ctx context.Context, agent wire.Agent, interval time.Duration) (wire.SessionID, error) {
	body, _ := wire.Marshal(wire.OpenRequest{Mutation: mutation(), Interval: new(wire.ToMillis(interval))})
	reply, err := link.Ask[wire.SessionReply](ctx, c.Conn, wire.SessionOpen.Subject(c.Fleet, agent), body, patience)
	return reply.Session.ID, err
}

// CloseOne signs a session out.
func (c *Crowd) CloseOne(ctx context.Context, agent wire.Agent, id wire.SessionID) error {
	body, _ := wire.Marshal(wire.CloseRequest{Mutation: mutation(), Session: id})
	_, err := link.Ask[struct{}](ctx, c.Conn, wire.SessionClose.Subject(c.Fleet, agent), body, patience)
	return err
}

func mutation() wire.Mutation { return wire.Mutation{RequestID: wire.RequestID(nuid.Next())} }

// Grow adds sessions to the crowd.
func (c *Crowd) Grow(ctx context.Context, count int, interval time.Duration) error {
	first := len(c.beats)
	c.beats = append(c.beats, make([][]byte, count)...)
	return Each(ctx, count, func(i int) error {
		id, err := c.OpenOne(ctx, Agent(first+i), interval)
		c.beats[first+i], _ = wire.Marshal(wire.BeatRequest{Session: id})
		return err
	})
}

// Beat sends that many beats, each for the next session in turn, and returns once all are answered live.
func (c *Crowd) Beat(ctx context.Context, count int) error {
	ctx, fail := context.WithCancelCause(ctx)
	defer fail(nil)
	var answered atomic.Int64
	progress := make(chan struct{}, 1)
	inbox := c.Conn.NewInbox()
	answers, err := c.Conn.Subscribe(inbox, func(msg *nats.Msg) {
		if string(msg.Data) != `{"live":true}` {
			fail(fmt.Errorf("a beat was answered with %q", msg.Data))
		}
		if n := answered.Add(1); n%(Window/10) == 0 || n == int64(count) {
			select {
			case progress <- struct{}{}:
			default:
			}
		}
	})
	if err != nil {
		return err
	}
	defer answers.Unsubscribe() //nolint:errcheck // It fails only on a closed connection.
	await := func(least int) error {
		for answered.Load() < int64(least) {
			select {
			case <-progress:
			case <-ctx.Done():
				return context.Cause(ctx)
			case <-time.After(patience):
				return errors.New("beats went unanswered")
			}
		}
		return nil
	}
	subjects := make([]string, Agents)
	for i := range subjects {
		subjects[i] = wire.Beat.Subject(c.Fleet, Agent(i))
	}
	for sent := range count {
		c.next %= len(c.beats)
		if err := errors.Join(await(sent-Window),
			c.Conn.PublishRequest(subjects[c.next%Agents], inbox, c.beats[c.next])); err != nil {
			return err
		}
		c.next++
	}
	return errors.Join(await(count), context.Cause(ctx))
}
