package rules

import (
	"errors"
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line may still choose another.
	os.Exit(m.Run())
}

// fleet runs the rules, and replays each atomic change as a reader would, from its bytes.
type fleet struct {
	t        rapid.TB
	rules    *State
	replayed *ledger.State
	wall     time.Time
	sweeper  wire.Fence
	opened   []wire.Session
	facts    []*ledger.Entry
	// frames is how many more changes are stored before the writer dies. Below 0, it does not.
	frames int
}

func newFleet(t rapid.TB) *fleet {
	f := &fleet{t: t, replayed: ledger.NewState("life"), wall: time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)}
	f.failOver()
	f.sweeper, _ = f.decide().GrantRole(wire.ServiceSweeper, "s")
	return f
}

func (f *fleet) failOver() {
	f.rules, f.frames = Load(f.replayed.Image().State), -1
	if _, err := f.decide().TakeOver("w", wire.DefaultSettings()); err != nil {
		f.t.Fatal(err)
	}
}

func (f *fleet) decide() *Decision {
	return f.rules.Decide(f.wall, ledger.Receipt{}, func(entries []*ledger.Entry) uint64 {
		if f.frames == 0 {
			return 0
		}
		f.frames--
		frame := ledger.Frame{
			Seq: f.replayed.Seq + 1, Life: "life", Term: "t", First: entries[0].N, At: f.rules.Now(), Entries: entries,
		}
		msg, err := frame.Message()
		if err != nil {
			f.t.Fatal(err)
		}
		read, err := ledger.ParseFrame(msg)
		if err == nil {
			err = f.replayed.Apply(read)
		}
		if err != nil {
			f.t.Fatal(err)
		}
		f.facts = append(f.facts, read.Entries...)
		f.checkHoldings()
		return frame.Seq
	})
}

func (f *fleet) open(agent wire.Agent, r wire.OpenRequest) (wire.Session, error) {
	reply, err := f.decide().Open(agent, wire.SessionID(fmt.Sprintf("%036d", len(f.opened))), &r)
	if err == nil {
		f.opened = append(f.opened, reply.Session)
	}
	return reply.Session, err
}

// checkHoldings must hold after every atomic change.
func (f *fleet) checkHoldings() {
	var earlier []*wire.Lease
	for e := range f.replayed.All(wire.KindLease) {
		lease := ledger.As[wire.Lease](e)
		if f.replayed.Session(lease.Session) == nil {
			f.t.Fatalf("lease %d has outlived its session", lease.Fence)
		}
		if len(earlier) > 50 {
			continue
		}
		overlaps := func(r wire.Resource) bool { return slices.ContainsFunc(lease.Resources, r.Overlaps) }
		for _, other := range earlier {
			if slices.ContainsFunc(other.Resources, overlaps) && !mayOverlap(lease, other) {
				f.t.Fatalf("leases %d and %d overlap", other.Fence, lease.Fence)
			}
		}
		for e := range f.replayed.All(wire.KindClaim) {
			if claim := ledger.As[wire.Claim](e); claim.Agent != lease.Agent && overlaps(claim.Resource) {
				f.t.Fatalf("lease %d overlaps %s's claim", lease.Fence, claim.Agent)
			}
		}
		earlier = append(earlier, lease)
	}
}

func mayOverlap(a, b *wire.Lease) bool {
	switch {
	case a.Sharing != b.Sharing:
		return false
	case a.Slots > 0:
		return a.Resources[0] == b.Resources[0] && *a.Slot != *b.Slot && max(*a.Slot, *b.Slot) < a.Slots
	}
	return a.Shared || a.Session == b.Session
}

func (f *fleet) checkHistory() {
	ended, raised := map[wire.SessionID]bool{}, map[wire.Key]time.Time{}
	for i, e := range f.facts {
		if i > 0 && e.At.Before(f.facts[i-1].At) {
			f.t.Fatalf("time ran backwards at fact %d", e.N)
		}
		if session := ledger.As[wire.Session](e); session != nil {
			if ended[session.ID] ||
				e.Removed && session.Reason == wire.ReasonSignedOut && !e.At.Before(session.ExpiresAt) {
				f.t.Fatalf("session %s acted after its end, at fact %d", session.ID, e.N)
			}
			ended[session.ID] = e.Removed
		}
		if e.Type == wire.FactAlarmRaised {
			if e.At.Sub(raised[e.Key]) < 5*time.Minute {
				f.t.Fatalf("%s was raised twice in its window", e.Key)
			}
			raised[e.Key] = e.At
		}
	}
	for e := range f.replayed.All(wire.KindSession) {
		if ledger.As[wire.Identity](f.replayed.Get(wire.KindAgent.Key(string(e.Agent)))).Frozen != nil {
			f.t.Fatalf("frozen agent %s has a session", e.Agent)
		}
	}
}

