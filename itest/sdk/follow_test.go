package sdk

import (
	"context"
	"fmt"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// follower makes changes one at a time, and reads them with raw requests.
type follower struct {
	t       *testing.T
	conn    *nats.Conn
	client  *muster.Client
	lease   *muster.Lease
	replies *nats.Subscription
	cursor  wire.Cursor
}

func newFollower(t *testing.T) *follower {
	t.Helper()
	mesh := mustertest.Start(t)
	f := &follower{t: t, conn: rig.Dial(t, mesh.URL()), client: mesh.Client(t)}
	f.lease = rig.Must(open(t, f.client, "writer", time.Hour).Acquire(t.Context(), "note"))(t)
	rig.Until(t, "the view is current", func() bool {
		status := rig.Must(f.client.Status(t.Context()))(t)
		f.cursor = status.Cursor
		return !status.Stale
	})
	return f
}

func (f *follower) subject() string { return wire.QueryChanges.Subject(f.client.Fleet(), "") }

func (f *follower) write(bytes int) {
	f.t.Helper()
	value := fmt.Appendf(nil, "%q", strings.Repeat("x", bytes))
	rig.Must(f.lease.Put(f.t.Context(), muster.Write{Resource: "note", Value: value}))(f.t)
}

func (f *follower) ask(follow bool, wait time.Duration) {
	f.t.Helper()
	f.replies = rig.Must(f.conn.SubscribeSync(f.conn.NewInbox()))(f.t)
	request := wire.ChangesRequest{Cursor: f.cursor, Wait: wire.ToMillis(wait), Follow: follow}
	body := rig.Must(wire.Marshal(request))(f.t)
	rig.Check(f.t, f.conn.PublishRequest(f.subject(), f.replies.Subject, body))
}

func (f *follower) next() (reply wire.Changes) {
	f.t.Helper()
	rig.Check(f.t, wire.Unmarshal(rig.Must(f.replies.NextMsg(rig.Patience))(f.t).Data, &reply))
	if reply.After != "" {
		rig.Same(f.t, "the cursor that it goes on from", reply.After, f.cursor)
	}
	f.cursor = reply.Cursor
	return reply
}

// count makes changes of that size until a reply is the last, and returns how many replies there were.
// A busy machine may make the view stale, which also ends them; it then returns 0.
func (f *follower) count(follow bool, bytes int) int {
	f.t.Helper()
	f.ask(follow, wire.MaxWait)
	for count := 1; ; count++ {
		f.write(bytes)
		reply := f.next()
		if reply.Stale {
			return 0
		}
		rig.Same(f.t, "it says what it goes on from", reply.After != "", follow)
		if !reply.Continues {
			return count
		}
	}
}

func TestAPollThatFollowsGetsABoundedRunOfReplies(t *testing.T) {
	t.Parallel()
	f := newFollower(t)
	for _, c := range []struct {
		name        string
		follow      bool
		bytes, want int
	}{
		{name: "a plain poll", bytes: 1, want: 1},
		{name: "small changes", follow: true, bytes: 1, want: 32},
		{name: "a large change", follow: true, bytes: 10_000, want: 1},
	} {
		var count int
		rig.Until(t, "the view stays current", func() bool {
			f.cursor = rig.Must(f.client.Status(t.Context()))(t).Cursor
			count = f.count(c.follow, c.bytes)
			return count > 0
		})
		rig.Same(t, c.name, count, c.want)
	}
}

func TestAPollThatFollowsEndsWithItsWait(t *testing.T) {
	t.Parallel()
	f := newFollower(t)
	f.write(1)
	f.ask(true, 50*time.Millisecond)

	first := f.next()

	rig.Same(t, "the first reply", []bool{len(first.Facts) > 0, first.Continues}, []bool{true, !first.Stale})
	for reply := first; reply.Continues; {
		reply = f.next()
	}
}

func TestAPromptWatchAsksSeldomAndBelievesNoReplyThatIsOutOfTurn(t *testing.T) {
	t.Parallel()
	const changes = 40
	f := newFollower(t)
	var polls atomic.Int64
	var misled atomic.Bool
	rig.Must(f.conn.Subscribe(f.subject(), func(msg *nats.Msg) {
		polls.Add(1)
		if strings.Contains(string(msg.Data), `"follow":true`) && !misled.Swap(true) {
			_ = msg.Respond([]byte(`{"cursor":"b","after":"a","continues":true,"facts":[{"n":999999}]}`))
		}
	}))(t)
	rig.Check(t, f.conn.Flush())
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	views := make(chan *muster.View, 10*changes)
	go func() {
		for view, err := range f.client.Watch(ctx) {
			if err == nil {
				views <- view
			}
		}
	}()
	rig.Receive(t, "the first view", views)

	var last wire.Fence
	for range changes {
		f.write(1)
		for written := false; !written; {
			view := rig.Receive(t, "a view", views)
			for _, fact := range view.Facts {
				if last != 0 && fact.N != last+1 || fact.Key == "" {
					t.Fatalf("fact %d came after %d", fact.N, last)
				}
				last, written = fact.N, written || fact.Key.Kind() == wire.KindRecord
			}
		}
	}

	if !misled.Load() || polls.Load() >= changes {
		t.Errorf("it asked %d times for %d changes, and was sent a stray reply: %v", polls.Load(), changes,
			misled.Load())
	}
}
