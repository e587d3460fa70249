package sdk

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"go.uber.org/goleak"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/proxy"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestMain(m *testing.M) {
	rig.Setup(4)
	goleak.VerifyTestMain(m)
}

func open(t *testing.T, client *muster.Client, agent wire.Agent, interval time.Duration) *muster.Session {
	t.Helper()
	return rig.Must(client.Open(t.Context(), muster.SessionConfig{Agent: agent, Interval: interval}))(t)
}

// proxied returns a client that reaches the mesh through a proxy.
func proxied(t *testing.T, mesh *mustertest.Mesh) (*muster.Client, *proxy.Proxy) {
	t.Helper()
	relay := proxy.Start(t, mesh.URL())
	client := rig.Must(muster.Connect(t.Context(), muster.Config{Server: relay.URL(), Fleet: wire.DefaultFleet}))(t)
	t.Cleanup(client.Close)
	return client, relay
}

func wantEnd(ctx context.Context, t *testing.T, cause error) {
	t.Helper()
	if got := rig.Ended(t, ctx); !errors.Is(got, cause) {
		t.Fatalf("the context ended with %v, want %v", got, cause)
	}
}

func TestTwoGoroutinesOfOneSessionNeverBothHoldALease(t *testing.T) {
	t.Parallel()
	session := open(t, mustertest.Start(t).Client(t), "alice", 0)
	var holders, lastFence atomic.Int64
	var goroutines sync.WaitGroup
	for _, resource := range []wire.Resource{"src", "src", "src/a", "/src/a/"} {
		goroutines.Go(func() {
			for range 15 {
				lease, err := session.Await(t.Context(), resource)
				if err != nil {
					t.Error(err)
					return
				}
				if fence := int64(lease.Fence()); holders.Add(1) != 1 || lastFence.Swap(fence) >= fence {
					t.Errorf("fence %d was held beside another, or did not rise", fence)
				}
				if _, err := session.Acquire(t.Context(), "src/a/b"); !errors.Is(err, muster.ErrHeld) {
					t.Errorf("acquiring beneath a held lease gave %v, want held", err)
				}
				holders.Add(-1)
				if lease.Release(t.Context()) != nil || !errors.Is(context.Cause(lease.Context()), muster.ErrReleased) {
					t.Errorf("after its release, the lease's context says %v", context.Cause(lease.Context()))
				}
			}
		})
	}
	goroutines.Wait()
}

func TestACutOffHolderStopsBeforeItsSuccessorStarts(t *testing.T) {
	t.Parallel()
	mesh := mustertest.Start(t)
	client, relay := proxied(t, mesh)
	old := rig.Must(open(t, client, "alice", 700*time.Millisecond).Acquire(t.Context(), "deploy"))(t)
	relay.Cut()
	next := rig.Must(open(t, mesh.Client(t), "bob", 0).Await(t.Context(), "deploy"))(t)
	if cause := context.Cause(old.Context()); !errors.Is(cause, muster.ErrLapsed) || next.Fence() <= old.Fence() {
		t.Fatalf("when fence %d was granted, the context of %d said %v", next.Fence(), old.Fence(), cause)
	}
}

func TestLapsedTrustNeverReturnsAndTheLeaseIsKeptUntilReleased(t *testing.T) {
	t.Parallel()
	mesh := mustertest.Start(t)
	client := mesh.Client(t)
	session := open(t, client, "alice", 700*time.Millisecond)
	lease := rig.Must(session.Acquire(t.Context(), "deploy"))(t)
	mesh.Stop(t)
	wantEnd(lease.Context(), t, muster.ErrLapsed)
	mesh.Restart(t)

	other := rig.Must(session.Acquire(t.Context(), "other"))(t) // It takes an answered beat.
	if other.Context().Err() != nil || lease.Context().Err() == nil {
		t.Fatalf("after the outage, the new lease says %v and the old %v", other.Context().Err(), lease.Context().Err())
	}
	rival := open(t, client, "bob", 0)
	if _, err := rival.Acquire(t.Context(), "deploy"); !errors.Is(err, muster.ErrHeld) {
		t.Fatalf("before the holder had stopped, a rival got %v", err)
	}
	if err := lease.Release(t.Context()); err != nil {
		t.Fatal(err)
	}
	rig.Must(rival.Acquire(t.Context(), "deploy"))(t)
}

