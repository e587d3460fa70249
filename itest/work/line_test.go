package work

import (
	"errors"
	"slices"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

// marked is [holding] for an item that also needs a resource of its own, which shows whether it has a place in line.
func marked(name string, leases ...wire.ItemLease) wire.ItemSpec {
	return holding(name, append(leases, wire.ItemLease{Resource: markOf(name)})...)
}

func markOf(name string) wire.Resource { return wire.Resource("mark/" + name) }

// tryMark returns nil if a session can have the item's own resource.
func (f *fleet) tryMark(s *muster.Session, name string) error {
	lease, err := s.AcquireUnwatched(f.Ctx, 0, markOf(name))
	if err == nil {
		rig.Must(s.ReleaseFence(f.Ctx, lease.Fence))(f.T)
	}
	return err
}

func (f *fleet) awaitPlace(name string) {
	f.T.Helper()
	probe := f.Session("probe")
	rig.Until(f.T, "item "+name+" has a place", func() bool {
		return errors.Is(f.tryMark(probe, name), muster.ErrHeld)
	})
}

// hold returns what releases the lease.
func (f *fleet) hold(s *muster.Session, kind wire.Sharing, resource wire.Resource) (release func()) {
	f.T.Helper()
	lease := rig.Must(s.AcquireUnwatchedAs(f.Ctx, 0, kind, resource))(f.T)
	return func() { rig.Must(s.ReleaseFence(f.Ctx, lease.Fence))(f.T) }
}

// granted waits for the answer to [fleet.joinLine], and wants a lease.
func (f *fleet) granted(answer *nats.Subscription) wire.Lease {
	f.T.Helper()
	lease := next[wire.LeaseReply](f, answer).Lease
	rig.Same(f.T, "the wait ended in a grant", lease.Fence > 0, true)
	return lease
}

// started waits for the answer to [fleet.queue], and wants that item. It returns what completes it.
func (f *fleet) started(s *muster.Session, answer *nats.Subscription, name string) (complete func()) {
	f.T.Helper()
	taken := next[wire.TakeReply](f, answer)
	if taken.Item == nil || taken.Item.Key != name {
		f.T.Fatalf("it is the turn of item %s, but the worker got %s", name, rig.Encode(f.T, taken))
	}
	return func() {
		rig.Must(rig.Ask[wire.CompleteReply](f.Fleet, s.Agent(), wire.WorkComplete, &wire.CompleteRequest{
			AttemptRequest: wire.AttemptRequest{Acting: acting(s), Item: taken.Item.ID, Fence: taken.Attempt.Fence},
		}))(f.T)
	}
}

func TestItemIsNotStarvedByReadersThatOverlap(t *testing.T) {
	f := start(t)
	reader, worker := f.Session("reader"), f.Session("worker")
	reading := rig.Must(reader.AcquireUnwatchedAs(f.Ctx, 0, shared, "db"))(t)
	f.add(leasing("backup", "db"))
	waiting := f.queue(worker)
	later := f.Session("reader")
	var refusal *wire.Error
	rig.Until(t, "a reader is refused", func() bool {
		lease, err := later.AcquireUnwatchedAs(f.Ctx, 0, shared, "db")
		if err == nil {
			rig.Must(reader.ReleaseFence(f.Ctx, reading.Fence))(t)
			reader, later, reading = later, reader, lease
		}
		return errors.As(err, &refusal)
	})
	rig.Same(t, "the code", refusal.Code, wire.CodeHeld)
	rig.Says(t, refusal.Message, "item "+f.Show("backup").Item.ID.Short()+" waits")
	rig.Same(t, "the lease that the item waits for", refusal.Holder.Lease.Fence, reading.Fence)

	behind := f.joinLineAs(later, shared, "db")
	rig.Must(reader.ReleaseFence(f.Ctx, reading.Fence))(t)
	f.started(worker, waiting, "backup")()
	f.granted(behind)
}

func TestItemsAndSessionsAreServedInTheOrderThatTheyCame(t *testing.T) {
	t.Parallel()
	for name, kind := range map[string]wire.Sharing{"plain": {}, "slots": {Slots: 2}} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			inLine := func() (serve func()) {
				s := f.Session("trainer")
				answer := f.joinLineAs(s, kind, "gpu")
				return func() { rig.Must(s.ReleaseFence(f.Ctx, f.granted(answer).Fence))(t) }
			}
			release := f.hold(f.Session("trainer"), kind, "gpu")
			if kind.Slots > 0 {
				f.hold(f.Session("trainer"), kind, "gpu")
			}
			gpu := wire.ItemLease{Resource: "gpu", Sharing: kind}
			rig.Must(f.AddItems(f.Ctx, wire.Order{}, marked("a", gpu), marked("b", gpu)))(t)
			alice, bob := f.Session("alice"), f.Session("bob")

			first := inLine()
			forA := f.queue(alice)
			f.awaitPlace("a")
			second := inLine()
			release()
			first()
			completeA := f.started(alice, forA, "a")
			forB := f.queue(bob)
			f.awaitPlace("b")
			third := inLine()
			completeA()
			second()
			f.started(bob, forB, "b")()
			third()

			var order []wire.Agent
			for _, e := range f.facts() {
				lease := ledger.As[wire.Lease](e)
				if e.Type == wire.FactLeaseGranted && slices.Contains(lease.Resources, "gpu") {
					order = append(order, lease.Agent)
				}
			}
			rig.Same(t, "the last holders", order[len(order)-5:],
				[]wire.Agent{"trainer", "alice", "trainer", "bob", "trainer"})
		})
	}
}

