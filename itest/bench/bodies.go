//go:build linux

package main

import (
	"context"
	"encoding/base64"
	"fmt"
	"math/rand/v2"
	"strconv"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// bodies has clients add items with bodies of that size, one at a time, and then takes a few.
func bodies(size int) func(context.Context, *musterSystem) ([]figure, error) {
	return func(ctx context.Context, m *musterSystem) ([]figure, error) {
		const checked = 20
		count := scaled(5_000)
		if err := m.raiseQuotas(ctx); err != nil {
			return nil, err
		}
		sessions, err := m.sessions(ctx, queueClients)
		if err != nil {
			return nil, err
		}
		err = share(ctx, queueClients, count, func(client, i int) error {
			// Priorities spread the first takes over the old items and the new.
			spec := wire.ItemSpec{Title: strconv.Itoa(i), Body: body(i, size)}
			if i%max(1, count/checked) == 0 {
				spec.Priority = 1
			}
			_, err := sessions[client].AddItem(ctx, spec)
			return err
		})
		if err != nil {
			return nil, err
		}
		link.Sleep(ctx, 5*time.Second) // What the adding left to do, such as a checkpoint, counts too.
		taken := min(checked, count)
		for range taken {
			if err := checkBody(ctx, sessions[0], size); err != nil {
				return nil, err
			}
		}
		if err := wantTally(ctx, m, tally{done: taken, other: count - taken}); err != nil {
			return nil, err
		}
		return footprint(m.running)
	}
}

// body returns the ith item's. It is random base64, which compresses to no less than three quarters.
func body(i, size int) string {
	random := rand.New(rand.NewPCG(uint64(i), 0))
	bytes := make([]byte, size)
	for at := range bytes {
		bytes[at] = byte(random.Uint32())
	}
	return base64.StdEncoding.EncodeToString(bytes)[:size]
}

// checkBody takes an item, and completes it if its body is whole.
func checkBody(ctx context.Context, session *muster.Session, size int) error {
	attempt, err := session.Take(ctx, "")
	if err != nil {
		return err
	}
	item := attempt.Info().Item
	i, err := strconv.Atoi(item.Title)
	if err != nil {
		return err
	}
	if item.Body != body(i, size) {
		return fmt.Errorf("item %d came with %d bytes that are not the %d of its body", i, len(item.Body), size)
	}
	_, err = attempt.Complete(ctx, "")
	return err
}
