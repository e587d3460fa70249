package ledger

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
)

func spillingState(dir string) *State {
	s := NewState("life")
	s.spill = NewSpill(dir, slog.New(slog.DiscardHandler))
	return s
}

func (s *State) mustApply(t *testing.T, changes ...Change) *Frame {
	t.Helper()
	frame := frameAfter(t, s, epoch, changes...)
	if err := s.Apply(frame); err != nil {
		t.Fatal(err)
	}
	return frame
}

// passRecent applies enough facts, none of them live, that no earlier one is recent.
func (s *State) passRecent(t *testing.T) {
	t.Helper()
	filler := bodyChange("filler", strings.Repeat("x", recentBytes))
	filler.Removed = true
	s.mustApply(t, filler)
}

func bodyChange(item wire.ItemID, body string) Change {
	return Change{
		Type: wire.FactWorkDescribed, Key: wire.KindBody.Key(string(item)),
		State: Of(&wire.ItemBody{Item: item, Body: body}),
	}
}

func inMemory(e *Entry) int {
	if kept := e.kept.Load(); kept != nil {
		return len(kept.data)
	}
	return 0
}

func textOf(e *Entry) (string, error) {
	gist := e.Gist()
	return gist.Text().Read()
}

func TestLineThatWasPutAwayIsReadAsItWasStored(t *testing.T) {
	long, start := strings.Repeat("a \"long\" text\n", 200), `{"n":1,"at":"2030-01-01T00:00:00Z","type":"t",`
	numbered := func(c Change) string { return string(must(must(c.Number(1, epoch)).Line())) }
	session := sessionChange(wire.FactSessionOpened, Receipt{ID: 1, Sum: 2})
	session.Role, session.Prev, session.Agent = wire.ServicePresence, 3, "ann"
	ordered := session
	ordered.By = "an operator"
	mail := Change{Type: "t", Key: "text/m", State: Of(&wire.MessageText{}), Private: must(json.Marshal(long))}
	for name, c := range map[string]struct {
		line, text string
		freed      bool
	}{
		"a session":         {line: numbered(session), freed: true},
		"an order":          {line: numbered(ordered)},
		"a short body":      {line: numbered(bodyChange("i", "short")), text: "short"},
		"a long body":       {line: numbered(bodyChange("i", long)), text: long, freed: true},
		"mail":              {line: numbered(mail), text: long, freed: true},
		"a later field":     {line: start + `"key":"session/s","state":{"id":"s"},"later":1}`},
		"one in the state":  {line: start + `"key":"session/s","state":{"id":"s","later":1}}`},
		"a later kind":      {line: start + `"key":"later/s","state":{"b":1, "a":2}}`},
		"settings, in part": {line: start + `"key":"settings/fleet","state":{}}`},
	} {
		s := spillingState(t.TempDir())
		e := must(Decode([]byte(c.line)))
		frame := &Frame{Seq: 1, Life: "life", Term: "t", First: 1, At: epoch, Entries: []*Entry{e}}
		if err := s.Apply(frame); err != nil {
			t.Fatal(err)
		}
		s.passRecent(t)
		var image bytes.Buffer
		if err := s.Image().Write(&image); err != nil {
			t.Fatal(err)
		}
		for _, e := range []*Entry{e, must(ReadImage(&image, s.spill)).Get(e.Key)} {
			got := string(must(e.Line()))
			if got != c.line || must(textOf(e)) != c.text || c.freed != (inMemory(e) == 0) {
				t.Errorf("%s has %d bytes in memory, and is\n%s\nnot\n%s", name, inMemory(e), got, c.line)
			}
			if body := As[wire.ItemBody](e); body != nil && body.Body != "" {
				t.Errorf("%s is in its state too", name)
			}
		}
	}
}

func TestSpillFileHasNoNameAndUsesItsRoomAgain(t *testing.T) {
	dir := t.TempDir()
	s, spilled := spillingState(dir), 0
	s.mustApply(t, bodyChange("kept", strings.Repeat("k", 5000)))
	for round := range 5 {
		body := strings.Repeat(fmt.Sprint(round), 5000)
		s.mustApply(t, bodyChange("replaced", body))
		s.passRecent(t)
		if got := must(textOf(s.Get("body/replaced"))); got != body {
			t.Fatalf("round %d reads %.10s", round, got)
		}
		for used := 3; used > 2; time.Sleep(time.Millisecond) {
			runtime.GC()
			s.spill.mu.Lock()
			used, spilled = s.spill.used, int(s.spill.end)
			s.spill.mu.Unlock()
		}
	}
	if spilled > 3*roomFor(5200) || must(textOf(s.Get("body/kept"))) != strings.Repeat("k", 5000) {
		t.Errorf("two bodies take %d bytes, or the one that was kept has changed", spilled)
	}
	if names := must(os.ReadDir(dir)); len(names) > 0 && runtime.GOOS != "windows" {
		t.Errorf("the directory has %v", names)
	}
}

func TestTextStaysInMemoryWithoutASpillFileAndADamagedOneIsNeverBelieved(t *testing.T) {
	body := strings.Repeat("b", 5000)
	s := spillingState(filepath.Join(t.TempDir(), "missing"))
	e := s.mustApply(t, bodyChange("i", body)).Entries[0]
	s.passRecent(t)
	if must(textOf(e)) != body {
		t.Error("the body was lost")
	}

	s = spillingState(t.TempDir())
	e = s.mustApply(t, bodyChange("i", body)).Entries[0]
	s.passRecent(t)
	must(s.spill.file.WriteAt([]byte("c"), 1000))
	if _, err := textOf(e); err == nil || s.Image().Write(new(bytes.Buffer)) == nil {
		t.Error("a damaged body was read, or written to a checkpoint")
	}
	mirror := NewMirror(Store{Spill: s.spill}, s, s.spill.log)
	if err := mirror.patrol(t.Context()); !errors.Is(err, ErrSpillUnreadable) {
		t.Errorf("the mirror goes on with %v", err)
	}
}
