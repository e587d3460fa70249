//go:build unix

package channels

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

func (f *fleet) standingAlarms() (standing int) {
	for _, alarm := range f.AllAlarms() {
		if alarm.Kind == wire.AlarmOperatorMessaged && alarm.ClearedAt.IsZero() {
			standing++
		}
	}
	return standing
}

func TestMailToTheOperatorReachesAPersonAndNotTheAgentOfThatName(t *testing.T) {
	f := start(t)
	person, alice, namesake := f.Shell(), f.Shell().In(f.Session("alice")), f.Session("operator")
	asking := alice.Start("send", "--operator", "May I?", "--wait")
	f.AwaitAlarm(wire.AlarmOperatorMessaged)
	alice.OK("send", "operator", "For the agent")
	rig.Same(t, "the agent's mail", rig.Must(namesake.Receive(f.Ctx))(t).Text, "For the agent")
	rig.HasLine(t, person.OK("inbox", "ls"), "alice", "(operator)", "May I?")
	letters := rig.JSON[wire.Messages](person, "inbox", "ls", "--operator").Messages
	rig.Same(t, "messages to the operator", len(letters), 1)
	id := letters[0].ID
	rig.Is(t, rig.ErrorOf(namesake.Mail().Show(f.Ctx, id.Ref())), muster.ErrNotFound)
	alice.Fails(1, "only its recipient", "inbox", "reply", id.Short(), "Yes, I may")

	f.FailOver(wire.ServiceInbox)
	f.FailOver(wire.ServiceWork)
	rig.Same(t, "standing alarms", f.standingAlarms(), 1)
	person.OK("inbox", "reply", id.Short(), "You may")
	rig.Says(t, asking.Exits(0).Stdout, "You may")
	rig.Same(t, "standing alarms", f.standingAlarms(), 0)
	f.WantAlarms(wire.AlarmOperatorMessaged)
	alice.Fails(64, "only the text", "send", "--operator", "bob", "hello")
}

func TestWebhookIsToldOfEachMessageToTheOperatorWithoutItsText(t *testing.T) {
	var bodies rig.Buffer
	receiver := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) {
		_, _ = io.Copy(&bodies, r.Body) // A body that is cut short is sent again.
	}))
	t.Cleanup(receiver.Close)
	signing := "whsec_" + strings.Repeat("c2VjcmV0", 5)
	f := start(t, func(c *mesh.Config) {
		c.Webhooks = []mesh.Webhook{{Name: "pager", URL: receiver.URL, Secrets: []string{signing}}}
		c.NotifyQuiet = 50 * time.Millisecond
	})
	mail := f.Session("alice").Mail()
	for _, fyi := range []bool{false, true} { // The second is inside the first one's dedupe window.
		sent := rig.Must(mail.Send(f.Ctx, wire.Draft{ToOperator: true, Text: secret, FYI: fyi}))(t)
		rig.Appears(t, bodies.String, "muster inbox show "+sent.Message.ID.Short())
	}
	rig.Says(t, bodies.String(), string(wire.AlarmOperatorMessaged), `"agent":"alice"`)
	rig.Same(t, "the text is in a notification", strings.Contains(bodies.String(), secret), false)
}

func TestOneAgentCannotFillTheOperatorsInbox(t *testing.T) {
	f := start(t)
	alice, draft := f.Session("alice").Mail(), wire.Draft{ToOperator: true, Text: "help"}
	first := rig.Must(alice.Send(f.Ctx, draft))(t).Message.ID
	f.times(wire.MaxOperatorMessages-1, func(int) error { return rig.ErrorOf(alice.Send(f.Ctx, draft)) })
	rig.Says(t, rig.Refused(alice.Send(f.Ctx, draft))(t, wire.CodeFull).Message, "its share")
	rig.Must(f.Session("bob").Mail().Send(f.Ctx, draft))(t)
	rig.Must(alice.Close(f.Ctx, first.Ref()))(t)
	rig.Must(alice.Send(f.Ctx, draft))(t)
}
