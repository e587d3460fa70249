package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
)

var epoch = time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func frameAfter(t testing.TB, s *State, at time.Time, changes ...Change) *Frame {
	t.Helper()
	frame := &Frame{Seq: s.Seq + 1, Life: s.Life, Term: "term", First: s.N + 1, At: at}
	for i, change := range changes {
		e, err := change.Number(frame.First+wire.Fence(i), at)
		if err != nil {
			t.Fatal(err)
		}
		frame.Entries = append(frame.Entries, e)
	}
	return frame
}

func sessionChange(fact wire.FactType, receipt Receipt) Change {
	return Change{
		Type: fact, Key: "session/s", State: Of(&wire.Session{ID: "s"}), Session: "s",
		Removed: fact == wire.FactSessionEnded, Receipt: receipt,
	}
}

func TestAFactKeepsNoPartOfItsFrame(t *testing.T) {
	msg := must(frameAfter(t, NewState("life"), epoch, sessionChange(wire.FactSessionOpened, Receipt{})).Message())
	fact := must(ParseFrame(msg)).Entries[0]
	want := string(must(fact.Line()))

	clear(msg.Data)

	if got := string(must(fact.Line())); got != want {
		t.Errorf("its line became %q", got)
	}
}

func FuzzParseFrame(f *testing.F) {
	seed := frameAfter(f, NewState("life"), epoch, sessionChange(wire.FactSessionOpened, Receipt{ID: 1}),
		sessionChange(wire.FactSessionEnded, Receipt{}))
	f.Add(must(seed.Message()).Data, "1", "1")
	f.Add([]byte(`{"n":1,"type":"x","key":"later/k","state":[1],"private":"p","added":true}`), "1", "1")
	f.Add([]byte(`{"n":1,"type":"alarm.raised","state":null,"key":"session/"}`), "1", "2")
	f.Fuzz(func(t *testing.T, data []byte, first, format string) {
		msg := must(seed.Message())
		msg.Data, msg.Header[headerFirst], msg.Header[headerFormat] = data, []string{first}, []string{format}
		frame, err := ParseFrame(msg)
		if _, damage := errors.AsType[*Damage](err); err != nil && !damage {
			t.Fatalf("%v is not a Damage", err)
		}
		state := NewState("life")
		if err != nil || state.Apply(frame) != nil {
			return
		}
		var image bytes.Buffer
		if err := state.Image().Write(&image); err != nil {
			t.Fatal(err)
		}
		if again, err := ReadImage(&image, nil); err != nil || again.N != state.N || again.Weight() != state.Weight() {
			t.Fatalf("what was accepted did not survive a checkpoint: %v", err)
		}
	})
}

func TestClaimThatWasStoredWithoutAnETagIsReadWithOne(t *testing.T) {
	claim := &wire.Claim{Resource: "docs", Agent: "alice", At: epoch}
	change := Change{Type: wire.FactClaimTaken, Key: "claim/docs", State: Of(claim)}
	e, err := Decode(must(frameAfter(t, NewState("life"), epoch, change).Entries[0].Line()))
	if err != nil || As[wire.Claim](e).ETag != etag.Claim(claim) {
		t.Fatalf("got %+v: %v", As[wire.Claim](e), err)
	}
}

func TestAFactsPrivatePartIsStoredButNeverPublic(t *testing.T) {
	change := Change{
		Type: "message.sent", Key: "message/1", State: Of(new(json.RawMessage(`{"to":"bob"}`))),
		Private: json.RawMessage(`"secret"`),
	}
	e := frameAfter(t, NewState("life"), epoch, change).Entries[0]
	stored, public := must(e.Line()), must(e.Public())
	if !bytes.Contains(stored, []byte("secret")) || bytes.Contains(public, []byte("secret")) ||
		!bytes.Contains(public, []byte(`{"to":"bob"}`)) {
		t.Fatalf("stored %s, public %s", stored, public)
	}
}
