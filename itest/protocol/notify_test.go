package protocol

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"regexp"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

func init() {
	tours = append(tours, tourNotify)
}

func (f *fleet) notify(endpoint wire.Endpoint, fields string) call[json.RawMessage] {
	return call[json.RawMessage]{f, endpoint, "", "{" + fields + "}"}
}

func (f *fleet) mutes() []wire.Mute {
	return rig.Decode[wire.NotifyStatus](f.T, f.notify(wire.QueryNotify, "").ok()).Mutes
}

// tourNotify needs webhooks, so it has a mesh of its own, and adds what it saw there to the given fleet's tap.
func tourNotify(main *fleet) {
	t := main.T
	receiver := httptest.NewServer(http.NotFoundHandler())
	t.Cleanup(receiver.Close)
	var config *mesh.Config
	f := &fleet{Fleet: rig.Start(t, func(c *mesh.Config) {
		config = c
		c.Webhooks = []mesh.Webhook{
			{Name: "chat", URL: receiver.URL, Format: "slack"}, {Name: "old", URL: receiver.URL, Format: "slack"},
		}
	})}
	config.Webhooks = config.Webhooks[:1]
	f.Mesh.Restart(t)
	f.Conn = f.Mesh.Conn(t)
	f.js = rig.Must(jetstream.New(f.Conn))(t)
	f.tap = newTap(f)
	for i, c := range []call[json.RawMessage]{
		f.notify(wire.NotifyMute, `"duration_ms":60000,"agent":"ci","kind":"work_failed","by":"me","note":"why"`),
		f.notify(wire.NotifyTest, `"webhook":"chat"`),
		f.notify(wire.NotifyForget, `"webhook":"old"`),
		f.notify(wire.NotifyUnmute, `"agent":"ci","kind":"work_failed"`),
	} {
		c = c.id(wire.RequestID(fmt.Sprint("notify", i)))
		rig.SameJSON(t, "a repeat of "+c.String(), string(c.ok()), string(c.ok()))
		f.notify(wire.QueryNotify, "").ok()
	}
	f.tap.inspectTheRest()
	for file, message := range f.tap.seen {
		if main.tap.seen[file] == nil {
			main.tap.seen[file] = message
		}
	}
}

func TestLateCopiesOfMutesAndUnmutesChangeNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	mute, idle, lift := f.notify(wire.NotifyMute, `"duration_ms":3600000`),
		f.notify(wire.NotifyUnmute, `"all":true`).id("idle"), f.notify(wire.NotifyUnmute, `"all":true`).id("lift")
	idle.ok()
	mute.id("first").ok()
	lift.ok()
	mute.id("first").ok()
	rig.SameJSON(t, "mutes after a late mute", len(f.mutes()), 0)
	mute.id("second").ok()
	idle.ok()
	lift.ok()
	rig.SameJSON(t, "mutes after late unmutes", len(f.mutes()), 1)
}

func TestBadNotifyRequestsAreRefused(t *testing.T) {
	t.Parallel()
	f := start(t)
	for _, fields := range []string{
		"", `"duration_ms":2592000001`, `"duration_ms":1000,"kind":"silent"`, `"duration_ms":1000,"agent":"a.*"`,
	} {
		f.notify(wire.NotifyMute, fields).refused(wire.CodeInvalid)
	}
	f.notify(wire.NotifyUnmute, `"all":true,"agent":"ci"`).refused(wire.CodeInvalid)
	f.notify(wire.NotifyUnmute, "").refused(wire.CodeNotFound)
	f.notify(wire.NotifyTest, `"webhook":"none"`).refused(wire.CodeNotFound)
	f.notify(wire.NotifyForget, `"webhook":"none"`).refused(wire.CodeNotFound)
}

func TestEveryKindOfAlarmCanBeMuted(t *testing.T) {
	t.Parallel()
	var declared []wire.AlarmKind
	for _, file := range rig.Must(filepath.Glob("../../pkg/wire/*.go"))(t) {
		for _, match := range regexp.MustCompile(`AlarmKind = "([^"]+)"`).
			FindAllSubmatch(rig.Must(os.ReadFile(file))(t), -1) {
			declared = append(declared, wire.AlarmKind(match[1]))
		}
	}
	sameSet(t, "kinds of alarm", wire.AlarmKinds(), declared)
}

func TestOrderAboutAMuteThatHasChangedDoesNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	mute, unmute := f.notify(wire.NotifyMute, `"duration_ms":3600000`), f.notify(wire.NotifyUnmute, `"by":"me"`)
	seen := func(m wire.Mute) string { return fmt.Sprintf(`"if_match":%q`, m.ETag) }
	first := rig.Decode[wire.MuteReply](t, mute.ok()).Mute
	second := rig.Decode[wire.MuteReply](t, mute.with(seen(first)).ok()).Mute

	unmute.with(seen(first)).refused(wire.CodeConflict)
	mute.with(seen(first)).refused(wire.CodeConflict)
	unmute.with(seen(second)).with(`"all":true`).refused(wire.CodeInvalid)
	rig.SameJSON(t, "mutes", f.mutes(), []wire.Mute{second})

	lift := unmute.with(seen(second)).id("lift")
	lift.ok()
	lift.ok()
	mute.with(seen(second)).refused(wire.CodeConflict)
	rig.SameJSON(t, "mutes that are left", len(f.mutes()), 0)
}
