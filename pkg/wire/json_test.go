package wire_test

import (
	"bytes"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/pkg/wire"
)

// expand puts a session id in place of each $S.
func expand(body string) []byte { return []byte(strings.ReplaceAll(body, "$S", `"`+someSession+`"`)) }

func parse[R any, P interface {
	*R
	wire.Request
}](body string) error {
	return wire.ParseRequest(expand(body), P(new(R)))
}

func TestEmptyBodyIsAnEmptyObject(t *testing.T) {
	t.Parallel()
	for _, body := range []string{"", " \n", "{}"} {
		if err := parse[wire.OpenRequest](body); err != nil {
			t.Errorf("%q: %v", body, err)
		}
		wantRefusal(t, parse[wire.BeatRequest](body), wire.CodeInvalid, "session is required")
	}
}

func TestMalformedRequestIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	for _, c := range []struct {
		err   error
		cause string
	}{
		{parse[wire.OpenRequest](`{"title":`), "not valid JSON"},
		{parse[wire.OpenRequest](`{} {}`), "not valid JSON"},
		{parse[wire.OpenRequest]("{\"title\":\"\xff\"}"), "UTF-8"},
		{parse[wire.OpenRequest](`null`), "must be a JSON object"},
		{parse[wire.OpenRequest](`[]`), "must be a JSON object"},
		{parse[wire.OpenRequest](`{"interval":1}`), `unknown field "interval"`},
		{parse[wire.OpenRequest](`{"Title":"x"}`), `unknown field "Title"`},
		{parse[wire.OpenRequest](`{"seat":"a","seat":"b"}`), `"seat" appears twice`},
		{parse[wire.OpenRequest](`{"title":1}`), `"title" must be a string`},
		{parse[wire.OpenRequest](`{"interval_ms":"200"}`), `"interval_ms" must be a whole number`},
		{parse[wire.OpenRequest](`{"interval_ms":200.5}`), `"interval_ms" must be a whole number`},
		{parse[wire.OpenRequest](`{"labels":[]}`), `"labels" must be an object`},
		{parse[wire.OpenRequest](`{"labels":{"pid":7}}`), `"labels.pid" must be a string`},
		{parse[wire.OpenRequest](`{"parent":"mum"}`), "parent must be a whole session id"},
		{parse[wire.BeatRequest](`{"session":$S,"status":"busy"}`), "starting, idle, working, blocked or done"},
		{parse[wire.BeatRequest](`{"session":$S,"fences":[0]}`), "fences"},
		{parse[wire.BeatRequest](`{"session":$S,"fences":[-1]}`), "not negative"},
		{parse[wire.PromptRequest](`{"session":$S}`), "to is required"},
		{parse[wire.AcquireRequest](`{"session":$S,"resources":"src"}`), `"resources" must be a list`},
		{parse[wire.AcquireRequest](`{"session":$S,"resources":[]}`), "at least one"},
		{parse[wire.ResourcesRequest](`{"session":$S,"resources":["a"],"wait_ms":1}`), `unknown field "wait_ms"`},
		{parse[wire.PutRequest](`{"session":$S,"fence":1,"resource":"r"}`), "value is required"},
		{parse[wire.KillRequest](`{"session":$S,"tree":"yes"}`), `"tree" must be true or false`},
		{parse[wire.ChangesRequest](`{}`), "cursor"},
		{parse[wire.ChangesRequest](`{"cursor":"c","last":1}`), "either"},
		{parse[wire.SessionRequest](`{"seat":"s"}`), "agent and seat"},
		{parse[wire.SessionRequest](`{"session":$S,"suffix":"a"}`), "one of"},
		{parse[wire.SessionRequest](`{"suffix":"axa"}`), "not a session id"},
		{parse[wire.SweepRequest](`{"fence":1,"endings":[{"session":$S,"reason":"killed"}]}`), "abandoned or expired"},
		{
			parse[wire.SweepRequest](`{"endings":[{"last_beat_at":"noon"}]}`),
			`"endings.0.last_beat_at" must be an RFC 3339 time`,
		},
	} {
		wantRefusal(t, c.err, wire.CodeInvalid, c.cause)
	}
}

func TestRecordValueMayBeNull(t *testing.T) {
	t.Parallel()
	var put wire.PutRequest
	err := wire.ParseRequest(expand(`{"session":$S,"fence":1,"resource":"r","value":null}`), &put)
	if err != nil || string(put.Value) != "null" {
		t.Errorf("got %q, %v", put.Value, err)
	}
}

func TestEqualSetsOfResourcesBecomeEqualLists(t *testing.T) {
	t.Parallel()
	rapid.Check(t, func(t *rapid.T) {
		given := rapid.Permutation([]wire.Resource{"b", "/b", "a/c", "./a//c/", "a"}).Draw(t, "resources")
		request := wire.ResourcesRequest{Session: someSession, Resources: given}
		if err := request.Check(); err != nil || !slices.Equal(request.Resources, []wire.Resource{"a", "a/c", "b"}) {
			t.Fatalf("got %q, %v", request.Resources, err)
		}
	})
}

func TestAnyTextSurvivesTheWire(t *testing.T) {
	t.Parallel()
	anyText := rapid.StringN(0, -1, 200)
	rapid.Check(t, func(t *rapid.T) {
		sent := wire.OpenRequest{
			Title: anyText.Draw(t, "title"), Labels: rapid.MapOfN(anyText, anyText, 1, 8).Draw(t, "labels"),
		}
		body, err := wire.Marshal(sent)
		if err != nil || bytes.ContainsRune(body, '\n') {
			t.Fatalf("got %q, %v; want one line", body, err)
		}
		var received wire.OpenRequest
		if err := wire.ParseRequest(body, &received); err != nil || !reflect.DeepEqual(received, sent) {
			t.Fatalf("%s was read as %+v, %v", body, received, err)
		}
	})
}

func TestEmptyListsAreNeverNull(t *testing.T) {
	t.Parallel()
	const want = `{"cursor":"c","stale":false,"sessions":[],"edges":[],"leases":[],"claims":[],` +
		`"work":{"ready":0,"running":0,"waiting":0,"done":0,"failed":0,"cancelled":0,"gates":0,"unknown_effects":0}}`
	if got, err := wire.Marshal(wire.Snapshot{Cursor: "c"}); string(got) != want || err != nil {
		t.Errorf("got %s, %v; want %s", got, err, want)
	}
}

func TestReplyMayHaveFieldsFromALaterVersion(t *testing.T) {
	t.Parallel()
	var reply wire.BeatReply
	if err := wire.Unmarshal([]byte(`{"mood":{"of":"calm"},"live":true}`), &reply); err != nil || !reply.Live {
		t.Errorf("got %+v, %v", reply, err)
	}
}
