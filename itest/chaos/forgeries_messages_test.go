//go:build unix

package chaos_test

import (
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

func toDiarist(f *check.Fact) bool { return f.Message.To == "diarist" }

func isReply(f *check.Fact) bool { return f.Message.ReplyTo != "" }

func isRedelivery(f *check.Fact) bool { return f.Message.Redelivery }

func gotLetter(c *check.Call) bool { return c.Reply.Message != nil }

// messageForgeries are for the checkers of inboxes, webhooks and liveness.
var messageForgeries = map[string][]forgery{
	"M1_MessagesAreStoredOnce": {
		{"a send stored twice", "more messages than", func(d doctor) {
			d.follow(d.fact(wire.FactMessageSent, toDiarist)).Message.ID = "twin"
		}},
		{"another text", "not its text", func(d doctor) {
			d.call(wire.InboxReceive, "", gotLetter).Reply.Message.Text += "?"
		}},
		{"another message's text", "not its text", func(d doctor) {
			d.call(wire.InboxReceive, "", gotLetter, by("diarist")).Reply.Message.ID = "other"
		}},
	},
	"M2_MessagesArriveInOrder": {
		{"a later message first", "ahead of", func(d doctor) {
			d.fact(wire.FactMessageDelivered, toDiarist).Message.Serial = uint64(wire.MaxFence)
		}},
		{"two deliveries at once", "which is delivered", func(d doctor) {
			later := d.fact(wire.FactMessageSent, toDiarist, func(f *check.Fact) bool {
				return f.Message.Deadline.Sub(f.Message.SentAt) == wire.DefaultDeadline
			})
			later.Message.State = wire.MessageDelivered
		}},
		{"an early takeover", "still has time", func(d doctor) { d.follow(d.fact(wire.FactMessageDelivered)) }},
		{"a closed message delivered", "is not waiting", func(d doctor) {
			d.commit(*d.fact(wire.FactMessageDelivered))
		}},
	},
	"M3_LostDeliveriesReturn": {
		{"a message kept by the dead", "is still with session", func(d doctor) {
			d.endAt(d.fact(wire.FactMessageReturned))
		}},
		{"a message taken from the living", "no ended session had", func(d doctor) {
			d.follow(d.fact(wire.FactMessageDelivered)).Type = wire.FactMessageReturned
		}},
		{"an unmarked redelivery", "redelivery wrongly", func(d doctor) {
			d.fact(wire.FactMessageDelivered, isRedelivery).Message.Redelivery = false
		}},
		{"another agent's delivery", "no live session of", func(d doctor) {
			d.fact(wire.FactMessageDelivered).Message.To = "stranger"
		}},
		{"another session's acceptance", "not its to accept", func(d doctor) {
			d.fact(wire.FactMessageAccepted).Actor = "other"
		}},
	},
	"M4_OneReplyPerMessage": {
		{"a second reply", "not the one that closes", func(d doctor) {
			d.follow(d.fact(wire.FactMessageSent, isReply)).Message.ID = "second"
		}},
		{"a reply in a later commit", "not the one that closes", func(d doctor) {
			closed := d.fact(wire.FactMessageClosed, func(f *check.Fact) bool { return f.Message.Reply != "" })
			reply := &wire.Message{ID: "late", ReplyTo: closed.Message.ID}
			d.commit(check.Fact{Type: wire.FactMessageSent, Message: reply})
		}},
		{"a lost reply", "is not stored", func(d doctor) { d.endAt(d.fact(wire.FactMessageSent, isReply)) }},
		{"a message opened again", "which was closed", func(d doctor) { d.commit(*d.fact(wire.FactMessageSent)) }},
	},
	"M5_OverdueAlarmsOnce": {
		{"a second marking", "a second time", func(d doctor) { d.follow(d.fact(wire.FactMessageOverdue)) }},
		{"an early marking", "before any deadline", func(d doctor) {
			f := d.fact(wire.FactMessageOverdue)
			f.Message.Deadline = f.At.Add(time.Second)
		}},
		{"no alarm", "without an alarm", func(d doctor) { d.fact(wire.FactMessageOverdue).Message.To = "stranger" }},
		{"a missed deadline", "never overdue", func(d doctor) { erase(d.fact(wire.FactMessageOverdue, toDiarist)) }},
	},
	"M6_TextStaysPrivate": {
		{"a text in a fact", "quotes a message", func(d doctor) {
			leak, err := check.Decode(wire.Fact{Key: "text/1", State: []byte(`"` + check.Confidential + `"`)})
			if err != nil {
				d.t.Fatal(err)
			}
			d.commit(leak)
		}},
		{"a text in a notification", "quotes a message", func(d doctor) { d.Posts[0].Body += check.Confidential }},
	},
	"N1_AlarmsAreCountedOnce": {
		{"a lost notification", "and the ledger has", func(d doctor) {
			lost := d.post(http.StatusOK, `"agent":"warden"`).ID
			d.Posts = slices.DeleteFunc(d.Posts, func(post check.Post) bool { return post.ID == lost })
		}},
		{"an alarm under two ids", "is sent twice", func(d doctor) {
			again := *d.post(http.StatusOK, `"agent":"warden"`)
			again.ID = "other"
			d.Posts = append(d.Posts, again)
		}},
		{"a wrong count", "and its kinds", func(d doctor) {
			post := d.post(http.StatusOK, `"agent":"warden"`)
			post.Body = strings.Replace(post.Body, `"count":`, `"count":1`, 1)
		}},
		{"repeats left out", "and the ledger has", func(d doctor) {
			d.fact(wire.FactAlarmSummarized).Alarm.HeldBack.Count++
		}},
	},
	"N2_RetriesAreTheSame": {
		{"a retry with another body", "another body", func(d doctor) { d.Posts[0].Body += " " }},
		{"a retry with another id", "another id", func(d doctor) { d.Posts[0].ID = "other" }},
		{"a bad signature", "was not signed", func(d doctor) { d.Posts[0].Signed = false }},
	},
	"N3_OnlyTheRefusedIsSetAside": {
		{"one refusal taken as final", "nothing shows", func(d doctor) {
			refused := *d.post(http.StatusBadRequest, unwelcome)
			d.Posts = []check.Post{refused, *d.post(http.StatusOK, "")}
		}},
		{"a receiver that refuses everything", "nothing shows", func(d doctor) {
			for i := range d.Posts {
				d.Posts[i].Status = http.StatusBadRequest
			}
		}},
	},
	"L1_EverythingFinishes": {
		{"an item left over", "is left ready", func(d doctor) { d.commit(*d.fact(wire.FactWorkAdded, of("spender"))) }},
		{"a message left over", "is left pending", func(d doctor) { d.commit(*d.fact(wire.FactMessageSent)) }},
		{"a failure never retried", "was given up", func(d doctor) {
			d.Posts = append(d.Posts, check.Post{ID: "last", Status: http.StatusServiceUnavailable})
		}},
		{"an alarm never sent", "no notification follows", func(d doctor) {
			d.commit(check.Fact{Type: wire.FactAlarmRaised, At: d.Start.Add(d.Posts[len(d.Posts)-1].At + time.Second)})
		}},
	},
}