func errOf[T any](_ T, err error) error { return err }

func TestAnySequenceOfRequestsKeepsThePromises(t *testing.T) {
	agents := rapid.SampledFrom([]wire.Agent{"a", "b", "c"})
	paths := rapid.SliceOfNDistinct(rapid.SampledFrom([]wire.Resource{"x", "x/1", "x/1/a", "x/2", "x2", "y"}),
		1, 2, rapid.ID)
	kinds := rapid.SampledFrom([]wire.Sharing{{}, {Slots: 2}, {Shared: true}, {}, {Slots: 3}})
	rapid.Check(t, func(t *rapid.T) {
		f := newFleet(t)
		_, _ = f.open("a", wire.OpenRequest{})
		for range 80 {
			s, tree := f.opened[len(f.opened)-1-rapid.IntRange(0, len(f.opened)-1).Draw(t, "session")],
				rapid.Bool().Draw(t, "tree")
			wanted := &wire.ResourcesRequest{
				Session: s.ID, Resources: slices.Sorted(slices.Values(paths.Draw(t, "paths"))),
			}
			open := func() error {
				return errOf(f.open(agents.Draw(t, "agent"), wire.OpenRequest{
					Parent: s.ID, Lifetime: new(wire.ToMillis(10 * time.Minute)),
				}))
			}
			acquire := func() error {
				r := &wire.AcquireRequest{ResourcesRequest: *wanted, Sharing: kinds.Draw(t, "kind")}
				if r.Slots > 0 {
					r.Resources = r.Resources[:1]
				}
				return errOf(f.decide().Acquire(s.Agent, r))
			}
			requests := []func() error{
				open, acquire, open, acquire,
				func() error {
					return errOf(f.decide().Cancel(s.Agent, &wire.CancelRequest{ResourcesRequest: *wanted}))
				},
				func() error { return errOf(f.decide().TakeClaims(s.Agent, wanted)) },
				func() error { return errOf(f.decide().DropClaims(s.Agent, wanted)) },
				func() error {
					return errOf(f.decide().Close(s.Agent, &wire.CloseRequest{Session: s.ID, ExitCode: new(1)}))
				},
				func() error { return errOf(f.decide().Kill(&wire.KillRequest{Session: s.ID, Tree: tree})) },
				func() error { return errOf(f.decide().Freeze(&wire.FreezeRequest{Agent: s.Agent, Tree: tree})) },
				func() error { return errOf(f.decide().Unfreeze(&wire.FreezeRequest{Agent: agents.Draw(t, "agent")})) },
				func() error {
					return errOf(f.decide().Sweep(&wire.SweepRequest{
						Fence: f.sweeper, Endings: slices.Repeat([]wire.Ending{
							{Session: s.ID, Reason: wire.ReasonAbandoned},
						}, 2),
					}))
				},
				func() error { return errOf(f.decide().Retire(&wire.RetireRequest{Session: s.ID})) },
				func() error { return errOf(f.decide().Retire(&wire.RetireRequest{Agent: s.Agent})) },
				func() error { return f.decide().WarnExpiring() },
				func() error { f.failOver(); return nil },
			}
			f.wall = f.wall.Add(time.Duration(rapid.IntRange(-60, 120).Draw(t, "seconds")) * time.Second)
			before := f.rules.N()
			if err := rapid.SampledFrom(requests).Draw(t, "request")(); err != nil && f.rules.N() != before {
				t.Fatalf("a refusal made facts: %v", err)
			}
		}
		f.checkHistory()
	})
}

func TestAFreezeOrKillCutShortIsFinishedByTheNextWriter(t *testing.T) {
	for _, freeze := range []bool{true, false} {
		for stored := 1; stored <= 3; stored++ {
			f := newFleet(t)
			root, _ := f.open("boss", wire.OpenRequest{})
			child, _ := f.open("helper", wire.OpenRequest{Parent: root.ID})
			_, _ = f.open("helper", wire.OpenRequest{Parent: child.ID})
			bystander, _ := f.open("helper", wire.OpenRequest{})
			f.frames = stored
			if freeze {
				_, _ = f.decide().Freeze(&wire.FreezeRequest{Agent: "boss", Tree: true})
			} else {
				_, _ = f.decide().Kill(&wire.KillRequest{Session: root.ID, Tree: true})
			}
			f.failOver()
			f.checkHistory()
			if f.replayed.Count(wire.KindSession) != 1 || f.replayed.Session(bystander.ID) == nil {
				t.Errorf("freeze %v, cut after %d changes: %d sessions are live", freeze, stored,
					f.replayed.Count(wire.KindSession))
			}
			if ended := f.replayed.Endings.Get(child.ID); ended.Frozen != freeze {
				t.Errorf("freeze %v, cut after %d changes: the child ended with frozen=%v", freeze,
					stored, ended.Frozen)
			}
		}
	}
}

