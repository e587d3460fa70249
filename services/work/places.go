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
// session in that line. Nothing is stored and nothing is withdrawn: a place that is not asked for again lapses.
type places struct {
	// heldUp has the ready items that were last passed over for a lease or for the line.
	heldUp lanes
	// askLeases must not block, and may lose what it is given.
	askLeases   func([]wire.ItemID)
	placesAsked time.Time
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
		b.core.TendAt(keyPlaces, b.placesAsked.Add(askForPlaces))
	}
}

// tendPlaces returns when to ask again, if there was anything to ask for.
func (b *backlog) tendPlaces(now time.Time) (next time.Time) {
	b.placesAsked = now
	var wanted []*wire.Item
	for name, q := range b.queues {
		if !b.restoring && q.ready > 0 && !q.full() && !q.policy.Paused {
			wanted = append(wanted, b.wantedIn(name, now)...)
		}
	}
	if len(wanted) == 0 {
		return next
	}
	slices.SortFunc(wanted, turn)
	var ids []wire.ItemID
	for _, item := range wanted[:min(len(wanted), role.MaxPlaces)] {
		ids = append(ids, item.ID)
	}
	b.askLeases(ids)
	return now.Add(renewPlaces)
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
type placeAsker chan []wire.ItemID

// ask replaces a request that has not been sent yet. Only one goroutine may call it.
func (a placeAsker) ask(items []wire.ItemID) {
	select {
	case <-a:
	default:
	}
	a <- items
}

func (a placeAsker) run(ctx context.Context, term *role.Term) {
	for {
		select {
		case <-ctx.Done():
			return
		case items := <-a:
			soon, cancel := context.WithTimeout(ctx, renewPlaces)
			request := role.PlacesRequest{Fence: term.Fence, Items: items}
			_, _ = role.Ask[wire.EmptyReply](soon, term.Env, role.Places, request) // The next renewal makes up for it.
			cancel()
		}
	}
}
