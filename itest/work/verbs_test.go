package work

import (
	"context"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// spec has a title and a key that are both name.
func spec(name string, after ...wire.ItemRef) wire.ItemSpec {
	return wire.ItemSpec{Title: name, Key: name, After: after}
}

// add gives a spec that has no title the title and key "it".
func (f *fleet) add(s wire.ItemSpec) wire.Item {
	f.t.Helper()
	if s.Title == "" {
		s.Title, s.Key = "it", "it"
	}
	return must(f.AddItem(f.ctx, wire.AdminAddRequest{ItemSpec: s}))(f.t).Item
}

func (f *fleet) open(agent wire.Agent) *muster.Session {
	f.t.Helper()
	return must(f.Open(f.ctx, muster.SessionConfig{Agent: agent}))(f.t)
}

func (f *fleet) take(s *muster.Session) *muster.Attempt {
	f.t.Helper()
	return must(s.Take(f.ctx, ""))(f.t)
}

func (f *fleet) kill(id wire.SessionID) {
	f.t.Helper()
	must(f.Kill(f.ctx, wire.KillRequest{Session: id}))(f.t)
}

func (f *fleet) show(ref wire.ItemRef) wire.ItemDetail {
	f.t.Helper()
	return must(f.Item(f.ctx, ref))(f.t)
}

// want checks an item's state at once, or if it is waiting, its obstacle.
func want[T wire.ItemState | wire.Obstacle](f *fleet, ref wire.ItemRef, state T) wire.Item {
	f.t.Helper()
	item := f.show(ref).Item
	if string(item.State) != string(state) && string(item.WaitingFor) != string(state) {
		f.t.Fatalf("item %s is %s %s, not %s: %s", ref, item.State, item.WaitingFor, state, item.Why)
	}
	return item
}

func (f *fleet) titles(request wire.ItemsRequest) (titles []string) {
	f.t.Helper()
	for {
		page := must(f.Items(f.ctx, request))(f.t)
		for _, item := range page.Items {
			titles = append(titles, item.Title)
		}
		if request.Page = page.NextPage; page.NextPage == "" {
			return titles
		}
	}
}

func (f *fleet) counts() wire.WorkCounts {
	f.t.Helper()
	return must(f.Snapshot(f.ctx, wire.SnapshotRequest{}))(f.t).Work
}

func (f *fleet) alarms() (kinds []wire.AlarmKind) {
	f.t.Helper()
	for _, alarm := range must(f.Alarms(f.ctx, wire.AlarmsRequest{}))(f.t).Alarms {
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

// ended waits for a context to end, and returns why it did.
func (f *fleet) ended(ctx context.Context) error {
	f.t.Helper()
	f.eventually("the context ends", func() bool { return ctx.Err() != nil })
	return context.Cause(ctx)
}

// ask speaks the raw protocol, until some copy of the service answers.
func ask[Reply any](f *fleet, agent wire.Agent, endpoint wire.Endpoint, request wire.Request) (reply Reply, err error) {
	f.t.Helper()
	f.eventually(string(endpoint)+" is answered", func() bool {
		reply, err = link.Ask[Reply](f.ctx, f.conn, endpoint.Subject(wire.DefaultFleet, agent), must(wire.Marshal(request))(f.t), patience)
		return err == nil || link.Final(err)
	})
	return reply, err
}

// send does not wait for the reply.
func (f *fleet) send(agent wire.Agent, endpoint wire.Endpoint, request wire.Request) *nats.Subscription {
	f.t.Helper()
	inbox := must(f.conn.SubscribeSync(f.conn.NewInbox()))(f.t)
	check(f.t, f.conn.PublishRequest(endpoint.Subject(wire.DefaultFleet, agent), inbox.Subject, must(wire.Marshal(request))(f.t)))
	return inbox
}

// overhear receives every request to an endpoint, beside the service.
func (f *fleet) overhear(endpoint wire.Endpoint) *nats.Subscription {
	f.t.Helper()
	sub := must(f.conn.SubscribeSync(endpoint.Subject(wire.DefaultFleet, "*")))(f.t)
	check(f.t, f.conn.Flush())
	return sub
}

func next[Body any](f *fleet, sub *nats.Subscription) (body Body) {
	f.t.Helper()
	check(f.t, wire.Unmarshal(must(sub.NextMsg(patience))(f.t).Data, &body))
	return body
}

func acting(s *muster.Session) wire.Acting { return wire.Acting{Session: s.ID()} }

// look is a take that does not wait.
func (f *fleet) look(s *muster.Session) wire.TakeReply {
	f.t.Helper()
	return must(ask[wire.TakeReply](f, s.Agent(), wire.WorkTake, &wire.TakeRequest{Acting: acting(s)}))(f.t)
}

// queue returns once the session is waiting for an item.
func (f *fleet) queue(s *muster.Session) *nats.Subscription {
	f.t.Helper()
	inbox := f.send(s.Agent(), wire.WorkTake, &wire.TakeRequest{Acting: acting(s), Wait: wire.ToMillis(wire.MaxWait)})
	same(f.t, "item taken", f.look(s).Item, nil) // One connection's requests to one endpoint are decided in order.
	return inbox
}
