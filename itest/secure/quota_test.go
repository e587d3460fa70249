//go:build unix

package secure

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// maker makes the nth of something as a session's agent, and returns what undoes that, if anything can.
type maker func(t *testing.T, client *muster.Client, s *muster.Session, n int) (undo func() error, err error)

func own(s *muster.Session, n int) wire.Resource { return wire.Resource(fmt.Sprint(s.Agent(), "/", n)) }

func putRecord(size int) maker {
	return func(t *testing.T, _ *muster.Client, s *muster.Session, n int) (func() error, error) {
		lease := rig.Must(s.AcquireUnwatched(rig.Context(t), 0, wire.Resource(s.Agent())))(t)
		_, err := s.PutRecord(rig.Context(t), lease.Fence, muster.Write{
			Resource: own(s, n), Value: fmt.Appendf(nil, `"%*s"`, size, ""),
		})
		return nil, err
	}
}

func addItem(size int) maker {
	return func(t *testing.T, client *muster.Client, s *muster.Session, _ int) (func() error, error) {
		added, err := s.AddItem(rig.Context(t), wire.ItemSpec{Title: "item", Body: strings.Repeat("x", size)})
		return func() error {
			_, err := client.CancelItem(rig.Context(t), wire.ItemOrder{Item: wire.ItemRef(added.Item.ID)})
			return err
		}, err
	}
}

func sendMessage(size int) maker {
	return func(t *testing.T, client *muster.Client, s *muster.Session, n int) (func() error, error) {
		sent, err := s.Mail().Send(rig.Context(t), wire.Draft{
			To: wire.Agent(fmt.Sprint("reader-", n)), Text: strings.Repeat("x", size),
		})
		return func() error {
			_, err := client.Mail("").Close(rig.Context(t), wire.MessageRef(sent.Message.ID))
			return err
		}, err
	}
}

func TestQuotasRefuseOneAgentThenTheFleetAndOutlastARestart(t *testing.T) {
	t.Parallel()
	const big = 10_000
	for name, c := range map[string]struct {
		quota wire.Quota
		// base is what each agent has by having a session, and unit what one more takes.
		base, unit int64
		make       maker
	}{
		"sessions": {wire.QuotaSessions, 1, 1,
			func(t *testing.T, client *muster.Client, s *muster.Session, _ int) (func() error, error) {
				another, err := client.Open(rig.Context(t), muster.SessionConfig{Agent: s.Agent()})
				return func() error { return another.Close(rig.Context(t)) }, err
			}},
		"leases": {wire.QuotaLeases, 0, 2,
			func(t *testing.T, _ *muster.Client, s *muster.Session, n int) (func() error, error) {
				lease, err := s.Acquire(rig.Context(t), own(s, n), own(s, -n))
				return func() error { return lease.Release(rig.Context(t)) }, err
			}},
		"claims": {wire.QuotaClaims, 0, 1,
			func(t *testing.T, _ *muster.Client, s *muster.Session, n int) (func() error, error) {
				_, err := s.TakeClaims(rig.Context(t), own(s, n))
				return func() error { _, err := s.DropClaims(rig.Context(t), own(s, n)); return err }, err
			}},
		"records":       {wire.QuotaRecords, 0, 1, putRecord(1)},
		"items":         {wire.QuotaItems, 0, 1, addItem(0)},
		"messages":      {wire.QuotaMessages, 0, 1, sendMessage(1)},
		"record bytes":  {wire.QuotaBytes, 100, big, putRecord(big)},
		"item bytes":    {wire.QuotaBytes, 100, big, addItem(big)},
		"message bytes": {wire.QuotaBytes, 100, big, sendMessage(big)},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			var change wire.SettingsChange
			*change.AgentQuotas.Of(c.quota), *change.FleetQuotas.Of(c.quota) = c.base+2*c.unit, 2*c.base+3*c.unit
			mesh := mustertest.Start(t, mustertest.WithSettings(change))
			client := mesh.Client(t)
			alice, bob := rig.Must(client.Open(rig.Context(t), muster.SessionConfig{Agent: "alice"}))(t),
				rig.Must(client.Open(rig.Context(t), muster.SessionConfig{Agent: "bob"}))(t)
			refused := func(s *muster.Session, n int, flag string) {
				t.Helper()
				if _, err := c.make(t, client, s, n); !errors.Is(err, muster.ErrFull) ||
					!strings.Contains(err.Error(), flag+" "+string(c.quota)) {
					t.Fatalf("number %d of %s gave %v, want a mention of %s", n, s.Agent(), err, flag)
				}
			}
			undo := rig.Must(c.make(t, client, alice, 1))(t)
			rig.Must(c.make(t, client, alice, 2))(t)
			refused(alice, 3, "--agent-quota")
			rig.Must(c.make(t, client, bob, 1))(t)
			mesh.Restart(t)
			refused(alice, 3, "--agent-quota")
			refused(bob, 2, "--fleet-quota")
			if undo != nil {
				rig.Check(t, undo())
			} else {
				rig.Must(c.make(t, client, alice, 1))(t) // Writing one again takes no more.
				expect(t, 0, "EACH AGENT", "settings", "--server", mesh.URL(), "--timeout", "1m", "--fleet-quota",
					string(c.quota)+"=1000000")
			}
			rig.Must(c.make(t, client, bob, 2))(t)
		})
	}
}

