package leases

import (
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/services/internal/rpc"
)

func TestUrgentRequestsGoOnWhenOrdinaryOnesHaveNoRoom(t *testing.T) {
	const limit, stored, written = 2400, 1000, 300
	for size, want := range map[int64]struct{ ordinary, urgent bool }{
		2000: {true, true}, 2001: {false, true}, 2100: {false, true}, 2101: {false, false},
	} {
		var h headroom
		info := &jetstream.StreamInfo{
			Config: jetstream.StreamConfig{MaxBytes: limit}, State: jetstream.StreamState{Bytes: stored},
		}
		h.measure(info, written)
		h.decided.Store(written + size - stored)

		var ran, ranUrgently bool
		h.guard(rpc.Asker{}, false, func() { ran = true })()
		h.guard(rpc.Asker{}, true, func() { ranUrgently = true })()

		if ran != want.ordinary || ranUrgently != want.urgent {
			t.Errorf("at %d bytes, ordinary ran: %v, urgent: %v", size, ran, ranUrgently)
		}
	}
}
