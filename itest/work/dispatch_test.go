package work

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func leasing(name string, resources ...wire.Resource) wire.ItemSpec {
	s := spec(name)
	for _, resource := range resources {
		s.Leases = append(s.Leases, wire.ItemLease{Resource: resource})
	}
	return s
}

func TestItemsLeaseLastsExactlyAsLongAsItsAttempt(t *testing.T) {
	f := start(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, leasing("a", "./src/", "docs", "src"), leasing("b", "src/main.go")))(t)
	alice, bob := f.Session("alice"), f.Session("bob")
	a := f.take(alice)
	lease := a.Info().Lease
	rig.Same(t, "resources", lease.Resources, []wire.Resource{"docs", "src"})
	rig.Must(alice.PutRecord(f.Ctx, lease.Fence, muster.Write{Resource: "src/x", Value: []byte("1")}))(t)
	rig.Refused(bob.AcquireUnwatched(f.Ctx, 0, "docs"))(t, muster.ErrHeld)
	rig.Refused(alice.ReleaseFence(f.Ctx, lease.Fence))(t, muster.ErrConflict)
	rig.Says(t, f.blocked("b", wire.ByLease).Why, a.Item().Short())
	rig.Same(t, "listed", f.titles(wire.ItemsRequest{BlockedBy: wire.ByLease}), []string{"b"})

	waiting := f.queue(bob)
	rig.Must(a.Wait(f.Ctx, wire.Wait{Delay: *millis(time.Hour)}))(t)
	lease = next[wire.TakeReply](f, waiting).Lease
	f.FailOver(wire.ServiceWork)
	rig.SameJSON(t, "told again", f.look(bob).Lease, lease)
	rig.Must(f.RevokeLease(f.Ctx, wire.RevokeLeaseRequest{Fence: lease.Fence}))(t)
	item := want(f, "b", wire.ItemReady)
	rig.Same(t, "its attempt", []any{item.Attempts[0].Note, item.Failures}, []any{"its lease was revoked", 0})

	lease = f.look(bob).Lease
	f.Mesh.StopService(t, wire.ServiceWork)
	rig.Must(f.RevokeLease(f.Ctx, wire.RevokeLeaseRequest{Fence: lease.Fence}))(t)
	f.Mesh.StartService(t, wire.ServiceWork)
	want(f, "b", wire.ItemReady)
}

func TestItemKeepsToOthersLeasesAndClaims(t *testing.T) {
	f := start(t)
	alice, bob := f.Session("alice"), f.Session("bob")
	lease := rig.Must(bob.AcquireUnwatched(f.Ctx, 0, "held"))(t)
	rig.Must(bob.TakeClaims(f.Ctx, "claimed"))(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, leasing("held", "held/a"), leasing("bobs", "claimed/a"),
		leasing("later", "claimed/b")))(t)
	waiting := f.queue(alice)
	f.do(bob, "bobs")
	rig.Must(bob.DropClaims(f.Ctx, "claimed"))(t)
	rig.Same(t, "taken", next[wire.TakeReply](f, waiting).Item.Key, "later")
	waiting = f.queue(f.Session("carol"))
	rig.Must(bob.ReleaseFence(f.Ctx, lease.Fence))(t)
	rig.Same(t, "taken", next[wire.TakeReply](f, waiting).Item.Key, "held")
	rig.Same(t, "commits that leases refused", f.count(ledger.FactCommitRefused), 0)
}

// joinLine returns once a session waits for a resource that is held, with where its grant will come.
func (f *fleet) joinLine(s *muster.Session, resource wire.Resource) *nats.Subscription {
	f.T.Helper()
	return f.joinLineAs(s, wire.Sharing{}, resource)
}

func (f *fleet) joinLineAs(s *muster.Session, kind wire.Sharing, resource wire.Resource) *nats.Subscription {
	f.T.Helper()
	acquire := wire.AcquireRequest{Sharing: kind, Wait: wire.ToMillis(wire.MaxWait)}
	acquire.Session, acquire.Resources = s.ID(), []wire.Resource{resource}
	granted := f.send(s.Agent(), wire.LeaseAcquire, &acquire)
	acquire.Wait = 0
	rig.Refused(rig.Ask[wire.LeaseReply](f.Fleet, s.Agent(), wire.LeaseAcquire, &acquire))(f.T, muster.ErrHeld)
	return granted
}

func TestOneRefusalSetsAsideAllThatASessionInLineIsInTheWayOf(t *testing.T) {
	f := start(t)
	var specs []wire.ItemSpec
	for i := range 50 {
		specs = append(specs, leasing(fmt.Sprint(i), wire.Resource(fmt.Sprint("src/", i))))
	}
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, append(specs, spec("loose"))...))(t)
	f.look(f.Session("alice"))
	f.joinLine(f.Session("bob"), "src")
	f.takeKey(f.Session("carol"), "loose")
	rig.Same(t, "commits that leases refused", f.count(ledger.FactCommitRefused), 1)
}

