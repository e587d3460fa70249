//go:build unix

package inbox

import (
	"fmt"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

func TestMain(m *testing.M) {
	rig.Setup(10)
	rig.Main(m)
}

// fleet is a mesh whose wall clock a test can move on, and whose ledger is audited afterwards.
type fleet struct {
	*rig.Fleet
	operator muster.Mail
}

func start(t *testing.T, settings ...wire.SettingsChange) *fleet {
	t.Helper()
	t.Parallel()
	f := &fleet{Fleet: rig.Start(t, mustertest.WithSettings(append(settings, wire.SettingsChange{})[0]))}
	f.operator = f.Mail("ops")
	t.Cleanup(func() { f.Audit() })
	return f
}

func (f *fleet) send(from muster.Mail, to wire.Agent, text string) wire.MessageID {
	f.T.Helper()
	return rig.Must(from.Send(f.Ctx, wire.Draft{To: to, Text: text}))(f.T).Message.ID
}

func (f *fleet) receive(session *muster.Session) wire.Letter {
	f.T.Helper()
	return rig.Must(session.Receive(f.Ctx))(f.T)
}

// take receives and accepts.
func (f *fleet) take(session *muster.Session) wire.Letter {
	f.T.Helper()
	letter := f.receive(session)
	rig.Must(session.Accept(f.Ctx, letter.ID))(f.T)
	return letter
}

func (f *fleet) reply(from muster.Mail, id wire.MessageID, text string) wire.Message {
	f.T.Helper()
	return rig.Must(from.Reply(f.Ctx, id.Ref(), wire.Answer{Text: text}))(f.T)
}

func (f *fleet) show(id wire.MessageID) wire.Letter {
	f.T.Helper()
	return rig.Must(f.operator.Show(f.Ctx, id.Ref()))(f.T).Message
}

func (f *fleet) list(states ...wire.MessageState) []wire.Letter {
	f.T.Helper()
	return rig.Must(f.operator.List(f.Ctx, wire.MessagesQuery{States: states}))(f.T).Messages
}

// poll is one request to receive, as a client without the SDK sends it. The function returns its answer.
func (f *fleet) poll(session *muster.Session, wait time.Duration) func() *wire.Letter {
	f.T.Helper()
	inbox := rig.Must(f.Conn.SubscribeSync(f.Conn.NewInbox()))(f.T)
	body := fmt.Appendf(nil, `{"session":%q,"wait_ms":%d}`, session.ID(), wait.Milliseconds())
	rig.Check(f.T,
		f.Conn.PublishRequest(wire.InboxReceive.Subject(wire.DefaultFleet, session.Agent()), inbox.Subject, body))
	return func() *wire.Letter {
		f.T.Helper()
		var reply struct {
			wire.ReceiveReply
			wire.Refusal
		}
		rig.Check(f.T, wire.Unmarshal(rig.Must(inbox.NextMsg(rig.Patience))(f.T).Data, &reply))
		if reply.Error != nil {
			f.T.Fatal(reply.Error)
		}
		return reply.Message
	}
}

// park returns once the mesh is keeping a request to receive.
func (f *fleet) park(session *muster.Session) func() *wire.Letter {
	f.T.Helper()
	answer := f.poll(session, wire.MaxWait)
	// One connection's requests to one subject are decided in order.
	_, err := link.Ask[struct{}](f.Ctx, f.Conn, wire.InboxReceive.Subject(wire.DefaultFleet, "nobody"),
		fmt.Appendf(nil, `{"session":%q}`, session.ID()), rig.Patience)
	rig.Is(f.T, err, muster.ErrNotLive)
	return answer
}

func (f *fleet) nothingFor(session *muster.Session) {
	f.T.Helper()
	if letter := f.poll(session, 0)(); letter != nil {
		f.T.Fatalf("session %s was given %+v", session.ID().Short(), *letter)
	}
}

func (f *fleet) reaches(id wire.MessageID, state wire.MessageState) {
	f.T.Helper()
	rig.Until(f.T, "the message is "+string(state), func() bool { return f.show(id).State == state })
}
