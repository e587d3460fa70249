//go:build linux

package secure

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"os"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

var floodTime = flag.Duration("flood.time", 0, "how long each flood lasts, at least")

// peakMiB returns the most memory that a process has had.
func peakMiB(t *testing.T, pid int) int {
	status := rig.Must(os.ReadFile(fmt.Sprintf("/proc/%d/status", pid)))(t)
	return rig.Must(strconv.Atoi(string(regexp.MustCompile(`VmHWM:\s*(\d+)`).FindSubmatch(status)[1])))(t) >> 10
}

// askPatiently waits for each answer for longer than the SDK does, since how much a flood slows others is no promise.
func askPatiently(ctx context.Context, t *testing.T, conn *nats.Conn, subject, body string) {
	t.Helper()
	for {
		_, err := link.Ask[struct{}](ctx, conn, subject, []byte(body), 15*time.Second)
		if err == nil {
			return
		}
		if link.Final(err) || errors.Is(err, wire.CodeOverloaded) || ctx.Err() != nil {
			t.Fatalf("%s: %v", subject, err)
		}
	}
}

// It is not parallel, since it takes every core.
func TestAFloodFromOneAgentEndsNobodyElseAndKeepsNobodyOut(t *testing.T) {
	rig.Long(t, "it takes every core for a while")
	g := startGuarded(t)
	operator, bobs := g.client(t, g.Issue(t, "--operator")), g.Issue(t, "--agent", "bob")
	bob := rig.Must(g.client(t, bobs).Open(rig.Context(t),
		muster.SessionConfig{Agent: "bob", Interval: time.Second}))(t)
	his, patient := fmt.Sprintf(`{"session":%q`, bob.ID()), g.conn(t, bobs)
	creds := g.Issue(t, "--agent", "mallory")
	mine := fmt.Sprintf(`{"session":%q`,
		rig.Must(g.client(t, creds).Open(rig.Context(t), muster.SessionConfig{Agent: "mallory"}))(t).ID())
	conn, roles := g.conn(t, creds), rig.Must(operator.Status(rig.Context(t)))(t).Roles

	for _, flood := range []struct {
		endpoint wire.Endpoint
		body     string
		// shed is set if it must come to refusals. Beats may simply all be answered.
		shed bool
	}{
		{wire.Beat, mine + "}", false},
		{wire.Beat, mine + `,"note":"` + strings.Repeat("x", 2000) + `","typo":1}`, false},
		{wire.LeaseAcquire, mine + `,"resources":["mallory"]}`, true},
		{wire.WorkTake, mine + "}", true},
		{wire.QueryHolder, `{"resource":"mallory"}`, true},
	} {
		var shed atomic.Bool
		inbox := conn.NewInbox()
		replies := rig.Must(conn.Subscribe(inbox, func(msg *nats.Msg) {
			if msg.Header.Get("Nats-Service-Error-Code") == "429" {
				shed.Store(true)
			}
		}))(t)
		ctx, stop := context.WithCancel(rig.Context(t))
		var flooding sync.WaitGroup
		var sent atomic.Int64
		flooding.Go(func() {
			for subject := flood.endpoint.Subject(wire.DefaultFleet, "mallory"); ctx.Err() == nil; sent.Add(1) {
				_ = conn.PublishRequest(subject, inbox, []byte(flood.body)) // The server may drop her, too.
			}
		})
		var rounds int
		var slowest time.Duration
		for start := time.Now(); rounds == 0 || flood.shed && !shed.Load() || sent.Load() < 20_000 ||
			time.Since(start) < *floodTime; rounds++ {
			asked := time.Now()
			for endpoint, body := range map[wire.Endpoint]string{
				wire.Beat: his + "}", wire.LeaseAcquire: his + `,"resources":["bob"]}`, wire.WorkTake: his + "}",
				wire.QueryHolder: `{"resource":"bob"}`,
			} {
				askPatiently(ctx, t, patient, endpoint.Subject(wire.DefaultFleet, "bob"), body)
			}
			slowest = max(slowest, time.Since(asked))
		}
		stop()
		flooding.Wait()
		rig.Check(t, replies.Unsubscribe())
		t.Logf("%s: %d sent; bob's slowest of %d rounds of four requests took %v; peak memory %d MiB", flood.endpoint,
			sent.Load(), rounds, slowest, peakMiB(t, g.PID()))
	}
	if history := rig.Must(operator.History(rig.Context(t),
		wire.HistoryRequest{Agent: "bob"}))(t); !history.Sessions[0].Live() {
		t.Errorf("bob's session ended as %s", history.Sessions[0].Reason)
	}
	for service, now := range rig.Must(operator.Status(rig.Context(t)))(t).Roles {
		if now.Fence != roles[service].Fence {
			t.Errorf("the flood ended a term of %s", service)
		}
	}
}
