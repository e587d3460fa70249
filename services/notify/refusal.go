package notify

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// maxRefused is how many refused notifications may wait to be tried again. Beyond it, they become one.
const maxRefused = 16

// refuse takes the webhook's refusal of the body that is being sent, and reports whether it set that aside.
//
// A refusal alone does not show that the body is at fault, since a receiver with the wrong secret or format may answer
// 400 to everything. So a notification is set aside only if the webhook has accepted another between two refusals of
// it, and only once it has been split down to one alarm. Until then it lets the others go first.
func (g *gatherer) refuse(why string, at, now time.Time) bool {
	box, parcel := &g.box, *g.box.Sending
	parts := split(parcel.Data)
	switch {
	case len(parts) > 1 && !g.inDoubt(&parcel):
		parcels := make([]*ledger.Parcel, len(parts))
		for i, part := range parts {
			parcels[i] = newParcel(typeOf(part), at, part)
			parcels[i].Refusal = &ledger.Refusal{Accepted: box.Accepted, OfWhole: true}
		}
		box.Queued = slices.Concat(parcels, box.Queued)
	case g.acceptedSince(&parcel):
		g.setAside(&parcel, why, at, now)
		g.advance()
		return true
	case parcel.Type == wire.NotificationSetAside: // It has no alarm, so the count can go with the next that has.
		box.Waiting.SetAside += parcel.Data.SetAside
	default:
		parcel.Refusal = &ledger.Refusal{Accepted: box.Accepted}
		box.Queued = append(slices.Clip(box.Queued), &parcel)
		g.compact(at)
	}
	g.advance()
	return false
}

// acceptedSince reports whether the webhook has accepted something since it refused a parcel.
func (g *gatherer) acceptedSince(parcel *ledger.Parcel) bool {
	return parcel.Refusal != nil && g.box.Accepted > parcel.Refusal.Accepted
}

// inDoubt reports whether the webhook has refused a parcel, and accepted nothing since.
func (g *gatherer) inDoubt(parcel *ledger.Parcel) bool {
	return parcel.Refusal != nil && !parcel.Refusal.OfWhole && !g.acceptedSince(parcel)
}

// advance replaces the parcel that is being sent with the first that is not in doubt, or else the first.
func (g *gatherer) advance() {
	queued := g.box.Queued
	g.box.Sending = nil
	if len(queued) > 0 {
		i := max(0, slices.IndexFunc(queued, func(parcel *ledger.Parcel) bool { return !g.inDoubt(parcel) }))
		g.box.Sending, g.box.Queued = queued[i], slices.Concat(queued[:i], queued[i+1:])
	}
}

// compact keeps a webhook that refuses everything from filling its outbox.
func (g *gatherer) compact(at time.Time) {
	var refused, others []*ledger.Parcel
	for _, parcel := range g.box.Queued {
		if g.inDoubt(parcel) {
			refused = append(refused, parcel)
		} else {
			others = append(others, parcel)
		}
	}
	if len(refused) <= maxRefused {
		return
	}
	sum := wire.AlarmSummary{Fleet: refused[0].Data.Fleet}
	for _, parcel := range refused {
		merge(&sum, parcel.Data)
	}
	whole := newParcel(typeOf(sum), at, sum)
	whole.Refusal = &ledger.Refusal{Accepted: g.box.Accepted}
	g.box.Queued = slices.Concat(others, []*ledger.Parcel{whole})
}

// setAside gives a parcel up, and has its alarms counted in the next notification.
func (g *gatherer) setAside(parcel *ledger.Parcel, why string, at, now time.Time) {
	alarms := parcel.Data.Count + parcel.Data.Repeats
	aside := wire.SetAside{
		Notifications: 1, Alarms: alarms, At: at, Error: why, ID: parcel.ID, Last: parcel.Notification,
	}
	if before := g.box.SetAside; before != nil {
		aside.Notifications += before.Notifications
		aside.Alarms += before.Alarms
	}
	g.box.SetAside = &aside
	merge(&g.box.Waiting, wire.AlarmSummary{SetAside: parcel.Data.SetAside + alarms})
	if alarms > 0 {
		// These only went with the alarm.
		merge(&g.box.Waiting, wire.AlarmSummary{Muted: parcel.Data.Muted, Incomplete: parcel.Data.Incomplete})
		g.grew(now)
	}
}
