package ledger

import (
	"context"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger/account"
)

// headerBytes is more than a frame's headers take. They count towards max_payload.
const headerBytes = 512

// Account returns the fleet's use of its NATS account.
func (s Store) Account() account.Account {
	return account.Account{JetStream: s.JetStream(), Fleet: s.Fleet, Replicas: max(s.Replicas, 1)}
}

// FrameBytes is [MaxFrameBytes], or as much of that as the server takes in one message.
func (s Store) FrameBytes() int {
	return min(MaxFrameBytes, int(s.Conn.MaxPayload())-headerBytes)
}

// PageBytes is the size of the list in one reply, which leaves room in a message for the rest of it.
func (s Store) PageBytes() int {
	return min(512<<10, int(s.Conn.MaxPayload())/8*7)
}

// HistoryIn returns how much history a ledger with that max_bytes keeps. The rest is room to write in until a trim.
func HistoryIn(maxBytes int64) int64 { return maxBytes / 3 * 2 }

// createStream gives the ledger the store's MaxBytes, or else what its account calls for. At that
// size a chained stream refuses new frames, and never discards old ones.
func (s Store) createStream(ctx context.Context, config jetstream.StreamConfig) error {
	if s.MaxBytes == 0 {
		return s.Account().AllocateLedger(ctx, config)
	}
	config.MaxBytes = s.MaxBytes
	_, err := s.JetStream().CreateStream(ctx, config)
	return err
}
