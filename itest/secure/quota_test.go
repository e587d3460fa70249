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
		lease := must(s.AcquireUnwatched(within(t), 0, wire.Resource(s.Agent())))(t)
		_, err := s.PutRecord(within(t), lease.Fence, muster.Write{Resource: own(s, n), Value: fmt.Appendf(nil, `"%*s"`, size, "")})
		return nil, err
	}
}

func addItem(size int) maker {
	return func(t *testing.T, client *muster.Client, s *muster.Session, _ int) (func() error, error) {
		added, err := s.AddItem(within(t), wire.ItemSpec{Title: "item", Body: strings.Repeat("x", size)})
		return func() error {
			_, err := client.CancelItem(within(t), wire.ItemOrder{Item: wire.ItemRef(added.Item.ID)})
			return err
		}, err
	}
}

func sendMessage(size int) maker {
	return func(t *testing.T, client *muster.Client, s *muster.Session, n int) (func() error, error) {
		sent, err := s.Mail().Send(within(t), wire.Draft{To: wire.Agent(fmt.Sprint("reader-", n)), Text: strings.Repeat("x", size)})
		return func() error {
			_, err := client.Mail("").Close(within(t), wire.MessageRef(sent.Message.ID))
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
		"sessions": {wire.QuotaSessions, 1, 1, func(t *testing.T, client *muster.Client, s *muster.Session, _ int) (func() error, error) {
			another, err := client.Open(within(t), muster.SessionConfig{Agent: s.Agent()})
			return func() error { return another.Close(within(t)) }, err
		}},
		"leases": {wire.QuotaLeases, 0, 2, func(t *testing.T, _ *muster.Client, s *muster.Session, n int) (func() error, error) {
			lease, err := s.Acquire(within(t), own(s, n), own(s, -n))
			return func() error { return lease.Release(within(t)) }, err
		}},
		"claims": {wire.QuotaClaims, 0, 1, func(t *testing.T, _ *muster.Client, s *muster.Session, n int) (func() error, error) {
			_, err := s.TakeClaims(within(t), own(s, n))
			return func() error { _, err := s.DropClaims(within(t), own(s, n)); return err }, err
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
			alice, bob := must(client.Open(within(t), muster.SessionConfig{Agent: "alice"}))(t), must(client.Open(within(t), muster.SessionConfig{Agent: "bob"}))(t)
			refused := func(s *muster.Session, n int, flag string) {
				t.Helper()
				if _, err := c.make(t, client, s, n); !errors.Is(err, muster.ErrFull) || !strings.Contains(err.Error(), flag+" "+string(c.quota)) {
					t.Fatalf("number %d of %s gave %v, want a mention of %s", n, s.Agent(), err, flag)
				}
			}
			undo := must(c.make(t, client, alice, 1))(t)
			must(c.make(t, client, alice, 2))(t)
			refused(alice, 3, "--agent-quota")
			must(c.make(t, client, bob, 1))(t)
			mesh.Restart(t)
			refused(alice, 3, "--agent-quota")
			refused(bob, 2, "--fleet-quota")
			if undo != nil {
				must(0, undo())(t)
			} else {
				must(c.make(t, client, alice, 1))(t) // Writing one again takes no more.
				expect(t, 0, "EACH AGENT", "settings", "--server", mesh.URL(), "--timeout", "1m", "--fleet-quota", string(c.quota)+"=1000000")
			}
			must(c.make(t, client, bob, 2))(t)
		})
	}
}

func TestOneAgentsWaitersLeaveRoomForAnothers(t *testing.T) {
	t.Parallel()
	mesh := mustertest.Start(t, mustertest.WithSettings(wire.SettingsChange{AgentQuotas: wire.Quotas{Waiters: 2}}))
	client, conn := mesh.Client(t), mesh.Conn(t)
	open := func(agent wire.Agent) *muster.Session {
		return must(client.Open(within(t), muster.SessionConfig{Agent: agent}))(t)
	}
	must(open("holder").Acquire(within(t), "src"))(t)
	for endpoint, rest := range map[wire.Endpoint]string{wire.LeaseAcquire: `,"resources":["src"]`, wire.WorkTake: "", wire.InboxReceive: ""} {
		inbox := conn.NewInbox()
		replies := must(conn.SubscribeSync(inbox + ".*"))(t)
		wait := func(agent wire.Agent, d time.Duration) {
			body := fmt.Appendf(nil, `{"session":%q,"wait_ms":%d%s}`, open(agent).ID(), d.Milliseconds(), rest)
			must(0, conn.PublishRequest(endpoint.Subject(wire.DefaultFleet, agent), inbox+"."+string(agent), body))(t)
		}
		for range 3 {
			wait("alice", wire.MaxWait)
		}
		if first := must(replies.NextMsg(rig.Patience))(t); !strings.Contains(string(first.Data), "--agent-quota waiters") {
			t.Errorf("%s: alice's third wait gave %s", endpoint, first.Data)
		}
		wait("bob", 50*time.Millisecond)
		if next := must(replies.NextMsg(rig.Patience))(t); next.Subject != inbox+".bob" || strings.Contains(string(next.Data), `"full"`) {
			t.Errorf("%s: %s was answered with %s", endpoint, next.Subject, next.Data)
		}
	}
}

func TestWhatAttemptsRecordCountsTowardsTheQuotaOfBytes(t *testing.T) {
	t.Parallel()
	client := mustertest.Start(t, mustertest.WithSettings(wire.SettingsChange{AgentQuotas: wire.Quotas{Bytes: 5000}})).Client(t)
	s := must(client.Open(within(t), muster.SessionConfig{Agent: "alice"}))(t)
	must(s.AddItem(within(t), wire.ItemSpec{Title: "item"}))(t)
	attempt := must(s.Take(within(t), ""))(t)
	must(attempt.Note(within(t), wire.Note{Progress: new(strings.Repeat("x", 9000))}))(t)
	_, add := s.AddItem(within(t), wire.ItemSpec{Title: "another"})
	must(attempt.Spend(within(t), "first", 1))(t)
	_, spend := attempt.Spend(within(t), "second", 1)
	_, begin := attempt.BeginEffect(within(t), "effect", "")
	_, note := attempt.Note(within(t), wire.Note{Next: new("more")})
	for what, err := range map[string]error{"add": add, "spend": spend, "begin": begin, "note": note} {
		if !errors.Is(err, muster.ErrFull) {
			t.Errorf("%s gave %v", what, err)
		}
	}
	must(attempt.Complete(within(t), ""))(t)
	must(s.AddItem(within(t), wire.ItemSpec{Title: "another"}))(t)
}