func TestSessionInLineIsNotStarvedByAStreamOfItems(t *testing.T) {
	f := start(t)
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, leasing("a", "r"), leasing("b", "r")))(t)
	alice, bob := f.Session("alice"), f.Session("bob")
	a := f.look(alice)
	granted := f.joinLine(bob, "r")

	completed := rig.Must(rig.Ask[wire.CompleteReply](f.Fleet, "alice", wire.WorkComplete, &wire.CompleteRequest{
		AttemptRequest: wire.AttemptRequest{Acting: acting(alice), Item: a.Item.ID, Fence: a.Attempt.Fence},
		Take:           wire.DefaultQueue,
	}))(t)
	rig.SameJSON(t, "the completion", []any{completed.Item.State, completed.Next}, []any{wire.ItemDone, nil})
	rig.Must(bob.ReleaseFence(f.Ctx, next[wire.LeaseReply](f, granted).Lease.Fence))(t)
	f.takeKey(alice, "b")
	rig.Same(t, "commits that leases refused", f.count(ledger.FactCommitRefused), 1)
}

// dispatchModel is the rule, done by scanning: an item can run only if its resources are free, and no item ahead of
// it that was passed over needs them.
type dispatchModel struct {
	// ready is in the order of taking.
	ready   []*modelItem
	running map[*muster.Session]*modelItem
	// outside has the leases that no item has.
	outside map[wire.Fence]wire.ItemLease
}

type modelItem struct {
	wire.ItemSpec
	serial  int
	passed  bool
	attempt wire.AttemptRequest
}

// rivals reports whether any two overlap, but for readers.
func rivals(a, b []wire.ItemLease) bool {
	return slices.ContainsFunc(a, func(x wire.ItemLease) bool {
		return slices.ContainsFunc(b, func(y wire.ItemLease) bool {
			return x.Resource.Overlaps(y.Resource) && (!x.Shared || !y.Shared)
		})
	})
}

func (m *dispatchModel) held(wanted ...wire.ItemLease) bool {
	holders := slices.Collect(slices.Chunk(slices.Collect(maps.Values(m.outside)), 1))
	for _, item := range m.running {
		holders = append(holders, item.Leases)
	}
	return slices.ContainsFunc(wanted, func(lease wire.ItemLease) bool {
		taken := 0
		for _, holder := range holders {
			if lease.Slots > 0 && slices.Contains(holder, lease) {
				taken++
			} else if rivals(holder, []wire.ItemLease{lease}) {
				return true
			}
		}
		return lease.Slots > 0 && taken >= lease.Slots
	})
}

func (m *dispatchModel) offer(item *modelItem) {
	item.passed = false
	m.ready = append(m.ready, item)
	slices.SortFunc(m.ready, func(a, b *modelItem) int { return (b.Priority-a.Priority)<<20 + a.serial - b.serial })
}

func (m *dispatchModel) take(queue wire.Queue) *modelItem {
	for i, item := range m.ready {
		if item.Queue != queue {
			continue
		}
		reserved := slices.ContainsFunc(m.ready[:i], func(ahead *modelItem) bool {
			return ahead.passed && rivals(ahead.Leases, item.Leases)
		})
		if !reserved && !m.held(item.Leases...) {
			m.ready = slices.Delete(m.ready, i, i+1)
			return item
		}
		item.passed = true
	}
	return nil
}

// dispatchRun makes the same moves in a mesh and in the model.
type dispatchRun struct {
	*fleet
	dispatchModel
	random   *rand.Rand
	workers  []*muster.Session
	outsider *muster.Session
	added    int
	paths    []wire.Resource
	kinds    []wire.Sharing
}

var (
	dispatchQueues = []wire.Queue{"one", "two"}
	dispatchPaths  = []wire.Resource{"a", "a/x", "a/y", "a/x/deep", "ab", "b", "b/x", "c"}
)

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (r *dispatchRun) drawLease() wire.ItemLease {
	return wire.ItemLease{Resource: pick(r.random, r.paths), Sharing: pick(r.random, r.kinds)}
}

func (r *dispatchRun) addItem() {
	r.added++
	item := &modelItem{serial: r.added, ItemSpec: spec(fmt.Sprint(r.added))}
	for range r.random.IntN(4) {
		more := item.ItemSpec
		more.Leases = append(slices.Clip(more.Leases), r.drawLease())
		if more.Check() == nil {
			item.Leases = more.Leases
		}
	}
	item.Queue, item.Priority = pick(r.random, dispatchQueues), r.random.IntN(5)/4
	r.add(item.ItemSpec)
	r.offer(item)
}

// started wants a worker to have been given what the model gives it: so nothing overlaps, and it is not left idle.
func (r *dispatchRun) started(s *muster.Session, queue wire.Queue, got *wire.TakeReply) {
	item := r.dispatchModel.take(queue)
	if item == nil {
		rig.SameJSON(r.T, "taken", got.Item, nil)
		return
	}
	if got.Item == nil || got.Item.Key != item.Key || (got.Lease == nil) != (item.Leases == nil) {
		r.T.Fatalf("item %s can run, on %v, but the worker got %s", item.Key, item.Leases, rig.Encode(r.T, got))
	}
	item.attempt = wire.AttemptRequest{Acting: acting(s), Item: got.Item.ID, Fence: got.Attempt.Fence}
	r.running[s] = item
}

