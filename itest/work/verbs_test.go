package work

import (
	"cmp"
	"strings"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// spec has a title and a key that are both name.
func spec(name string, after ...wire.ItemRef) wire.ItemSpec {
	return wire.ItemSpec{Title: name, Key: name, After: after}
}

// add gives a spec that has no title the title and key "it".
func (f *fleet) add(s wire.ItemSpec) wire.Item {
	f.T.Helper()
	if s.Title == "" {
		s.Title, s.Key = "it", "it"
	}
	return rig.Must(f.AddItem(f.Ctx, wire.AdminAddRequest{ItemSpec: s}))(f.T).Item
}

func (f *fleet) take(s *muster.Session) *muster.Attempt {
	f.T.Helper()
	return rig.Must(s.Take(f.Ctx, ""))(f.T)
}

// want checks an item's state at once, or if it is waiting, its obstacle.
func want[T wire.ItemState | wire.Obstacle](f *fleet, ref wire.ItemRef, state T) wire.Item {
	f.T.Helper()
	item := f.Show(ref).Item
	if string(item.State) != string(state) && string(item.WaitingFor) != string(state) {
		f.T.Fatalf("item %s is %s %s, not %s: %s", ref, item.State, item.WaitingFor, state, item.Why)
	}
	return item
}

func (f *fleet) titles(request wire.ItemsRequest) (titles []string) {
	f.T.Helper()
	for {
		page := rig.Must(f.Items(f.Ctx, request))(f.T)
		for _, item := range page.Items {
			titles = append(titles, item.Title)
		}
		request.Page = page.NextPage
		if page.NextPage == "" {
			return titles
		}
	}
}

func (f *fleet) counts() wire.WorkCounts {
	f.T.Helper()
	return rig.Must(f.Snapshot(f.Ctx, wire.SnapshotRequest{}))(f.T).Work
}

func (f *fleet) alarms() (kinds []wire.AlarmKind) {
	f.T.Helper()
	for _, alarm := range f.AllAlarms() {
		kinds = append(kinds, alarm.Kind)
	}
	return kinds
}

func outcomes(item wire.Item) (list []wire.Outcome) {
	for _, attempt := range item.Attempts {
		list = append(list, attempt.Outcome)
	}
	return list
}

func about(ref wire.ItemRef) wire.ItemOrder { return wire.ItemOrder{Item: ref} }

func millis(d time.Duration) *wire.Millis { return new(wire.ToMillis(d)) }

// send does not wait for the reply.
func (f *fleet) send(agent wire.Agent, endpoint wire.Endpoint, request wire.Request) *nats.Subscription {
	f.T.Helper()
	return rig.Post(f.T, f.Conn, endpoint.Subject(wire.DefaultFleet, agent), rig.Must(wire.Marshal(request))(f.T))
}

// overhear receives every request to an endpoint, beside the service.
func (f *fleet) overhear(endpoint wire.Endpoint) *nats.Subscription {
	f.T.Helper()
	return rig.Overhear(f.T, f.Conn, endpoint.Subject(wire.DefaultFleet, "*"))
}

func next[Body any](f *fleet, sub *nats.Subscription) Body {
	f.T.Helper()
	return rig.Decode[Body](f.T, rig.Next(f.T, sub).Data)
}

func acting(s *muster.Session) wire.Acting { return wire.Acting{Session: s.ID()} }

// look is a take that does not wait.
func (f *fleet) look(s *muster.Session) wire.TakeReply {
	f.T.Helper()
	take := &wire.TakeRequest{Acting: acting(s)}
	return rig.Must(rig.Ask[wire.TakeReply](f.Fleet, s.Agent(), wire.WorkTake, take))(f.T)
}

// queue returns once the session is waiting for an item.
func (f *fleet) queue(s *muster.Session) *nats.Subscription {
	f.T.Helper()
	inbox := f.send(s.Agent(), wire.WorkTake, &wire.TakeRequest{Acting: acting(s), Wait: wire.ToMillis(wire.MaxWait)})
	// One connection's requests to one endpoint are decided in order.
	rig.SameJSON(f.T, "item taken", f.look(s).Item, nil)
	return inbox
}

func (f *fleet) cancel(refs ...wire.ItemRef) {
	f.T.Helper()
	for _, ref := range refs {
		rig.Must(f.CancelItem(f.Ctx, about(ref)))(f.T)
	}
}

func (f *fleet) edit(ref wire.ItemRef, change wire.ItemChange) wire.Item {
	f.T.Helper()
	return rig.Must(f.EditItem(f.Ctx, wire.EditRequest{ItemOrder: about(ref), ItemChange: change}))(f.T)
}

// child is [spec] beneath a parent.
func child(parent wire.ItemRef, name string, after ...wire.ItemRef) wire.ItemSpec {
	s := spec(name, after...)
	s.Parent = parent
	return s
}

// goal adds one with the key "goal", unless it has another.
func (f *fleet) goal(goal wire.ItemSpec, items ...wire.ItemSpec) wire.ImportReply {
	f.T.Helper()
	goal.Title, goal.Key = "goal", cmp.Or(goal.Key, "goal")
	return rig.Must(f.ImportPlan(f.Ctx, wire.Order{}, muster.Plan{Goal: &goal, Items: items}))(f.T)
}

// takeKey wants the next item to be the one with that key.
func (f *fleet) takeKey(s *muster.Session, key string) *muster.Attempt {
	f.T.Helper()
	a := f.take(s)
	rig.Same(f.T, "the item taken", a.Info().Item.Key, key)
	return a
}

// do completes the next item, with its key in capitals as the result.
func (f *fleet) do(s *muster.Session, key string) {
	f.T.Helper()
	rig.Must(f.takeKey(s, key).Complete(f.Ctx, strings.ToUpper(key)))(f.T)
}

func (f *fleet) giveUp(s *muster.Session, key string) {
	f.T.Helper()
	rig.Must(f.takeKey(s, key).GiveUp(f.Ctx, "it broke"))(f.T)
}

func (f *fleet) blocked(ref wire.ItemRef, by wire.Blocker) wire.Item {
	f.T.Helper()
	item := want(f, ref, wire.ItemWaiting)
	rig.Same(f.T, "what blocks "+string(ref), item.BlockedBy, by)
	return item
}

// standing returns the alarms of a kind that are not cleared, and counts those that are.
func (f *fleet) standing(kind wire.AlarmKind) (standing []wire.Alarm, cleared int) {
	f.T.Helper()
	rig.Must(f.Queues(f.Ctx, wire.QueuesRequest{}))(f.T) // Work answers only once its upkeep is stored.
	for _, alarm := range f.AllAlarms() {
		switch {
		case alarm.Kind != kind:
		case alarm.ClearedAt.IsZero():
			standing = append(standing, alarm)
		default:
			cleared++
		}
	}
	return standing, cleared
}

func (f *fleet) wantStanding(kind wire.AlarmKind, standing, cleared int) []wire.Alarm {
	f.T.Helper()
	got, gone := f.standing(kind)
	rig.Same(f.T, string(kind)+" standing and cleared", []int{len(got), gone}, []int{standing, cleared})
	return got
}

// sendBack rejects an item's review, for rework.
func (f *fleet) sendBack(ref wire.ItemRef) {
	f.T.Helper()
	review := wire.ApproveRequest{ItemOrder: about(ref)}
	rig.Must(f.Reject(f.Ctx, wire.RejectRequest{ApproveRequest: review, Rework: true}))(f.T)
}