func TestContextsEndWithTheirCause(t *testing.T) {
	t.Parallel()
	client := mustertest.Start(t).Client(t)
	session := open(t, client, "alice", time.Second)
	revoked, kept := rig.Must(session.Acquire(t.Context(), "a"))(t), rig.Must(session.Acquire(t.Context(), "b"))(t)
	rig.Must(client.RevokeLease(t.Context(), wire.RevokeLeaseRequest{Fence: revoked.Fence()}))(t)
	wantEnd(revoked.Context(), t, muster.ErrRevoked)
	if _, err := revoked.Put(t.Context(), muster.Write{Resource: "a", Value: []byte("1")}); !errors.Is(err,
		muster.ErrStaleFence) || kept.Context().Err() != nil {
		t.Fatalf("a write under the revoked lease gave %v, and the other lease says %v", err, kept.Context().Err())
	}
	rig.Must(client.Kill(t.Context(), wire.KillRequest{Session: session.ID()}))(t)
	wantEnd(kept.Context(), t, muster.ErrNotLive)
	if refusal, ok := errors.AsType[*wire.Error](context.Cause(session.Context())); !ok ||
		refusal.Reason != wire.ReasonKilled {
		t.Fatalf("the session ended with %v, want killed", context.Cause(session.Context()))
	}
	if err := errors.Join(revoked.Release(t.Context()), kept.Release(t.Context()),
		session.Close(t.Context())); err != nil {
		t.Fatalf("letting go of what is gone: %v", err)
	}
}

func TestAWaitThatIsGivenUpLeavesNoLeaseBehind(t *testing.T) {
	t.Parallel()
	client := mustertest.Start(t).Client(t)
	holder, quitter := open(t, client, "alice", 0), open(t, client, "bob", 0)
	for i := range 20 { // The release races the giving up.
		lease := rig.Must(holder.Await(t.Context(), "deploy"))(t)
		ctx, cancel := context.WithTimeout(t.Context(), 20*time.Millisecond)
		release := time.AfterFunc(time.Duration(10+i)*time.Millisecond, func() { _ = lease.Release(t.Context()) })
		got, err := quitter.Await(ctx, "deploy")
		cancel()
		release.Stop()
		if err == nil {
			err = got.Release(t.Context())
		}
		if err = errors.Join(err, lease.Release(t.Context())); err != nil && !errors.Is(err, context.DeadlineExceeded) {
			t.Fatal(err)
		}
	}
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	rig.Must(holder.Await(ctx, "deploy"))(t)
}

func TestADeferredCloseSignsOutAfterItsContextHasEnded(t *testing.T) {
	t.Parallel()
	client := mustertest.Start(t).Client(t)
	session := open(t, client, "Alice", 0)
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	if err := session.Close(ctx); err != nil {
		t.Fatal(err)
	}
	if got := rig.Must(client.FindSession(t.Context(),
		wire.SessionRequest{Session: session.ID()}))(t); got.Reason != wire.ReasonSignedOut || got.Agent != "alice" {
		t.Fatalf("the session is %+v", got)
	}
}

func TestCloseSignsOutGivenAContextThatEndsWithTheSession(t *testing.T) {
	t.Parallel()
	client := mustertest.Start(t).Client(t)
	session := open(t, client, "alice", 0)
	if err := session.Close(rig.Must(session.Acquire(t.Context(), "deploy"))(t).Context()); err != nil {
		t.Fatal(err)
	}
	rig.Must(open(t, client, "bob", 0).Acquire(t.Context(), "deploy"))(t)
}