// move has a worker take an item, or end the attempt that it has.
func (r *dispatchRun) move(i int, mayFail bool) {
	s, queue := r.workers[i], dispatchQueues[i%len(dispatchQueues)]
	item := r.running[s]
	delete(r.running, s)
	switch roll := r.random.IntN(10); {
	case item == nil:
		take := &wire.TakeRequest{Acting: acting(s), Queue: queue}
		r.started(s, queue, new(rig.Must(rig.Ask[wire.TakeReply](r.Fleet, s.Agent(), wire.WorkTake, take))(r.T)))
	case mayFail && roll == 0:
		r.KillSession(s.ID())
		r.workers[i] = r.Session(s.Agent())
		r.Show(wire.ItemRef(item.Key)) // A take might otherwise come before the news.
		r.offer(item)
	case mayFail && roll == 1:
		release := &wire.ReleaseItemRequest{AttemptRequest: item.attempt}
		rig.Must(rig.Ask[wire.ItemReply](r.Fleet, s.Agent(), wire.WorkRelease, release))(r.T)
		r.offer(item)
	default:
		complete := &wire.CompleteRequest{AttemptRequest: item.attempt, Take: pick(r.random, []wire.Queue{"", queue})}
		reply := rig.Must(rig.Ask[wire.CompleteReply](r.Fleet, s.Agent(), wire.WorkComplete, complete))(r.T)
		if complete.Take != "" {
			r.started(s, queue, cmp.Or(reply.Next, &wire.TakeReply{}))
		}
	}
}

func (r *dispatchRun) moveOutside() {
	for fence := range r.outside {
		rig.Must(r.outsider.ReleaseFence(r.Ctx, fence))(r.T)
		delete(r.outside, fence)
		r.titles(wire.ItemsRequest{Queue: "none"}) // Work has now heard of it.
		return
	}
	wanted := r.drawLease()
	lease, err := r.outsider.AcquireUnwatchedAs(r.Ctx, 0, wanted.Sharing, wanted.Resource)
	rig.Same(r.T, "held", errors.Is(err, muster.ErrHeld) || errors.Is(err, muster.ErrConflict), r.held(wanted))
	if err == nil {
		r.outside[lease.Fence] = wanted
		r.titles(wire.ItemsRequest{Queue: "none"})
	}
}

func TestDispatchNeverOverlapsStarvesDeadlocksOrIdles(t *testing.T) {
	t.Parallel()
	for seed := range uint64(7) {
		t.Run(fmt.Sprint("seed ", seed), func(t *testing.T) {
			r := dispatchRun{fleet: start(t), random: rand.New(rand.NewPCG(seed, 0))}
			r.running, r.outside = map[*muster.Session]*modelItem{}, map[wire.Fence]wire.ItemLease{}
			r.paths, r.kinds = dispatchPaths, []wire.Sharing{{}}
			if seed >= 4 {
				r.paths = []wire.Resource{"a", "a/x", "b", "b", "c"}
				r.kinds = []wire.Sharing{{}, shared, shared, {Slots: 2}, {Slots: 2}, {Slots: 2}, {Slots: 3}}
			}
			r.outsider = r.Session("outsider")
			for range 4 {
				r.workers = append(r.workers, r.Session("worker"))
			}
			for range 300 {
				switch roll := r.random.IntN(20); {
				case roll < 6:
					r.addItem()
				case roll == 6:
					r.moveOutside()
				default:
					r.move(r.random.IntN(len(r.workers)), true)
				}
			}
			if len(r.outside) > 0 {
				r.moveOutside()
			}
			// The first in line can run once all that runs has ended, so every two rounds finish one.
			for rounds := 2 * (len(r.ready) + 1); rounds > 0 && len(r.ready)+len(r.running) > 0; rounds-- {
				for i := range r.workers {
					r.move(i, false)
				}
			}
			rig.Same(t, "items done", r.counts().Done, r.added)
			rig.Same(t, "commits that leases refused", r.count(ledger.FactCommitRefused), 0)
		})
	}
}

func TestWideItemRunsThoughNarrowOnesKeepComing(t *testing.T) {
	f := start(t)
	alice, bob := f.Session("alice"), f.Session("bob")
	rig.Must(f.AddItems(f.Ctx, wire.Order{}, leasing("x", "src/x"), leasing("wide", "src"), leasing("y", "src/y"),
		leasing("docs", "docs")))(t)
	x := f.takeKey(alice, "x")
	f.do(bob, "docs")
	rig.SameJSON(t, "taken past the wide one", f.look(bob).Item, nil)
	rig.Must(x.Complete(f.Ctx, ""))(t)
	f.do(bob, "wide")
	f.do(alice, "y")
}
