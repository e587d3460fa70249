package account

import (
	"context"
	"errors"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	leastOutput, mostOutput = 1 << 20, 256 << 20
	// outputShare is how many times its own size the servers must have room for.
	outputShare = 8
)

// ErrNoRoomForOutput means that the ledger might need all that the account has.
var ErrNoRoomForOutput = errors.New("the account has no disk to spare")

// AllocateOutput creates the stream of attempts' output, which a fleet can do without. Its max_bytes is at most a
// sixteenth of the account's disk and an eighth of what the servers have not reserved, and leaves [LeastDisk].
// If this is cut short, [Account.SettleOutput] finishes it.
func (a Account) AllocateOutput(ctx context.Context, config jetstream.StreamConfig) (jetstream.Stream, error) {
	limits, err := a.Limits(ctx)
	if err != nil {
		return nil, err
	}
	disk := limits.Disk
	most := min(disk.Total/16, disk.Total-LeastDisk, (disk.PerStream-1)/outputShare, mostOutput)
	for size := most &^ (leastOutput - 1); size >= leastOutput; size /= 2 {
		// Only a reservation shows what the servers have room for. It is odd, so that it is known for a trial.
		config.MaxBytes = size*outputShare + 1
		stream, err := a.JetStream.CreateStream(ctx, config)
		if err == nil {
			return a.SettleOutput(ctx, stream)
		}
		if !NoRoom(err) {
			return nil, err
		}
	}
	return nil, ErrNoRoomForOutput
}

// SettleOutput gives back the room of a trial, and gives the stream as many replicas as the ledger has been raised to.
func (a Account) SettleOutput(ctx context.Context, stream jetstream.Stream) (jetstream.Stream, error) {
	config := stream.CachedInfo().Config
	trial := config.MaxBytes%2 == 1
	if !trial && config.Replicas >= a.Replicas {
		return stream, nil
	}
	if trial {
		config.MaxBytes /= outputShare
	}
	config.Replicas = max(config.Replicas, a.Replicas)
	return a.JetStream.UpdateStream(ctx, config)
}
