package render

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// NotifyStatus shows tables of the webhooks, of what was set aside, and of the mutes.
func (s *Screen) NotifyStatus(status wire.NotifyStatus) {
	rows := []row{{"WEBHOOK", "STATE", "BACKLOG", "LAST SUCCESS", "RETRY", "LAST ERROR"}}
	for _, w := range status.Webhooks {
		state, retry, problem := "ok", blank, blank
		switch {
		case w.Absent:
			state = "absent"
		case w.Failures > 0:
			state, retry = "failing", "in "+roughly(w.RetryAt.Sub(s.now))
		case w.LastSuccess.IsZero():
			state = "new"
		}
		if w.LastError != "" {
			problem = s.ago(w.LastErrorAt) + ": " + w.LastError
		}
		rows = append(rows, row{string(w.Name), state, strconv.Itoa(w.Backlog), s.ago(w.LastSuccess), retry, problem})
	}
	if len(status.Webhooks) == 0 {
		s.Line("No webhook is configured. To add one, see: muster notify --help")
	} else {
		s.table(rows)
	}
	for _, w := range status.Webhooks {
		s.WebhookWarning(w)
	}
	rows = []row{{"SET ASIDE FOR", "NOTIFICATIONS", "ALARMS", "LAST"}}
	for _, w := range status.Webhooks {
		if aside := w.SetAside; aside != nil {
			last := s.ago(aside.At) + ": " + refused(*aside)
			rows = append(rows, row{
				string(w.Name), strconv.Itoa(aside.Notifications), strconv.Itoa(aside.Alarms), last,
			})
		}
	}
	s.section(rows)
	rows = []row{{"MUTED AGENT", "KIND", "UNTIL", "DETAIL"}}
	for _, m := range status.Mutes {
		rows = append(rows, row{
			cmp.Or(string(m.Agent), "*"), cmp.Or(string(m.Kind), "*"), s.stamp(m.Until),
			join(": ", prefixed("by ", m.By), clip(m.Note, textWidth)),
		})
	}
	s.section(rows)
}

// WebhookWarning says why what a webhook accepts may reach nobody, if there is a reason.
func (s *Screen) WebhookWarning(w wire.WebhookStatus) {
	if w.Warning != "" {
		s.Line("Warning for webhook %s: %s.", w.Name, w.Warning)
	}
}

// Muted says what is now muted, and how to undo that.
func (s *Screen) Muted(reply wire.MuteReply) {
	m := reply.Mute
	s.Line("Muted %s until %s. Lift it with: muster unmute%s%s",
		muteScope(m.MuteScope), s.stamp(m.Until), prefixed(" --agent ", string(m.Agent)),
		prefixed(" --kind ", string(m.Kind)))
}

// Unmuted says what was lifted.
func (s *Screen) Unmuted(request wire.UnmuteRequest) {
	if request.All {
		s.Line("Nothing is muted.")
		return
	}
	s.Line("Lifted the mute of %s.", muteScope(request.MuteScope))
}

func muteScope(scope wire.MuteScope) string {
	return join(" ", "all", string(scope.Kind), "alarms", prefixed("of agent ", string(scope.Agent)))
}

// refused says which notification was set aside.
func refused(aside wire.SetAside) string {
	var names []string
	for _, alarm := range aside.Last.Data.Sample {
		names = append(names, fmt.Sprintf("%s of %s", alarm.Kind, alarm.Agent))
	}
	for _, held := range aside.Last.Data.HeldBack {
		names = append(names, fmt.Sprintf("%d held-back %s of %s", held.Count, held.Kind, held.Agent))
	}
	return fmt.Sprintf("%s (%s)", cmp.Or(strings.Join(names, ", "), string(aside.Last.Type)), aside.Error)
}
