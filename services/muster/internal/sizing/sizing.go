// Package sizing measures what a NATS server or cluster can carry, on a fleet
// that is made for the purpose and then removed.
package sizing

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh"
)

// Steps names the workloads in the order that they run.
var Steps = []string{"opening sessions", "beating", "leases, one client", "leases, many clients"}

// Plan says what to measure.
type Plan struct {
	Connection muster.Config
	Replicas   int
	Sessions   int
	// Length is how long each rate is measured for, and Patience how long the fleet may take to start.
	Length, Patience time.Duration
	// Starting is told the index of each of [Steps] as it begins.
	Starting func(step int)
}

// Result is what was measured.
type Result struct {
	Sessions       int     `json:"sessions"`
	OpensPerSecond float64 `json:"opens_per_second"`
	BeatsPerSecond float64 `json:"beats_per_second"`
	// A pair is an acquire and its release.
	PairMedianMicros int64   `json:"pair_median_us"`
	PairsPerSecond   float64 `json:"pairs_per_second"`
}

// Run hosts a scratch fleet's services in this process, and measures them.
func Run(ctx context.Context, plan Plan) (result Result, err error) {
	config := plan.Connection
	config.Fleet = wire.Fleet("bench-" + uuid.NewString())
	client, err := muster.Connect(ctx, config)
	if err != nil {
		return result, err
	}
	defer client.Close()
	probing, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	if _, err := client.Status(probing); errors.Is(err, muster.ErrDenied) { // Otherwise it is only not there yet.
		return result, fmt.Errorf("a scratch fleet needs credentials that are confined to no fleet: %w", err)
	}
	admitted, _ := link.Access(config.Access).Options(config.Server, config.Creds) // The client has just used them.
	conn, err := nats.Connect(config.Server, append(link.Options("muster-bench"), admitted...)...)
	if err != nil {
		return result, err
	}
	defer conn.Close()
	hosted, err := mesh.Start(mesh.Config{
		Fleet: config.Fleet, Server: config.Server, Creds: config.Creds, Access: config.Access, Replicas: plan.Replicas,
	})
	if err != nil {
		return result, err
	}
	defer func() {
		if stopped := hosted.Stop(); err == nil {
			err = stopped
		}
		err = errors.Join(err, remove(context.WithoutCancel(ctx), conn, config.Fleet))
	}()
	starting, cancel := context.WithTimeout(ctx, plan.Patience)
	defer cancel()
	if err := hosted.Ready(starting); err != nil {
		return result, fmt.Errorf("start a scratch fleet, which needs JetStream: %w", err)
	}
	return measure(ctx, plan, client, &load.Crowd{Conn: conn, Fleet: config.Fleet})
}

func measure(ctx context.Context, plan Plan, client *muster.Client, crowd *load.Crowd) (Result, error) {
	result := Result{Sessions: plan.Sessions}
	plan.Starting(0)
	start := time.Now()
	if err := crowd.Grow(ctx, plan.Sessions, time.Hour); err != nil {
		return result, err
	}
	result.OpensPerSecond = float64(plan.Sessions) / time.Since(start).Seconds()

	plan.Starting(1)
	const burst = 5 * load.Window
	bursts, err := load.Rate(ctx, 1, plan.Length, func(int) error { return crowd.Beat(ctx, burst) })
	result.BeatsPerSecond = bursts * burst
	if err != nil {
		return result, err
	}

	plan.Starting(2)
	pair, err := load.Pairs(ctx, client, load.Clients)
	if err != nil {
		return result, err
	}
	median, err := load.Median(ctx, plan.Length, func() error { return pair(0) })
	result.PairMedianMicros = median.Microseconds()
	if err != nil {
		return result, err
	}

	plan.Starting(3)
	result.PairsPerSecond, err = load.Rate(ctx, load.Clients, plan.Length, pair)
	return result, err
}

// remove deletes every stream of the scratch fleet, whose name no other stream can contain.
func remove(ctx context.Context, conn *nats.Conn, fleet wire.Fleet) error {
	js, err := jetstream.New(conn)
	if err != nil {
		return err
	}
	lister := js.StreamNames(ctx)
	var names []string
	for name := range lister.Name() {
		names = append(names, name)
	}
	err = lister.Err()
	for _, name := range slices.DeleteFunc(names, func(name string) bool {
		return !strings.Contains(name, string(fleet))
	}) {
		err = errors.Join(err, js.DeleteStream(ctx, name))
	}
	if err != nil {
		return fmt.Errorf("streams of the scratch fleet %s may be left: %w", fleet, err)
	}
	return nil
}