func TestItemThatNoWorkerCouldTakeHasNoPlace(t *testing.T) {
	f := start(t)
	f.hold(f.Session("reader"), shared, "db")
	rig.Must(f.Session("probe").TakeClaims(f.Ctx, markOf("claimed")))(t)
	for _, name := range []string{"polled", "claimed", "served"} {
		item := marked(name, wire.ItemLease{Resource: wire.Resource("db/" + name)})
		item.Queue = wire.Queue(name)
		f.add(item)
		take := &wire.TakeRequest{Acting: acting(f.Session("worker")), Queue: item.Queue}
		if name != "polled" {
			take.Wait = wire.ToMillis(wire.MaxWait)
		}
		f.send("worker", wire.WorkTake, take)
	}
	f.awaitPlace("served") // The others would have had theirs by now.
	probe := f.Session("probe")
	rig.Check(t, f.tryMark(probe, "polled"))
	rig.Check(t, f.tryMark(probe, "claimed"))
}

func TestItemLeavesTheLineAsItStarts(t *testing.T) {
	f := start(t)
	release := f.hold(f.Session("keeper"), wire.Sharing{}, "gpu")
	f.add(marked("train", slotOf("gpu", 2)))
	worker := f.Session("worker")
	waiting := f.queue(worker)
	f.awaitPlace("train")
	release()
	f.started(worker, waiting, "train")
	rig.Must(f.Session("bob").AcquireUnwatchedAs(f.Ctx, 0, wire.Sharing{Slots: 2}, "gpu"))(t)
}

func TestItemThatChangesLosesItsPlace(t *testing.T) {
	f := start(t)
	f.hold(f.Session("reader"), shared, "db")
	changes := map[string]func(){
		"cancelled": func() { f.cancel("cancelled") },
		"paused":    func() { rig.Must(f.Pause(f.Ctx, wire.PauseRequest{Item: "paused"}))(t) },
		"edited":    func() { f.edit("edited", wire.ItemChange{Leases: &[]wire.ItemLease{{Resource: "db/edited"}}}) },
	}
	for name := range changes {
		f.add(marked(name, wire.ItemLease{Resource: wire.Resource("db/" + name)}))
	}
	f.queue(f.Session("worker"))
	for name, change := range changes {
		f.awaitPlace(name)
		behind := f.joinLine(f.Session("bob"), markOf(name))
		change()
		f.granted(behind)
	}
}

func TestSessionThatAnItemWaitsForPassesTheLine(t *testing.T) {
	f := start(t)
	holder, worker := f.Session("holder"), f.Session("worker")
	f.hold(holder, shared, "db")
	f.hold(f.Session("keeper"), wire.Sharing{}, "wide/kept")
	f.joinLine(f.Session("bob"), "wide")
	behindBob := f.joinLine(holder, "wide/free")

	f.add(marked("backup", wire.ItemLease{Resource: "db"}))
	waiting := f.queue(worker)
	f.granted(behindBob)
	f.awaitPlace("backup")
	rig.Check(t, f.tryMark(holder, "backup"))
	child := rig.Open(t, f.Client, muster.SessionConfig{Agent: "holder", Parent: holder.ID()})
	rig.Check(t, f.tryMark(child, "backup"))
	f.KillSession(holder.ID())
	f.started(worker, waiting, "backup")
}

func TestItemGoesBeforeASessionThatAnotherItemWaitsBehind(t *testing.T) {
	f := start(t)
	release := f.hold(f.Session("keeper"), wire.Sharing{}, "src/a")
	f.add(marked("early", wire.ItemLease{Resource: "src/a"}))
	worker := f.Session("worker")
	waiting := f.queue(worker)
	f.awaitPlace("early")
	between := f.joinLine(f.Session("bob"), "src")
	urgent := marked("urgent", wire.ItemLease{Resource: "src/b"})
	urgent.Priority = 1
	f.add(urgent)
	f.awaitPlace("urgent")
	release()
	f.started(worker, waiting, "early")()
	f.granted(between)
}

