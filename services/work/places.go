package work

import (
	"context"
	"slices"
	"time"

	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/budgets"
)

const (
	// keyPlaces is tended to ask for places in leases' line.
	keyPlaces wire.Key = "places"
	// Places are renewed every renewPlaces, and new ones are asked for at most every askForPlaces.
	renewPlaces  = role.PlaceLapse / 4
	askForPlaces = 50 * time.Millisecond
)

// places has leases keep a place in its line for each item that a waiting worker would take, but for a lease or a
// session in that line. Nothing is stored: a place that is not asked for again lapses.
type places struct {
	// heldUp has the ready items that had no other ahead of them when they were last passed over.
	heldUp lanes
	// named has when in the term a place was last asked for each item that may still have one.
	named map[wire.ItemID]time.Duration
	// askLeases must not block, and may lose what it is given.
	askLeases   func(role.PlacesRequest)
	placesAsked time.Duration
}

func newPlaces() places {
	return places{heldUp: newLanes(), named: map[wire.ItemID]time.Duration{}, askLeases: func(role.PlacesRequest) {}}
}

// notePassed takes an item that a worker has passed over.
func (b *backlog) notePassed(item *wire.Item) {
	if b.itemAhead(item) != "" {
		b.heldUp.Delete(item)
		return
	}
	b.heldUp.Set(item)
	b.reviewPlaces()
}

// reviewPlaces follows whatever may have earned an item a place.
func (b *backlog) reviewPlaces() {
	if b.heldUp.Len() > 0 {
		b.core.TendAfter(keyPlaces, max(b.placesAsked+askForPlaces-b.core.Elapsed(), time.Nanosecond))
	}
}

// tendPlaces asks, and does so again later if there was anything to ask for.
func (b *backlog) tendPlaces(now time.Time) {
	b.placesAsked = b.core.Elapsed()
	var wanted []*wire.Item
	for name, q := range b.queues {
		if !b.restoring && q.ready > 0 && !q.full() && !q.policy.Paused {
			wanted = append(wanted, b.wantedIn(name, now)...)
		}
	}
	slices.SortFunc(wanted, turn)
	request := role.PlacesRequest{Behind: b.overtaken()}
	for _, item := range wanted[:min(len(wanted), role.MaxPlaces)] {
		request.Items, b.named[item.ID] = append(request.Items, item.ID), b.placesAsked
	}
	if len(request.Items)+len(request.Behind) > 0 {
		b.askLeases(request)
		b.core.TendAfter(keyPlaces, renewPlaces)
	}
}

// overtaken returns the items that may have places, and now wait for other items. Those places cannot be left to
// lapse: each time that leases refuses to start the item ahead, they are for a moment first again, and asked for.
func (b *backlog) overtaken() (behind []wire.ItemID) {
	for id, at := range b.named {
		switch e := b.entries[id]; {
		case e == nil || e.item == nil || b.core.Elapsed()-at > role.PlaceLapse:
			delete(b.named, id)
		case e.candidacy != nil && len(behind) < role.MaxPlaces && b.itemAhead(e.item) != "":
			behind = append(behind, id)
		}
	}
	return behind
}

// wantedIn returns the first of a queue's items that are to have places. One that waits for another item has none,
// or a session between the two in line would wait for the first while the second waited for it.
func (b *backlog) wantedIn(queue wire.Queue, now time.Time) (wanted []*wire.Item) {
	// takers has the agents that wait for an item and may start one, and "" if there are any.
	takers := map[wire.Agent]bool{}
	for _, agent := range b.core.Parked(queueTopic(queue, "")) {
		if !takers[agent] && budgets.Judge(b.budget(agent, now), now).Run {
			takers[agent], takers[""] = true, true
		}
	}
	for assignee := range takers {
		for _, item := range b.heldUp.firstOf(queue, assignee, role.MaxPlaces) {
			claim, claimant := b.claimOn(item)
			if takers[claimant] && (claim == "" || claimant != "") && b.itemAhead(item) == "" {
				wanted = append(wanted, item)
			}
		}
	}
	return wanted
}

// placeAsker carries a term's requests for places to leases, outside the loop.
type placeAsker chan role.PlacesRequest

// ask replaces a request that has not been sent yet. Only one goroutine may call it.
func (a placeAsker) ask(request role.PlacesRequest) {
	select {
	case <-a:
	default:
	}
	a <- request
}

func (a placeAsker) run(ctx context.Context, term *role.Term) {
	for {
		select {
		case <-ctx.Done():
			return
		case request := <-a:
			soon, cancel := context.WithTimeout(ctx, renewPlaces)
			request.Fence = term.Fence
			_, _ = role.Ask[wire.EmptyReply](soon, term.Env, role.Places, request) // The next renewal makes up for it.
			cancel()
		}
	}
}
