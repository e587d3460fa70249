package ledger

import (
	"bytes"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
)

func TestCheckpointThatLacksHowAnAgentEndedHasItFromItsRecentEndings(t *testing.T) {
	at := time.Date(2030, 1, 2, 3, 4, 5, 0, time.UTC)
	ended := &wire.Session{ID: "s", Agent: "alice", Reason: wire.ReasonKilled, EndedAt: at}
	change := Change{Type: wire.FactSessionEnded, Key: "session/s", State: Of(ended), Removed: true, Agent: "alice"}
	e, err := change.Number(1, at)
	if err != nil {
		t.Fatal(err)
	}
	state := NewState("life")
	state.Endings.Add(e)
	state.LastEnding["alice"] = Mark{Seq: 7, At: at}
	var image bytes.Buffer
	if err := state.Image().Write(&image); err != nil {
		t.Fatal(err)
	}
	read, err := ReadImage(&image, nil)
	if err != nil {
		t.Fatal(err)
	}
	if mark := read.LastEnding["alice"]; mark.Seq != 7 || mark.Reason != wire.ReasonKilled {
		t.Errorf("the mark is %+v", mark)
	}
}