func TestUrgentItemDoesNotDeadlockWithASessionBehindTheItemThatItOvertook(t *testing.T) {
	f := start(t)
	f.hold(f.Session("keeper"), wire.Sharing{}, "kept")
	f.add(marked("early", wire.ItemLease{Resource: "db"}, wire.ItemLease{Resource: "kept"}))
	workers := []*muster.Session{f.Session("worker"), f.Session("worker")}
	waiting := f.queue(workers[0])
	f.queue(workers[1]) // It passes over the early one whenever the other is about to be given the urgent one.
	f.awaitPlace("early")
	bob := f.Session("bob")
	between := f.joinLine(bob, "db")
	urgent := marked("urgent", wire.ItemLease{Resource: "db"})
	urgent.Priority = 1
	f.add(urgent)
	f.awaitPlace("urgent")
	rig.Check(t, f.tryMark(bob, "early"))
	lease := f.granted(between)
	f.KillSession(workers[1].ID())
	rig.Must(bob.ReleaseFence(f.Ctx, lease.Fence))(t)
	f.started(workers[0], waiting, "urgent")
}

func TestPlaceLapsesOnceNoWorkerCouldTakeTheItem(t *testing.T) {
	rig.Long(t, "it waits for places to lapse")
	t.Parallel()
	for name, stop := range map[string]func(*fleet, *muster.Session){
		"its worker ends": func(f *fleet, worker *muster.Session) { f.KillSession(worker.ID()) },
		"the take is called off": func(f *fleet, worker *muster.Session) {
			rig.Must(rig.Ask[wire.TakeReply](f.Fleet, "worker", wire.WorkTake, namedTake(worker, 0)))(f.T)
		},
		"its worker's budget is spent": func(f *fleet, _ *muster.Session) {
			rig.Must(f.SetBudget(f.Ctx, wire.BudgetRequest{Agent: "worker", Units: new(int64(0))}))(f.T)
		},
		"its queue is full": func(f *fleet, _ *muster.Session) {
			rig.Must(f.SetQueue(f.Ctx, wire.QueueRequest{Queue: wire.DefaultQueue, MaxRunning: 1}))(f.T)
		},
		"work stops": func(f *fleet, _ *muster.Session) { f.Mesh.StopService(f.T, wire.ServiceWork) },
	} {
		t.Run(name, func(t *testing.T) {
			f := start(t)
			f.hold(f.Session("reader"), shared, "db")
			f.add(spec("other"))
			f.add(marked("backup", wire.ItemLease{Resource: "db"}))
			f.look(f.Session("busy"))
			worker := f.Session("worker")
			f.send("worker", wire.WorkTake, namedTake(worker, wire.MaxWait))
			f.awaitPlace("backup")
			behind := f.joinLineAs(f.Session("reader"), shared, "db")
			stop(f, worker)
			stopped := time.Now()
			f.granted(behind)
			rig.Same(t, "it lapsed long before the take ran out", time.Since(stopped) < wire.MaxWait/2, true)
		})
	}
}

func namedTake(s *muster.Session, wait time.Duration) *wire.TakeRequest {
	take := &wire.TakeRequest{Acting: acting(s), Wait: wire.ToMillis(wait)}
	take.RequestID = "the-named-take"
	return take
}

func TestPlaceIsKeptWithoutAppendingAndFoundAgainAfterFailovers(t *testing.T) {
	rig.Long(t, "it waits for longer than a place lasts")
	f := start(t)
	release := f.hold(f.Session("reader"), shared, "db")
	f.add(marked("backup", wire.ItemLease{Resource: "db"}))
	worker := f.Session("worker")
	f.queue(worker)
	f.awaitPlace("backup")
	f.FailOver(wire.ServiceLeases)
	f.awaitPlace("backup")
	f.FailOver(wire.ServiceWork)
	f.Show("backup") // A take that came before work listened would be lost.
	waiting := f.queue(worker)
	f.awaitPlace("backup")
	behind := f.joinLineAs(f.Session("reader"), shared, "db")

	f.Clock.Step(-time.Hour) // The mesh's time then stands still.
	renewals := rig.Overhear(t, f.Conn, role.Places.Subject(wire.DefaultFleet, ""))
	head := f.head()
	for since := time.Now(); time.Since(since) < role.PlaceLapse+time.Second; {
		rig.Next(t, renewals)
	}
	rig.Same(t, "the last frame", f.head(), head)
	release()
	f.started(worker, waiting, "backup")()
	f.granted(behind)
}
