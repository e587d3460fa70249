package look

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// everyFact asks for more facts than a ledger can hold.
const everyFact = uint64(wire.MaxFence)

// parseSince reads a duration before now, or a time. One with no zone is in now's, as the log prints it.
func parseSince(s string, now time.Time) (time.Time, error) {
	if ago, err := units.ParseDuration(s); err == nil {
		return now.Add(-ago), nil
	}
	for _, layout := range []string{
		time.RFC3339, time.DateTime, "2006-01-02 15:04", "2006-01-02T15:04:05", "2006-01-02T15:04", time.DateOnly,
	} {
		if t, err := time.ParseInLocation(layout, s, now.Location()); err == nil {
			return t, nil
		}
	}
	return time.Time{}, errors.New(
		"give a duration with its unit, such as 15m or 2d, or a time, such as 2030-01-02 or '2030-01-02 15:04'")
}

// start returns the request for the first facts that may match.
func (r *factReader) start() wire.ChangesRequest {
	if r.from.IsZero() {
		return wire.ChangesRequest{Last: new(everyFact)}
	}
	return wire.ChangesRequest{Since: r.from.UTC()}
}

// findStart finds the item, if one is named, and how much of the ledger is too early to matter.
func (r *factReader) findStart(ctx context.Context, ref wire.ItemRef) error {
	r.from = r.since
	if ref == "" {
		return nil
	}
	item, err := r.findItem(ctx, ref)
	if err != nil {
		return err
	}
	r.item = item.ID
	if !item.AddedAt.After(r.from) {
		return nil
	}
	return r.skipTo(ctx, item)
}

// findItem returns only the id of one that work does not know, or cannot be asked about.
func (r *factReader) findItem(ctx context.Context, ref wire.ItemRef) (wire.Item, error) {
	ctx, cancel := r.in.Bound(ctx, 0)
	defer cancel()
	detail, err := r.in.Item(ctx, ref)
	if !errors.Is(err, muster.ErrNotFound) && !errors.Is(err, muster.ErrUnavailable) {
		return detail.Item, err
	}
	if id, malformed := wire.ParseItemID(string(ref)); malformed == nil {
		return wire.Item{ID: id}, nil
	}
	return wire.Item{}, fmt.Errorf("%w; for an item that is gone, give its whole id", err)
}

// skipTo starts at the time that an item was added, if its first fact is there. Work's clock may have been ahead.
func (r *factReader) skipTo(ctx context.Context, item wire.Item) error {
	changes, err := readChanges(ctx, r.in, wire.ChangesRequest{Since: item.AddedAt})
	if slices.ContainsFunc(changes.Facts, func(fact wire.Fact) bool {
		return fact.Type == wire.FactWorkAdded && fact.Concerns(item.ID) && !fact.At.Before(item.AddedAt)
	}) {
		r.from = item.AddedAt
	}
	return err
}