func TestOneAgentsWaitersLeaveRoomForAnothers(t *testing.T) {
	t.Parallel()
	mesh := mustertest.Start(t, mustertest.WithSettings(wire.SettingsChange{AgentQuotas: wire.Quotas{Waiters: 2}}))
	client, conn := mesh.Client(t), mesh.Conn(t)
	open := func(agent wire.Agent) *muster.Session {
		return rig.Must(client.Open(rig.Context(t), muster.SessionConfig{Agent: agent}))(t)
	}
	rig.Must(open("holder").Acquire(rig.Context(t), "src"))(t)
	for endpoint, rest := range map[wire.Endpoint]string{
		wire.LeaseAcquire: `,"resources":["src"]`, wire.WorkTake: "", wire.InboxReceive: "",
	} {
		inbox := conn.NewInbox()
		replies := rig.Must(conn.SubscribeSync(inbox + ".*"))(t)
		wait := func(agent wire.Agent, d time.Duration) {
			body := fmt.Appendf(nil, `{"session":%q,"wait_ms":%d%s}`, open(agent).ID(), d.Milliseconds(), rest)
			rig.Check(t, conn.PublishRequest(endpoint.Subject(wire.DefaultFleet, agent), inbox+"."+string(agent), body))
		}
		for range 3 {
			wait("alice", wire.MaxWait)
		}
		if first := rig.Next(t, replies); !strings.Contains(string(first.Data), "--agent-quota waiters") {
			t.Errorf("%s: alice's third wait gave %s", endpoint, first.Data)
		}
		wait("bob", 50*time.Millisecond)
		if next := rig.Next(t, replies); next.Subject != inbox+".bob" ||
			strings.Contains(string(next.Data), `"full"`) {
			t.Errorf("%s: %s was answered with %s", endpoint, next.Subject, next.Data)
		}
	}
}

func TestWhatAttemptsRecordCountsTowardsTheQuotaOfBytes(t *testing.T) {
	t.Parallel()
	client := mustertest.Start(t,
		mustertest.WithSettings(wire.SettingsChange{AgentQuotas: wire.Quotas{Bytes: 5000}})).Client(t)
	s := rig.Must(client.Open(rig.Context(t), muster.SessionConfig{Agent: "alice"}))(t)
	rig.Must(s.AddItem(rig.Context(t), wire.ItemSpec{Title: "item"}))(t)
	attempt := rig.Must(s.Take(rig.Context(t), ""))(t)
	rig.Must(attempt.Note(rig.Context(t), wire.Note{Progress: new(strings.Repeat("x", 9000))}))(t)
	_, add := s.AddItem(rig.Context(t), wire.ItemSpec{Title: "another"})
	rig.Must(attempt.Spend(rig.Context(t), "first", 1))(t)
	_, spend := attempt.Spend(rig.Context(t), "second", 1)
	_, begin := attempt.BeginEffect(rig.Context(t), "effect", "")
	_, note := attempt.Note(rig.Context(t), wire.Note{Next: new("more")})
	for what, err := range map[string]error{"add": add, "spend": spend, "begin": begin, "note": note} {
		if !errors.Is(err, muster.ErrFull) {
			t.Errorf("%s gave %v", what, err)
		}
	}
	rig.Must(attempt.Complete(rig.Context(t), ""))(t)
	rig.Must(s.AddItem(rig.Context(t), wire.ItemSpec{Title: "another"}))(t)
}
