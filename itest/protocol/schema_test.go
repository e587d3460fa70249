package protocol

import (
	"bytes"
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// tours use the endpoints that tour does not.
var tours []func(*fleet)

// tour uses each core endpoint once, and leaves a session, an edge and a lease live.
func tour(f *fleet) {
	f.T.Helper()
	cursor := f.cursor()
	f.set(wire.SettingsChange{MissedBeats: new(4)}).ok()
	alice := f.open("alice", seat("main"), `"title":"tour","labels":{"host":"here"}`)
	bob := f.open("bob", childOf(alice))
	alice.beat().with(`"status":"working","note":"touring","fences":[1]`).ok()
	alice.prompt(bob).ok()
	alice.release(alice.hold("a")).ok()
	alice.cancel("a").ok()
	f.revokeLease(alice.hold("a")).ok()
	lease := alice.hold("a")
	alice.put(lease, "a", `{"step":1}`).ok()
	alice.claim("b", "c", "d").ok()
	alice.drop("b").ok()
	f.revokeClaim("c").ok()
	bob.acquire("a").refused(wire.CodeHeld)
	f.open("carol").close().with(`"exit_code":1,"note":"oops"`).ok()
	f.kill(f.open("carol")).ok()
	f.freeze("carol").with(`"by":"me","note":"why"`).ok()
	f.status().ok()
	f.unfreeze("carol").ok()
	f.sweep(f.sweeperFence(0)).ok()
	f.snapshot().ok()
	f.changes(cursor).ok()
	f.history("carol").ok()
	alice.now()
	f.holder("a").ok()
	f.fence("a", lease).ok()
	f.record("a").ok()
	f.alarms().ok()
	f.awaitBucket(alice, bob)
}

func TestRealTrafficFitsEverySchemaAndDoctoredTrafficDoesNot(t *testing.T) {
	t.Parallel()
	f := start(t)
	tour(f)
	for _, more := range tours {
		more(f)
	}
	f.tap.inspectTheRest()
	seen := maps.Clone(f.tap.seen)
	want := slices.DeleteFunc(slices.Collect(maps.Keys(rig.Must(schemas())(t))), func(file schemaFile) bool {
		return slices.Contains([]schemaFile{
			"values.json", "shapes.json", "work.json", "inbox.json", "notify.json", "quotas.json",
			"fleet-file.json", // It describes a file, not a message.
		}, file)
	})
	for _, file := range want {
		if seen[file] == nil {
			t.Errorf("no message met schemas/%s; call its endpoint in one of tours, as retire_test.go does", file)
		}
	}

	for file, message := range seen {
		extended := bytes.Replace(append([]byte(`{"novelty":1,`), message[1:]...), []byte(`,}`), []byte(`}`), 1)
		if err := validate(file, extended); (err != nil) != bytes.HasPrefix([]byte(file), []byte("request/")) {
			t.Errorf("%s, given an unknown field: %v", file, err)
		}
		if validate(file, nil) == nil || validate(file, []byte("null")) == nil {
			t.Errorf("%s accepts an empty message", file)
		}
	}

	for _, c := range []struct {
		file     schemaFile
		old, new string
	}{
		{requestSchema(wire.LeaseAcquire), `"resources":\["`, `"resources":["a/../`},
		{requestSchema(wire.Beat), `working`, `busy`},
		{replySchema(wire.SessionOpen), `"agent_id":"[^"]*",`, ``},
		{replySchema(wire.SessionOpen), `Z"`, `+01:00"`},
		{replySchema(wire.SessionClose), `signed_out`, `bored`},
		{replySchema(wire.LeaseAcquire), `"fence":\d+`, `"fence":9007199254740992`},
		{replySchema(wire.LeaseAcquire), `"resources":\["`, `"resources":["/`},
		{replySchema(wire.AgentUnfreeze), `\[\]`, `null`},
		{replySchema(wire.QuerySnapshot), `"kind":"prompt"`, `"kind":7`},
		{replySchema(wire.QueryChanges), `"removed":true`, `"removed":false`},
		{replySchema(wire.QueryChanges), `"granted_at"`, `"given_at"`},
		{refusalSchema, `"holder"`, `"owner"`},
		{refusalSchema, `"held"`, `"claimed"`},
		{factSchema, `"n":\d+`, `"n":0`},
		{bucketSchema, `"agent":"`, `"agent":"X`},
	} {
		doctored := regexp.MustCompile(c.old).ReplaceAll(seen[c.file], []byte(c.new))
		if validate(c.file, doctored) == nil {
			t.Errorf("%s accepts %s in place of %s: %.300s", c.file, c.new, c.old, doctored)
		}
	}
}

func TestTapComplainsOfABadMessageOnTheWire(t *testing.T) {
	t.Parallel()
	f := start(t)
	complaints := 0
	f.tap.complain = func(error) { complaints++ }
	f.tap.inspectTheRest()
	rig.SameJSON(t, "complaints of a sound fleet", complaints, 0)

	rig.Check(t, f.Conn.Publish("muster.default.event.alice.session.opened", []byte(`{"n":1}`)))
	f.tap.inspectTheRest()
	rig.SameJSON(t, "complaints after a bad event", complaints, 1)

	f.tap.accepted(wire.Beat, []byte(`{"sesion":"typo"}`), []byte(`{"live":"yes"}`))
	rig.SameJSON(t, "complaints after a bad request and reply", complaints, 3)
}

func TestFactOfAnUnknownTypeAndKindIsValid(t *testing.T) {
	t.Parallel()
	rig.Check(t, validate(factSchema,
		[]byte(`{"n":1,"type":"tide.turned","at":"2030-01-02T03:04:05Z","key":"tide/1","state":7}`)))
}
