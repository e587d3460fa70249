package ledger

import (
	"bytes"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
)

func TestReceiptLastsTwoMinutesOfWritingWhateverTheWallClockDoes(t *testing.T) {
	// Each frame is a second after the last, and the wall clock moves by tick.
	for name, clock := range map[string]struct{ tick, elapsed time.Duration }{
		"it is right":            {time.Second, time.Second},
		"it leaps ahead":         {time.Hour, time.Second},
		"it stands still":        {time.Microsecond, time.Second},
		"it is all that is told": {time.Second, 0},
	} {
		for _, first := range []int{0, 19, 20, 28, 29} { // These fall on both sides of the start of a generation.
			s := NewState("life")
			for second := 0; second <= first+150; second++ {
				frame := frameAfter(t, s, epoch.Add(time.Duration(second)*clock.tick))
				if second == first {
					frame = frameAfter(t, s, frame.At, sessionChange(wire.FactSessionEnded, Receipt{ID: 1}))
				}
				frame.Elapsed = clock.elapsed
				s = storedAndReadBack(t, s, frame)
				_, kept := s.receipts.find(1)
				if age := second - first; age >= 0 && age <= 120 && !kept || age == 150 && kept {
					t.Fatalf("when %s, the receipt of second %d is kept at %d: %v", name, first, second, kept)
				}
			}
		}
	}
}

func TestOutageForgetsNoReceiptAndACheckpointNoAgentsCount(t *testing.T) {
	change := sessionChange(wire.FactSessionOpened, Receipt{ID: 1})
	change.Agent = "alice"
	s := NewState("life")
	s = storedAndReadBack(t, s, frameAfter(t, s, epoch, change))
	for range generations {
		s = storedAndReadBack(t, s, frameAfter(t, s, s.At.Add(time.Hour)))
	}
	if _, kept := s.receipts.find(1); !kept || s.receipts.countOf("alice") != 1 {
		t.Errorf("the receipt is kept: %v, and alice has %d", kept, s.receipts.countOf("alice"))
	}
}

// storedAndReadBack applies a frame as a follower gets it, and passes one state in 25 through a checkpoint.
func storedAndReadBack(t *testing.T, s *State, frame *Frame) *State {
	t.Helper()
	frame, err := ParseFrame(must(frame.Message()))
	if err == nil {
		err = s.Apply(frame)
	}
	if err == nil && s.Seq%25 == 2 {
		var image bytes.Buffer
		if err = s.Image().Write(&image); err == nil {
			s, err = ReadImage(&image, nil)
		}
	}
	if err != nil {
		t.Fatal(err)
	}
	return s
}
