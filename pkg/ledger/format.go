package ledger

import (
	"context"
	"maps"
	"slices"
	"strconv"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/wire"
)

// The versions of everything stored: frames, checkpoints, backups and the head file. A fleet stays in the first, which
// every copy reads, until it stores a state that an older copy would act wrongly on.
const (
	FirstFormat = 1
	// TeamsFormat has families, pauses, caps, stalls, slots, shared leases, the leases of items, schedules,
	// expectations, channels, messages to the operator, and removed records.
	TeamsFormat = 2
	// Format is the newest that this version reads.
	Format = TeamsFormat
)

// format returns the one that the frame is stored in.
func (f *Frame) format() int {
	if f.Format < TeamsFormat && slices.ContainsFunc(f.Entries, needsTeams) {
		return TeamsFormat
	}
	return max(f.Format, FirstFormat)
}

func needsTeams(e *Entry) bool {
	switch state := e.state.(type) {
	case *wire.Item:
		return ItemFormat(state) == TeamsFormat
	case *wire.Session:
		return state.Stall != 0
	case *wire.Lease:
		return !state.Plain()
	case *wire.Budget:
		return state.Hard || state.Owner != ""
	case *wire.Message:
		return state.ForOperator()
	case *wire.QueuePolicy, *wire.Schedule, *wire.Template, *wire.Expectation, *wire.Applied, *wire.Lineup,
		*wire.ChannelState, *wire.PostHeader, *wire.Member, *Floor:
		return true
	default:
		return false
	}
}

// ItemFormat returns the oldest format that can hold an item.
func ItemFormat(item *wire.Item) int {
	if item.Parent != "" || item.Goal || item.AwaitsChildren || len(item.AfterAny) > 0 || len(item.Leases) > 0 ||
		item.MaxSpend != 0 || item.Stall != 0 || item.Paused || item.Skipped || item.Edits > 0 {
		return TeamsFormat
	}
	return FirstFormat
}

// MarkFormat has the stream's metadata name a format, unless info shows that it does. A copy that
// could read no checkpoint would otherwise take a trimmed ledger for damaged.
func (s Store) MarkFormat(ctx context.Context, info *jetstream.StreamInfo, format int) error {
	if marked, _ := strconv.Atoi(info.Config.Metadata[metaFormat]); marked >= format {
		return nil
	}
	config := info.Config
	config.Metadata = maps.Clone(config.Metadata)
	config.Metadata[metaFormat] = strconv.Itoa(format)
	_, err := s.JetStream().UpdateStream(ctx, config)
	return err
}
