//go:build unix

package faults

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// wallClock is the real one, off by as much as a test says.
type wallClock struct{ offset atomic.Int64 }

func (c *wallClock) now() time.Time {
	return time.Now().Round(0).Add(time.Duration(c.offset.Load()))
}

func (c *wallClock) step(by time.Duration) { c.offset.Add(int64(by)) }

func TestSteppingTheWallClockLeavesSilenceUnmoved(t *testing.T) {
	t.Parallel()
	for name, step := range map[string]time.Duration{"forwards": time.Hour, "backwards": -time.Hour} {
		t.Run(name, func(t *testing.T) {
			inTurn(t)
			var clock wallClock
			mesh := mustertest.Start(t, mustertest.WithClock(clock.now))
			client, start := rig.Connect(t, mesh.URL()), time.Now()
			live, dead := open(t, client, "alice"), openDead(t, mesh.URL())

			clock.step(step)

			awaitEnding(t, client, dead, wire.ReasonAbandoned)
			if took := time.Since(start); took < grace {
				t.Errorf("it was abandoned after %v, within its grace of %v", took, grace)
			}
			survive(t, mesh.URL(), live)
		})
	}
}

func TestExpiredSessionStaysExpiredWhenTheClockStepsBack(t *testing.T) {
	t.Parallel()
	for name, learn := range map[string]func(context.Context, *muster.Session) error{
		"told by presence": func(ctx context.Context, s *muster.Session) error { return s.Beat(ctx, "", nil) },
		"told by leases": func(ctx context.Context, s *muster.Session) error {
			_, err := s.TakeClaims(ctx, "docs")
			return err
		},
	} {
		t.Run(name, func(t *testing.T) {
			inTurn(t)
			var clock wallClock
			mesh := mustertest.Start(t, mustertest.WithClock(clock.now))
			client := rig.Connect(t, mesh.URL())
			session := rig.Open(t, client, muster.SessionConfig{
				Agent: "alice", Interval: time.Hour, Lifetime: 30 * time.Minute,
			})
			mesh.StopService(t, wire.ServiceSweeper) // So that no ending is recorded.

			clock.step(time.Hour)
			if err := learn(rig.Context(t), session); !errors.Is(err, muster.ErrNotLive) {
				t.Fatalf("past its lifetime: %v, want not_live", err)
			}
			clock.step(-time.Hour)

			refused := func(when string) {
				_, err := session.AcquireUnwatched(rig.Context(t), 0, "deploy")
				if beat := session.Beat(rig.Context(t), "", nil); !errors.Is(err, muster.ErrNotLive) ||
					!errors.Is(beat, muster.ErrNotLive) {
					t.Errorf("%s, an acquire gave %v and a beat %v, want not_live", when, err, beat)
				}
			}
			refused("with the clock put back")
			mesh.Restart(t)
			refused("after a restart")
			awaitEnding(t, client, session.Info(), wire.ReasonExpired)
		})
	}
}

const holderVariable = "MUSTER_TEST_HOLDER_SERVER"

// playHolder is the process that holds a lease. It says what it believes the moment that it wakes.
func playHolder(server string) error {
	ctx, cancel := context.WithTimeout(context.Background(), 3*rig.Patience)
	defer cancel()
	woken := make(chan os.Signal, 1)
	signal.Notify(woken, syscall.SIGCONT)
	client, err := muster.Connect(ctx, muster.Config{Server: server})
	if err != nil {
		return err
	}
	defer client.Close()
	session, err := client.Open(ctx, muster.SessionConfig{Agent: "sleeper", Interval: 2 * interval})
	if err != nil {
		return err
	}
	lease, err := session.Acquire(ctx, "deploy")
	if err != nil {
		return err
	}
	fmt.Println("holding")
	select {
	case <-woken:
	case <-ctx.Done():
		return ctx.Err()
	}
	fmt.Println("lost:", lease.Context().Err() != nil)
	_, err = put(ctx, lease, `"late"`)
	fmt.Println("write refused:", errors.Is(err, muster.ErrNotLive))
	return nil
}

func TestSuspendedHolderLearnsAtOnceThatItsLeaseIsLost(t *testing.T) {
	inTurn(t)
	mesh := mustertest.Start(t)
	holder := rig.Self(t, "the holder", holderVariable+"="+mesh.URL())
	holder.Await("holding")

	holder.Pause()
	rival := rig.Open(t, rig.Connect(t, mesh.URL()), muster.SessionConfig{Agent: "rival"})
	_, err := rival.Await(rig.Context(t), "deploy")
	rig.Check(t, err)
	holder.Resume()

	if code := holder.Exit(); code != 0 || !strings.Contains(holder.Output(), "lost: true\nwrite refused: true") {
		t.Errorf("it exited with %d, and said:\n%s", code, holder.Output())
	}
}
