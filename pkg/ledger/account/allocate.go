package account

import (
	"context"
	"errors"
	"strings"

	"github.com/nats-io/nats.go/jetstream"
)

const (
	// LeastDisk is the least room in which a fleet is created.
	LeastDisk = 4 * LeastStream
	// LeastStream is the least max_bytes of a new ledger.
	LeastStream = 16 << 20
	// ampleDisk holds the default history, so a ledger needs no max_bytes to stay inside it.
	ampleDisk = 4 << 30
	// mostStream is the max_bytes that keeps the default history.
	mostStream = 3 << 30
	// The digests take about 4 MiB and 100 bytes for each live session.
	leastDerived, mostDerived = LeastStream / 2, 256 << 20
	// TrialBytes is the max_bytes of the digests for a moment after they are created in a cluster, which checks
	// that it has memory only for a stream that reserves some. It is odd, so that no chosen size is taken for it.
	TrialBytes = leastDerived + 1
)

// Allocation is where a stream is kept. Its MaxBytes is not positive if it has none.
type Allocation struct {
	Storage  jetstream.StorageType
	MaxBytes int64
}

// NewLedgerBytes returns the max_bytes of a new ledger, or 0 if it needs none. One that had none in a
// small account would fill it before it was trimmed.
func (l Limits) NewLedgerBytes() int64 {
	if !l.MaxBytesRequired && l.Disk.Total >= ampleDisk {
		return 0
	}
	return min(l.Disk.Total/4, l.Disk.PerStream, mostStream)
}

// hasMemory reports whether the digests and the bucket fit in memory. If not, they go on disk.
func (l Limits) hasMemory() bool {
	return l.Memory.Total >= 4*leastDerived && l.Memory.PerStream >= TrialBytes
}

// allocations returns where a part may go, best first. Where each stream must have a size, the checkpoints get
// as much as the ledger and the other two half of that, which leaves at least a quarter of the account.
func (l Limits) allocations(part Part, onDisk bool) (allocations []Allocation) {
	offer := func(storage jetstream.StorageType, most, least int64) {
		if !l.MaxBytesRequired {
			allocations = append(allocations, Allocation{Storage: storage})
			return
		}
		for size := most; size > least; size /= 2 { // The server may have less than the account.
			allocations = append(allocations, Allocation{Storage: storage, MaxBytes: size})
		}
		allocations = append(allocations, Allocation{Storage: storage, MaxBytes: least})
	}
	ledger := min(l.LedgerBytes, l.Disk.PerStream)
	if ledger < 0 {
		ledger = l.NewLedgerBytes()
	}
	if part == Checkpoints {
		offer(jetstream.FileStorage, ledger, LeastStream)
		return allocations
	}
	if !onDisk && l.hasMemory() {
		offer(jetstream.MemoryStorage, min(l.Memory.Total/4, l.Memory.PerStream, mostDerived), leastDerived)
	}
	offer(jetstream.FileStorage, min(ledger/2, mostDerived), leastDerived)
	return allocations
}

// Allocate calls create with one allocation after another, until JetStream has room for it. A part that exists is
// offered only the one that it has. For the digests, create must also update. For the ledger, use
// [Account.AllocateLedger].
func (a Account) Allocate(ctx context.Context, part Part, create func(Allocation) error) error {
	existing, err := a.describe(ctx, part)
	if err == nil {
		allocation := Allocation{Storage: existing.Config.Storage, MaxBytes: existing.Config.MaxBytes}
		if allocation.MaxBytes == TrialBytes {
			allocation.MaxBytes = 0
		}
		return create(allocation)
	}
	if !errors.Is(err, jetstream.ErrStreamNotFound) {
		return err
	}
	limits, err := a.Limits(ctx)
	if err != nil {
		return err
	}
	onDisk := false
	if part == Sessions { // The digests come first, and show whether the servers have memory.
		digests, err := a.describe(ctx, Digests)
		onDisk = err == nil && digests.Config.Storage == jetstream.FileStorage
	}
	needsTrial := part == Digests && a.JetStream.Conn().ConnectedClusterName() != ""
	for _, allocation := range limits.allocations(part, onDisk) {
		err = nil
		if needsTrial && allocation == (Allocation{Storage: jetstream.MemoryStorage}) {
			err = create(Allocation{Storage: allocation.Storage, MaxBytes: TrialBytes})
		}
		if err == nil {
			err = create(allocation)
		}
		if !NoRoom(err) {
			break
		}
	}
	return err
}

// AllocateLedger creates the ledger's stream, with a max_bytes if the account calls for one.
func (a Account) AllocateLedger(ctx context.Context, config jetstream.StreamConfig) error {
	limits, err := a.Limits(ctx)
	if err != nil {
		return err
	}
	for size := limits.NewLedgerBytes(); ; size = max(size/2, LeastStream) {
		// Only a reservation shows what the server has room for, so the other parts' is taken too for a moment.
		config.MaxBytes = size
		if limits.MaxBytesRequired {
			config.MaxBytes = min(3*size, limits.Disk.PerStream)
		}
		_, err := a.JetStream.CreateStream(ctx, config)
		if err == nil && config.MaxBytes != size {
			config.MaxBytes = size
			_, err = a.JetStream.UpdateStream(ctx, config)
		}
		if !NoRoom(err) || size <= LeastStream {
			return err
		}
	}
}

// NoRoom reports whether JetStream refused a stream for want of memory or disk.
func NoRoom(err error) bool {
	const noPeers, noResources, noMemory, noDisk = 10005, 10023, 10028, 10047
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return false
	}
	if refusal.ErrorCode == noPeers { // A cluster says that of servers that are offline too.
		return strings.Contains(refusal.Description, "insufficient storage")
	}
	return refusal.ErrorCode == noResources || refusal.ErrorCode == noMemory || refusal.ErrorCode == noDisk
}

// Refused reports whether JetStream refused a stream for a reason that waiting will not mend.
func Refused(err error) bool {
	const tooManyStreams, subjectsTaken, needsMaxBytes, noTier, streamTooLarge = 10027, 10065, 10113, 10120, 10122
	refusal, ok := errors.AsType[*jetstream.APIError](err)
	if !ok {
		return false
	}
	switch refusal.ErrorCode {
	case tooManyStreams, subjectsTaken, needsMaxBytes, noTier, streamTooLarge:
		return true
	default:
		return NoRoom(err)
	}
}
