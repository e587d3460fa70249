package protocol

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func init() {
	tours = append(tours, func(f *fleet) { tourInbox(f, func(call[json.RawMessage], json.RawMessage) {}) })
}

// mails is a request to one of inbox's endpoints. An operator's leaves the session out.
func (s session) mails(endpoint wire.Endpoint, fields string, args ...any) call[json.RawMessage] {
	c := call[json.RawMessage]{s.f, endpoint, s.Agent, "{" + fmt.Sprintf(fields, args...) + "}"}
	if strings.HasPrefix(string(endpoint), "admin.") {
		return c
	}
	return c.with(fmt.Sprintf(`"session":%q`, s.ID))
}

// tourInbox passes after each mutation, which has an id, and its reply.
func tourInbox(f *fleet, after func(call[json.RawMessage], json.RawMessage)) {
	f.T.Helper()
	asker, answerer, steps := f.open("asker"), f.open("answerer"), 0
	do := func(c call[json.RawMessage]) wire.MessageID {
		f.T.Helper()
		steps++
		c = c.id(wire.RequestID(fmt.Sprint("inbox", steps)))
		reply := c.ok()
		after(c, reply)
		return rig.Decode[wire.MessageReply](f.T, reply).Message.ID
	}
	id := do(asker.mails(wire.InboxSend, `"to":"answerer","text":"why?","deadline_ms":60000,"awaited":true`))
	do(answerer.mails(wire.InboxReceive, `"wait_ms":30000`))
	do(answerer.mails(wire.InboxAccept, `"message":%q,"requeue":true`, id))
	do(answerer.mails(wire.InboxReply, `"message":%q,"text":"because","failed":true`, id))
	reply := rig.Decode[wire.Exchange](f.T, asker.mails(wire.InboxShow, `"message":%q,"wait_ms":30000`, id).ok()).Reply
	do(asker.mails(wire.InboxClose, `"message":%q`, strings.ToUpper(reply.ID.Short())))
	asker.mails(wire.InboxList, `"to":"answerer","from":"asker","states":["closed"],"limit":1`).ok()

	id = do(asker.mails(wire.AdminInboxSend, `"to":"answerer","text":"so?","by":"me","note":"a test"`))
	do(asker.mails(wire.AdminInboxReply, `"message":%q`, id))
	asker.mails(wire.AdminInboxShow, `"message":%q`, id).ok()
	do(asker.mails(wire.AdminInboxClose, `"message":%q`,
		do(asker.mails(wire.AdminInboxSend, `"to":"unheard","text":"news","fyi":true`))))
	asker.mails(wire.AdminInboxList, `"limit":2`).ok()
	asker.close().ok()
	answerer.close().ok()
}

func TestRepeatOfAnInboxRequestGivesTheFirstResultAndChangesNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	tourInbox(f, func(c call[json.RawMessage], first json.RawMessage) {
		before := session{f: f}.mails(wire.AdminInboxList, "").ok()
		rig.SameJSON(t, c.String(), string(c.ok()), string(first))
		rig.SameJSON(t, "messages after "+c.String(), string(session{f: f}.mails(wire.AdminInboxList, "").ok()),
			string(before))
	})
}

func TestLateCopiesOfInboxRequestsNeitherSendNorDeliverNorAnswerAgain(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, bob := f.open("alice"), f.open("bob")
	send, receive := alice.mails(wire.InboxSend, `"to":"bob","text":"one"`).id("send"),
		bob.mails(wire.InboxReceive, "").id("receive")
	sent := send.ok()
	id := rig.Decode[wire.SendReply](t, sent).Message.ID
	rig.SameJSON(t, "a repeat with another wait", string(receive.ok()), string(receive.wait(wire.MaxWait).ok()))
	reply := bob.mails(wire.InboxReply, `"message":%q,"text":"yes"`, id)
	replied := reply.id("reply").ok()
	alice.mails(wire.InboxSend, `"to":"bob","text":"two"`).ok()
	before := alice.mails(wire.InboxList, "").ok()

	rig.SameJSON(t, "late send", string(send.ok()), string(sent))
	rig.SameJSON(t, "late reply", string(reply.id("reply").ok()), string(replied))
	receive.refused(wire.CodeStaleFence)
	reply.id("another").refused(wire.CodeConflict)
	alice.mails(wire.InboxSend, `"to":"bob","text":"other"`).id("send").refused(wire.CodeConflict)
	rig.SameJSON(t, "messages", string(alice.mails(wire.InboxList, "").ok()), string(before))
}

func TestSenderOfAMessageCannotBeForged(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice, mallory, ended := f.open("alice"), f.open("mallory"), f.open("mallory")
	ended.close().ok()
	const draft = `"to":"bob","text":"hello"`
	borrowed := mallory
	borrowed.ID = alice.ID
	for _, s := range []session{borrowed, ended, f.stranger("alice")} {
		s.mails(wire.InboxSend, draft).refused(wire.CodeNotLive)
		s.mails(wire.InboxList, "").refused(wire.CodeNotLive)
		s.mails(wire.InboxReceive, "").refused(wire.CodeNotLive)
	}
	mallory.mails(wire.InboxSend, draft+`,"from":"alice"`).refused(wire.CodeInvalid)
	mallory.mails(wire.AdminInboxSend, draft+`,"from":"alice"`).refused(wire.CodeInvalid)
	call[json.RawMessage]{f, wire.InboxSend, "mallory", "{" + draft + "}"}.refused(wire.CodeInvalid)
	rig.SameJSON(t, "messages", string(alice.mails(wire.AdminInboxList, "").ok()), `{"messages":[]}`)
}

func TestBadInboxRequestsAreRefusedByName(t *testing.T) {
	t.Parallel()
	alice := start(t).open("alice")
	for _, c := range []struct {
		endpoint     wire.Endpoint
		fields, want string
		code         wire.Code
	}{
		{wire.InboxSend, `"text":"x"`, "to is required", wire.CodeInvalid},
		{wire.InboxSend, `"to":"a.>","text":"x"`, "agent name", wire.CodeInvalid},
		{wire.InboxSend, `"to":"bob"`, "text is required", wire.CodeInvalid},
		{wire.InboxSend, `"to":"bob","text":"x","fyi":true,"deadline_ms":5`, "not both", wire.CodeInvalid},
		{wire.InboxSend, `"to":"bob","text":"x","deadline_ms":-1`, "deadline_ms", wire.CodeInvalid},
		{
			wire.InboxSend, `"to":"bob","text":"` + strings.Repeat("x", wire.MaxMessageBytes+1) + `"`, "the limit is",
			wire.CodeTooLarge,
		},
		{wire.InboxShow, `"message":"abc"`, "last 4", wire.CodeInvalid},
		{wire.InboxClose, `"message":"0a*0"`, "last 4", wire.CodeInvalid},
		{wire.InboxAccept, `"message":"abcd"`, "no message", wire.CodeNotFound},
		{wire.InboxList, `"states":["open"]`, "a state must be", wire.CodeInvalid},
		{wire.InboxList, `"page":"x"`, "next_page", wire.CodeInvalid},
	} {
		if refusal := alice.mails(c.endpoint, "%s",
			c.fields).refused(c.code); !strings.Contains(refusal.Message, c.want) {
			t.Errorf("%.60s was refused with %q, which lacks %q", c.fields, refusal.Message, c.want)
		}
	}
}
