//go:build unix

package compat

import (
	"net/http"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func (s session) receive(want string) (message string) {
	s.f.t.Helper()
	letter := s.ask(wire.InboxReceive, `"wait_ms":1000`).Message
	rig.Same(s.f.t, "the text received", letter.Text, want)
	return field("message", letter.ID)
}

const pendingText = "A private\nthird question: ¿qué?"

// writeMail leaves a message in each state.
func writeMail(f *fleet) {
	asker, helper := f.open("asker"), f.open("helper")
	for _, text := range []string{"answered", "accepted", pendingText} {
		asker.ask(wire.InboxSend, `"to":"helper"`, field("text", text))
	}
	helper.ask(wire.InboxReply, helper.receive("answered"), `"text":"an answer"`)
	helper.ask(wire.InboxAccept, helper.receive("accepted"))
	asker.receive("an answer")
	f.ask(wire.AdminInboxSend, `"to":"absentee","text":"overdue","deadline_ms":1000`)
	rig.Until(f.t, "a message is overdue", func() bool { return len(f.alarmsOf("absentee")) == 1 })
}

func useMail(f *fleet) {
	helper := f.open("helper")
	pending := helper.receive(pendingText)
	helper.ask(wire.InboxReply, pending, `"text":"at last"`)
	rig.Same(f.t, "the reply", f.ask(wire.AdminInboxShow, pending).Reply.Text, "at last")
	accepted := f.ask(wire.AdminInboxList, `"to":"helper","states":["accepted"]`).Messages
	rig.Same(f.t, "accepted messages", len(accepted), 1)
	helper.ask(wire.InboxClose, field("message", accepted[0].ID))
	f.open("absentee").receive("overdue")
}

func writeMute(f *fleet) {
	f.ask(wire.NotifyMute, `"agent":"noisy","duration_ms":3600000,"by":"ann","note":"known"`)
	f.crash("noisy")
}

func useMute(f *fleet) {
	f.ask(wire.NotifyUnmute, `"agent":"noisy"`)
	rig.Until(f.t, "the webhook is told what the mute held back", func() bool {
		_, muted := f.webhook.total()
		return muted == 1
	})
}

func (f *fleet) unmutedAlarms() int {
	return len(f.ask(wire.QueryAlarms).Alarms) - len(f.alarmsOf("noisy"))
}

func (f *fleet) webhookStatus() wire.WebhookStatus {
	f.t.Helper()
	webhooks := f.ask(wire.QueryNotify).Webhooks
	rig.Same(f.t, "webhooks", len(webhooks), 1)
	return webhooks[0]
}

// writeBacklog ends with a test of the webhook, whose outcome is stored with all that waits.
func writeBacklog(f *fleet) {
	rig.Until(f.t, "every alarm waits for the webhook", func() bool {
		return f.webhook.lastTurnedAway() != "" && f.webhookStatus().Backlog >= f.unmutedAlarms()
	})
	f.ask(wire.NotifyTest, field("webhook", webhookName))
	rig.Until(f.t, "the test has failed", func() bool { return f.webhookStatus().LastTest != nil })
}

func useBacklog(f *fleet) {
	f.webhook.answer(http.StatusOK)
	f.ask(wire.NotifyTest, field("webhook", webhookName)) // Its success has the backlog tried at once.
	rig.Until(f.t, "the backlog is delivered", func() bool {
		told, _ := f.webhook.total()
		return told > 0 && f.webhookStatus().Backlog == 0
	})
	told, _ := f.webhook.total()
	rig.Same(f.t, "alarms told", told, f.unmutedAlarms())
	rig.Same(f.t, "it kept its id", f.webhook.notifications()[f.webhook.lastTurnedAway()].Count > 0, true)
}