func TestTheLargestEndingFitsInOneFrame(t *testing.T) {
	f := newFleet(t)
	escaped := func(n int) string { return strings.Repeat("\x01", n) }
	s, err := f.open("a", wire.OpenRequest{Title: escaped(wire.MaxTitleBytes)})
	for i := 0; err == nil; i++ {
		_, err = f.decide().Acquire("a", &wire.AcquireRequest{ResourcesRequest: wire.ResourcesRequest{
			Session: s.ID, Resources: []wire.Resource{wire.Resource(fmt.Sprint("file/", i))},
		}})
	}
	if held := f.replayed.Count(wire.KindLease); !errors.Is(err, wire.CodeTooLarge) || held < 1000 {
		t.Fatalf("after %d leases: %v", held, err)
	}
	f.rules.sessions[s.ID].Note = escaped(wire.MaxNoteBytes)
	order := wire.Order{By: escaped(wire.MaxByBytes), Note: escaped(wire.MaxNoteBytes)}
	if _, err := f.decide().Retire(&wire.RetireRequest{Order: order, Session: s.ID}); err != nil {
		t.Fatal(err)
	}
	if _, err := f.decide().Kill(&wire.KillRequest{Order: order, Session: s.ID}); err != nil ||
		f.replayed.Count(wire.KindLease) != 0 {
		t.Fatalf("the ending gave %v, and left %d leases", err, f.replayed.Count(wire.KindLease))
	}
}

func TestASweepFromAnOlderPresencesDigestsAbandonsNobody(t *testing.T) {
	f := newFleet(t)
	s, _ := f.open("a", wire.OpenRequest{})
	old, _ := f.decide().GrantRole(wire.ServicePresence, "old")
	current, _ := f.decide().GrantRole(wire.ServicePresence, "new")
	for want, presence := range []wire.Fence{old, current} {
		reply, err := f.decide().Sweep(&wire.SweepRequest{
			Fence: f.sweeper, Presence: presence, Endings: []wire.Ending{{Session: s.ID, Reason: wire.ReasonAbandoned}},
		})
		if err != nil || len(reply.Sessions) != want {
			t.Errorf("presence %d: ended %d, want %d (%v)", presence, len(reply.Sessions), want, err)
		}
	}
}

func TestARelayOfSuccessorsHasABoundedLineageThatAFreezeStillReaches(t *testing.T) {
	f := newFleet(t)
	last, _ := f.open("founder", wire.OpenRequest{})
	for range 3 * maxAncestors {
		next, err := f.open("heir", wire.OpenRequest{Parent: last.ID})
		if err = errors.Join(err,
			errOf(f.decide().Close(last.Agent, &wire.CloseRequest{Session: last.ID}))); err != nil {
			t.Fatal(err)
		}
		last = next
	}
	reply, err := f.decide().Freeze(&wire.FreezeRequest{Agent: "founder", Tree: true})
	if err != nil || len(reply.Sessions) != 1 || len(last.Ancestors) != maxAncestors {
		t.Fatalf("the freeze ended %d (%v); the last has %d ancestors", len(reply.Sessions), err, len(last.Ancestors))
	}
}

func TestEverySlotOfTheMostIsGivenOnce(t *testing.T) {
	var h holdings
	kind, resources := wire.Sharing{Slots: wire.MaxSlots}, []wire.Resource{"r"}
	var held []*lease
	for fence := range wire.Fence(wire.MaxSlots) {
		l := &lease{Lease: &wire.Lease{Fence: fence, Resources: resources, Sharing: kind, Slot: h.slotFor(kind, "r")}}
		if h.rival(kind, resources, "") != nil || *l.Slot != len(held) {
			t.Fatalf("holder %d is refused, or given slot %d", len(held), *l.Slot)
		}
		h.add(l)
		held = append(held, l)
	}
	if h.rival(kind, resources, "") == nil {
		t.Error("there is room for one more")
	}
	h.remove(held[4096])
	if slot := *h.slotFor(kind, "r"); slot != 4096 {
		t.Errorf("slot %d is next, where only 4096 is free", slot)
	}
}
