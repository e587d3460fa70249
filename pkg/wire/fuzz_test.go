package wire_test

import (
	"bytes"
	"reflect"
	"testing"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
)

// FuzzParseRequest gives each body to every type of request. It must be refused in
// printable words, or be accepted in a form that is one line and parses to itself.
func FuzzParseRequest(f *testing.F) {
	for _, seed := range []string{
		``, `{}`, `null`, `{"a`, "{\"\x1b[2J\":1}", "{\x1b}", `{"\u001b[2J\r\n":1}`, "{\"title\":\"\\\x7f\"}",
		"{\"title\":\"\\u\u009b00\"}",
		`{"request_id":"r","interval_ms":200,"seat":"s","parent":$S,"title":"t","labels":{"k":"v"}}`,
		`{"session":$S,"status":"idle","note":"","fences":[1,2]}`,
		`{"session":$S,"exit_code":-1}`,
		`{"session":$S,"to":$S}`,
		`{"session":$S,"resources":["/b","./a//","b"],"wait_ms":5}`,
		"{\"session\":$S,\"fence\":3,\"resource\":\"r\",\"value\":{\n\"a\":[1e400,\"\\u0041\"]},\"if_version\":0}",
		`{"agent":"alice","tree":true,"by":"me","note":"why"}`,
		`{"suffix":"ABC"}`, `{"last":5}`, `{"missed_beats":2}`,
		`{"fence":1,"endings":[{"session":$S,"reason":"expired","last_beat_at":"2030-01-02T03:04:05Z"}]}`,
	} {
		f.Add(expand(seed))
	}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, endpoint := range endpoints.Public() {
			first, err := reencode(t, endpoint.Request, body)
			if err != nil {
				wantPrintableRefusal(t, err)
				continue
			}
			second, err := reencode(t, endpoint.Request, first)
			if err != nil || !bytes.Equal(first, second) || bytes.ContainsRune(first, '\n') {
				t.Fatalf("to %s, %q became %q and then %q, %v", endpoint.Name, body, first, second, err)
			}
		}
	})
}

// reencode parses body as a request of a type, and encodes the result.
func reencode(t *testing.T, of reflect.Type, body []byte) ([]byte, error) {
	t.Helper()
	request := reflect.New(of).Interface().(wire.Request)
	if err := wire.ParseRequest(body, request); err != nil {
		return nil, err
	}
	encoded, err := wire.Marshal(request)
	if err != nil {
		t.Fatalf("%q was accepted as a %T that cannot be encoded: %v", body, request, err)
	}
	return encoded, nil
}
