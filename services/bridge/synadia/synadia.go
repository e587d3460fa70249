// Package synadia gives a session to each instance that speaks the Synadia Agent
// Protocol. It serves the binary alone, and its API may change.
//
// The seat is the instance_id, and the interval is interval_s, kept within Muster's bounds. A change of interval
// replaces the session. A heartbeat that lacks a required field is skipped, and unknown fields are ignored.
//
// An instance is signed out after three of its intervals without a heartbeat, by receive time. Until then the bridge
// beats for it if its grace would run out. While the agents' NATS does not answer, the bridge beats for everyone.
// Afterwards each instance has its three intervals again, and 5s to reconnect, once in each silence.
//
// At its start and after an outage, the bridge asks $SRV.INFO.agents, and each agent's status endpoint for its
// interval. With no answer it assumes 30s until the first heartbeat.
package synadia

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/bridge"
)

// Kind starts the names of this bridge's agents.
const Kind bridge.Kind = "synadia"

const (
	tick = 100 * time.Millisecond
	// maxPeriod is the longest that still counts as listening.
	maxPeriod = 2 * time.Second
	// backlog and backlogBytes bound the heartbeats that wait for the end of a period.
	backlog, backlogBytes = 1 << 16, 32 << 20
)

// ErrUnreachable is the failure to connect to the agents' NATS.
var ErrUnreachable = errors.New("cannot connect to the agents' NATS")

// Config says where the agents are.
type Config struct {
	bridge.Config
	Agents bridge.Server
	Owners Owners
	// Alarm has a silent instance abandoned, with an alarm, rather than signed out.
	Alarm bool
}

// Run bridges until ctx ends, or either NATS refuses it.
func Run(ctx context.Context, config Config) error {
	if err := config.Owners.Check(); err != nil {
		return err
	}
	heartbeats := config.Owners.heartbeats()
	return bridge.Run(ctx, config.Config, Kind, func(ctx context.Context, roster *bridge.Roster) error {
		ctx, stop := context.WithCancelCause(ctx)
		defer stop(nil)
		conn, err := config.Agents.Dial(
			nats.ClosedHandler(func(conn *nats.Conn) {
				stop(fmt.Errorf("the agents' NATS shut the bridge out: %w",
					cmp.Or(conn.LastError(), nats.ErrConnectionClosed)))
			}),
			nats.ErrorHandler(func(_ *nats.Conn, _ *nats.Subscription, err error) {
				if denial := link.Denied(err); denial != nil && slices.Contains(heartbeats, denial.Subject) {
					stop(fmt.Errorf("%w\nName the agents' own NATS or account with --agents-server and "+
						"--agents-creds, or the owners that may be heard with --owner", err))
				} else {
					roster.Log.Warn("the agents' NATS reported an error", "err", err)
				}
			}))
		if err != nil {
			return fmt.Errorf("%w: %w; check --agents-server and --agents-creds", ErrUnreachable, err)
		}
		defer conn.Close()
		in := &instances{roster: roster, alarm: config.Alarm, all: map[bridge.SeatID]*instance{}}
		return listen(ctx, conn, config.Owners, in)
	})
}

// listen cuts time into periods, each ended by a round trip to the server: that
// proves the link, and that every earlier heartbeat has arrived.
func listen(ctx context.Context, conn *nats.Conn, owners Owners, in *instances) error {
	log, found := in.roster.Log, make(chan sighting, maxAsking)
	var subscriptions []*nats.Subscription
	for _, subject := range owners.heartbeats() {
		subscription, err := conn.SubscribeSync(subject)
		if err != nil {
			return err
		}
		if err := subscription.SetPendingLimits(backlog, backlogBytes); err != nil {
			return err
		}
		subscriptions = append(subscriptions, subscription)
	}
	hear := func(msg *nats.Msg) {
		if seen, err := parseHeartbeat(msg.Subject, msg.Data); err != nil {
			log.Warn("skipped a malformed heartbeat", "subject", wire.CutText(msg.Subject, maxText), "err",
				wire.CutText(err.Error(), maxText))
		} else {
			in.see(seen)
		}
	}
	var discovery sync.WaitGroup
	defer discovery.Wait()
	search := make(chan struct{}, 1)
	discovery.Go(func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-search:
				discover(ctx, conn, owners, found)
			}
		}
	})
	ticker := time.NewTicker(tick)
	defer ticker.Stop()
	for last, losses, listening := time.Now(), uint64(0), false; ; {
		select {
		case <-ctx.Done():
			return context.Cause(ctx)
		case seen := <-found:
			in.see(seen)
		case <-ticker.C:
			now := time.Now()
			answered := conn.IsConnected() && conn.FlushTimeout(maxPeriod/2) == nil
			lost := drain(subscriptions, hear) + conn.Stats().Reconnects
			listened := answered && lost == losses && now.Sub(last) <= maxPeriod
			in.pass(now.Sub(last), listened)
			if !listened {
				log.Warn("cannot hear the agents; their silence does not count meanwhile")
			} else if !listening {
				log.Info("listening for heartbeats", "subject", strings.Join(owners.heartbeats(), ","))
				select {
				case search <- struct{}{}:
				default:
				}
			}
			last, losses, listening = now, lost, listened
		}
	}
}

// drain passes on the messages that have arrived, and returns how many have ever been dropped.
func drain(subscriptions []*nats.Subscription, hear func(*nats.Msg)) (lost uint64) {
	for _, subscription := range subscriptions {
		waiting, _, _ := subscription.Pending() // It fails only on a closed connection.
		for range waiting {
			if msg, err := subscription.NextMsg(0); err == nil { // An error is a drop, which counts below.
				hear(msg)
			}
		}
		dropped, _ := subscription.Dropped()
		lost += uint64(max(dropped, 0))
	}
	return lost
}
