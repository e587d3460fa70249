// Package account fits a fleet's streams into the limits of its NATS account. It
// serves the mesh alone, and its API may change.
package account

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/wire"
)

// Part is one of a fleet's streams.
type Part int

// The parts. The first two are the fleet's data, and the others are rebuilt from them.
const (
	Ledger Part = iota
	Checkpoints
	Digests
	Sessions
	// Parts is how many there are.
	Parts = iota
)

// Stream returns the name of the part's stream in a fleet.
func (p Part) Stream(fleet wire.Fleet) string {
	return [Parts]string{
		Ledger:      fleet.LedgerStream(),
		Checkpoints: "OBJ_muster_" + string(fleet) + "_checkpoints",
		Digests:     "MUSTER_" + string(fleet) + "_HEARD",
		Sessions:    "KV_" + fleet.SessionsBucket(),
	}[p]
}

// Unlimited stands for a limit that the account does not have.
const Unlimited = math.MaxInt64

// Account is one fleet's use of an account.
type Account struct {
	JetStream jetstream.JetStream
	Fleet     wire.Fleet
	Replicas  int
}

// Limits are what an account leaves for a fleet. What the fleet already has counts as free.
type Limits struct {
	// OtherTiers is set if the account allows only other numbers of replicas, and then nothing else is.
	OtherTiers []string

	MaxBytesRequired bool
	Disk, Memory     Room
	// Consumers is the limit of each stream.
	Streams, Consumers int64
	// LedgerBytes is the max_bytes of the fleet's ledger: 0 if there is no ledger, and negative if it has
	// no limit. It is not looked up in an account that has no limits.
	LedgerBytes int64
}

// Room is how many bytes of one kind of storage a fleet can have, on each replica.
type Room struct {
	Total, PerStream int64
	// Pooled is set if Total comes from the limit of one stream; see [PerStreamSince].
	Pooled bool
}

// PerStreamSince is the first nats-server known to apply the limit of one stream to each
// alone. An older one refuses writes once all of an account's streams together reach it.
const PerStreamSince = "2.12.7"

// Limits asks JetStream. A server's own limits are not among them, since only its system account sees those.
func (a Account) Limits(ctx context.Context) (Limits, error) {
	info, err := a.JetStream.AccountInfo(ctx)
	if err != nil {
		return Limits{}, err
	}
	tier, tiered := info.Tier, len(info.Tiers) > 0
	if tiered {
		var allowed bool
		tier, allowed = info.Tiers[fmt.Sprint("R", a.Replicas)]
		if !allowed {
			return Limits{OtherTiers: slices.Sorted(maps.Keys(info.Tiers))}, nil
		}
	}
	given := tier.Limits
	limits := Limits{MaxBytesRequired: given.MaxBytesRequired, Consumers: orUnlimited(int64(given.MaxConsumers))}
	disk := usage{stored: int64(tier.Store) / int64(a.Replicas), reserved: int64(tier.ReservedStore)}
	memory := usage{stored: int64(tier.Memory) / int64(a.Replicas), reserved: int64(tier.ReservedMemory)}
	limits.Streams = orUnlimited(int64(given.MaxStreams)) - int64(tier.Streams)
	limited := given.MaxBytesRequired || given.MaxStore >= 0 || given.MaxMemory >= 0 || given.MaxStreams > 0 ||
		given.StoreMaxStreamBytes > 0 || given.MemoryMaxStreamBytes > 0
	for part := Ledger; limited && part < Parts; part++ {
		own, err := a.describe(ctx, part)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			continue
		}
		if err != nil {
			return Limits{}, err
		}
		if part == Ledger {
			limits.LedgerBytes = own.Config.MaxBytes
		}
		if tiered && own.Config.Replicas != a.Replicas {
			continue
		}
		limits.Streams = min(limits.Streams, Unlimited-1) + 1
		if own.Config.Storage == jetstream.FileStorage {
			disk.exclude(own)
		} else {
			memory.exclude(own)
		}
	}
	copies := int64(a.Replicas) // A flat limit counts every replica, and a tier's counts one.
	if tiered {
		copies = 1
	}
	pools := Older(a.JetStream.Conn().ConnectedServerVersion(), PerStreamSince)
	limits.Disk = disk.room(given.MaxStore, given.StoreMaxStreamBytes, copies, pools)
	limits.Memory = memory.room(given.MaxMemory, given.MemoryMaxStreamBytes, copies, pools)
	return limits, nil
}

func (a Account) describe(ctx context.Context, part Part) (*jetstream.StreamInfo, error) {
	stream, err := a.JetStream.Stream(ctx, part.Stream(a.Fleet))
	if err != nil {
		return nil, err
	}
	return stream.CachedInfo(), nil
}

func orUnlimited(limit int64) int64 {
	if limit <= 0 {
		return Unlimited
	}
	return limit
}

// usage is what streams hold of one kind of storage, and what their max_bytes reserve.
type usage struct{ stored, reserved int64 }

func (u *usage) exclude(stream *jetstream.StreamInfo) {
	u.stored -= int64(stream.State.Bytes)
	u.reserved -= max(stream.Config.MaxBytes, 0)
}

// room returns what is left under a total, which allows nothing if it is 0 and anything if it is negative.
func (u *usage) room(total, perStream, copies int64, pools bool) Room {
	room := Room{Total: Unlimited, PerStream: orUnlimited(perStream)}
	if pools && perStream > 0 && (total < 0 || perStream < total) {
		total, room.Pooled = perStream, true
	}
	if total >= 0 {
		room.Total = max(total/copies-max(u.stored, u.reserved, 0), 0)
	}
	return room
}
