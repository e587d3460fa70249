package protocol

import (
	"encoding/json"
	"fmt"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func init() {
	tours = append(tours, func(f *fleet) { tourChannels(f, func(call[json.RawMessage], json.RawMessage) {}) })
}

// tourChannels passes after each mutation, which has an id, and its reply.
func tourChannels(f *fleet, after func(call[json.RawMessage], json.RawMessage)) {
	f.T.Helper()
	writer, reader, steps := f.open("writer"), f.open("reader"), 0
	do := func(c call[json.RawMessage]) json.RawMessage {
		f.T.Helper()
		steps++
		c = c.id(wire.RequestID(fmt.Sprint("channel", steps)))
		reply := c.ok()
		after(c, reply)
		return reply
	}
	do(writer.mails(wire.ChannelJoin, `"channel":"team"`))
	do(writer.mails(wire.ChannelJoin, `"channel":"team"`))
	do(writer.mails(wire.AdminChannelJoin, `"channel":"team","agent":"reader","by":"me"`))
	do(writer.mails(wire.ChannelPost, `"channel":"team","text":"@reader look"`))
	do(writer.mails(wire.AdminChannelPost, `"channel":"team","text":"@all stop","note":"a test"`))
	reader.mails(wire.ChannelUnread, `"limit":1,"mentions":true,"while_live":true,"wait_ms":30000`).ok()
	reader.mails(wire.InboxReceive, `"posts":true,"wait_ms":30000`).ok()
	do(reader.mails(wire.ChannelMark, `"marks":[{"channel":"team","posts":[1,2],"told":0}]`))
	reader.mails(wire.ChannelRead, `"channel":"team","after":1,"wait_ms":30000`).ok()
	reader.mails(wire.AdminChannelRead, `"channel":"team","newest":true,"limit":1`).ok()
	writer.mails(wire.ChannelList, "").ok()
	writer.mails(wire.AdminChannelList, `"agent":"reader"`).ok()
	do(writer.mails(wire.ChannelLeave, `"channel":"team"`))
	do(writer.mails(wire.AdminChannelLeave, `"channel":"team","agent":"reader"`))

	writer.mails(wire.FleetApply, `"owner":"talk","entries":[{"channel":{"name":"ops","members":["reader"]}}]`).ok()
	writer.mails(wire.FleetApply, `"owner":"talk","entries":[]`).ok()
	sent := rig.Decode[wire.SendReply](f.T, do(writer.mails(wire.InboxSend, `"to_operator":true,"text":"may I?"`)))
	writer.mails(wire.AdminInboxList, `"to_operator":true`).ok()
	do(writer.mails(wire.AdminInboxClose, `"message":%q`, sent.Message.ID))
	writer.close().ok()
	reader.close().ok()
}

func TestRepeatOfAChannelRequestGivesTheFirstResultAndChangesNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	list := session{f: f}.mails(wire.AdminChannelList, `"agent":"reader"`)
	tourChannels(f, func(c call[json.RawMessage], first json.RawMessage) {
		before := list.ok()
		rig.SameJSON(t, c.String(), string(c.ok()), string(first))
		rig.SameJSON(t, "channels after "+c.String(), string(list.ok()), string(before))
	})
}

func TestBadChannelRequestsAreRefusedByName(t *testing.T) {
	t.Parallel()
	alice := start(t).open("alice")
	alice.mails(wire.ChannelJoin, `"channel":"team"`).ok()
	for _, c := range []struct {
		endpoint     wire.Endpoint
		fields, want string
		code         wire.Code
	}{
		{wire.ChannelJoin, `"channel":"a.>"`, "channel name", wire.CodeInvalid},
		{wire.ChannelJoin, `"channel":"team","agent":"bob"`, "agent", wire.CodeInvalid},
		{wire.ChannelPost, `"channel":"team"`, "text is required", wire.CodeInvalid},
		{wire.ChannelPost, `"channel":"team","text":"x","from":"bob"`, "from", wire.CodeInvalid},
		{wire.ChannelUnread, `"limit":-1`, "limit", wire.CodeInvalid},
		{wire.ChannelMark, `"marks":[{"channel":"team"},{"channel":"team"}]`, "twice", wire.CodeInvalid},
		{wire.ChannelMark, `"marks":[{"channel":"team","posts":[1]}]`, "no post 1", wire.CodeNotFound},
		{wire.InboxSend, `"to":"bob","to_operator":true,"text":"x"`, "not both", wire.CodeInvalid},
	} {
		rig.Says(t, alice.mails(c.endpoint, "%s", c.fields).refused(c.code).Message, c.want)
	}
}
