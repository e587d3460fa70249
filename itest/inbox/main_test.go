//go:build unix

package inbox

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"reflect"
	"slices"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh"
)

func TestMain(m *testing.M) {
	// These tests mostly wait. A -parallel on the command line still wins.
	if err := flag.Set("test.parallel", "10"); err != nil {
		panic(err)
	}
	binary.Main(m)
}

// fleet is a mesh whose wall clock a test can move on, and whose ledger is audited afterwards.
type fleet struct {
	*mustertest.Mesh
	t        *testing.T
	ctx      context.Context
	client   *muster.Client
	conn     *nats.Conn
	operator muster.Mail
	ahead    atomic.Int64
}

func start(t *testing.T, settings ...wire.SettingsChange) *fleet {
	t.Helper()
	t.Parallel()
	ctx, cancel := context.WithTimeout(context.Background(), 5*rig.Patience)
	t.Cleanup(cancel)
	f := &fleet{t: t, ctx: ctx}
	f.Mesh = mustertest.Start(t, mustertest.WithSettings(append(settings, wire.SettingsChange{})[0]),
		mustertest.WithClock(func() time.Time { return time.Now().Add(time.Duration(f.ahead.Load())) }))
	f.client, f.conn = f.Client(t), f.Conn(t)
	f.operator = f.client.Mail("ops")
	t.Cleanup(func() {
		if report, err := mesh.Verify(ctx, mesh.Config{Server: f.URL()}); err != nil || len(report.Violations) > 0 {
			t.Errorf("the audit found %v (%v)", report.Violations, err)
		}
	})
	return f
}

func (f *fleet) pass(d time.Duration) { f.ahead.Add(int64(d)) }

func (f *fleet) open(agent wire.Agent) *muster.Session {
	f.t.Helper()
	return must(f.client.Open(f.ctx, muster.SessionConfig{Agent: agent}))(f.t)
}

func (f *fleet) kill(session *muster.Session) {
	f.t.Helper()
	must(f.client.Kill(f.ctx, wire.KillRequest{Session: session.ID()}))(f.t)
}

func (f *fleet) send(from muster.Mail, to wire.Agent, text string) wire.MessageID {
	f.t.Helper()
	return must(from.Send(f.ctx, wire.Draft{To: to, Text: text}))(f.t).Message.ID
}

func (f *fleet) receive(session *muster.Session) wire.Letter {
	f.t.Helper()
	return must(session.Receive(f.ctx))(f.t)
}

// take receives and accepts.
func (f *fleet) take(session *muster.Session) wire.Letter {
	f.t.Helper()
	letter := f.receive(session)
	must(session.Accept(f.ctx, letter.ID))(f.t)
	return letter
}

func (f *fleet) reply(from muster.Mail, id wire.MessageID, text string) wire.Message {
	f.t.Helper()
	return must(from.Reply(f.ctx, id.Ref(), wire.Answer{Text: text}))(f.t)
}

func (f *fleet) show(id wire.MessageID) wire.Letter {
	f.t.Helper()
	return must(f.operator.Show(f.ctx, id.Ref()))(f.t).Message
}

func (f *fleet) list(states ...wire.MessageState) []wire.Letter {
	f.t.Helper()
	return must(f.operator.List(f.ctx, wire.MessagesQuery{States: states}))(f.t).Messages
}

// poll is one request to receive, as a client without the SDK sends it. The function returns its answer.
func (f *fleet) poll(session *muster.Session, wait time.Duration) func() *wire.Letter {
	f.t.Helper()
	inbox := must(f.conn.SubscribeSync(f.conn.NewInbox()))(f.t)
	body := fmt.Appendf(nil, `{"session":%q,"wait_ms":%d}`, session.ID(), wait.Milliseconds())
	check(f.t, f.conn.PublishRequest(wire.InboxReceive.Subject(wire.DefaultFleet, session.Agent()), inbox.Subject, body))
	return func() *wire.Letter {
		f.t.Helper()
		var reply struct {
			wire.ReceiveReply
			wire.Refusal
		}
		if check(f.t, wire.Unmarshal(must(inbox.NextMsg(rig.Patience))(f.t).Data, &reply)); reply.Error != nil {
			f.t.Fatal(reply.Error)
		}
		return reply.Message
	}
}

// park returns once the mesh is keeping a request to receive.
func (f *fleet) park(session *muster.Session) func() *wire.Letter {
	f.t.Helper()
	answer := f.poll(session, wire.MaxWait)
	// One connection's requests to one subject are decided in order.
	_, err := link.Ask[struct{}](f.ctx, f.conn, wire.InboxReceive.Subject(wire.DefaultFleet, "nobody"), fmt.Appendf(nil, `{"session":%q}`, session.ID()), rig.Patience)
	refused(f.t, err, muster.ErrNotLive)
	return answer
}

func (f *fleet) nothingFor(session *muster.Session) {
	f.t.Helper()
	if letter := f.poll(session, 0)(); letter != nil {
		f.t.Fatalf("session %s was given %+v", session.ID().Short(), *letter)
	}
}

// facts returns those of the given types, or all.
func (f *fleet) facts(types ...wire.FactType) (facts []wire.Fact) {
	f.t.Helper()
	for request := (wire.ChangesRequest{Last: new(uint64(wire.MaxFence))}); ; {
		changes := must(f.client.Changes(f.ctx, request))(f.t)
		if facts, request = append(facts, changes.Facts...), (wire.ChangesRequest{Cursor: changes.Cursor}); !changes.More {
			return slices.DeleteFunc(facts, func(fact wire.Fact) bool { return len(types) > 0 && !slices.Contains(types, fact.Type) })
		}
	}
}

// newTerm has a service forget all that is not in the ledger.
func (f *fleet) newTerm(service wire.Service) {
	f.t.Helper()
	f.StopService(f.t, service)
	f.StartService(f.t, service)
}

func (f *fleet) eventually(what string, holds func() bool) {
	f.t.Helper()
	rig.Eventually(f.t, what, func() error {
		if !holds() {
			return errors.New("it is not so")
		}
		return nil
	})
}

func (f *fleet) reaches(id wire.MessageID, state wire.MessageState) {
	f.t.Helper()
	f.eventually("the message is "+string(state), func() bool { return f.show(id).State == state })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func must[T any](value T, err error) func(*testing.T) T {
	return func(t *testing.T) T {
		t.Helper()
		check(t, err)
		return value
	}
}

func errorOf[T any](_ T, err error) error { return err }

func refused(t *testing.T, err error, code wire.Code) {
	t.Helper()
	if !errors.Is(err, code) {
		t.Fatalf("want %s, got %v", code, err)
	}
}

func same[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s: got %.500s, want %.500s", what, fmt.Sprintf("%+v", got), fmt.Sprintf("%+v", want))
	}
}
