package uploads

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// shelf takes each part as an import has it.
type shelf struct{ Pending[wire.ItemSpec] }

func newShelf() *shelf { return &shelf{Pending[wire.ItemSpec]{Most: wire.MaxImportItems}} }

func placeOf(part *wire.Import) wire.Upload {
	return wire.Upload{Batch: part.Batch, Part: part.Part, More: part.More}
}

func (s *shelf) put(agent wire.Agent, part *wire.Import, now time.Time) ([]wire.ItemSpec, error) {
	return s.Put(agent, placeOf(part), part.Items, now)
}

func TestOneAgentsUnfinishedImportsLeaveRoomForAnothers(t *testing.T) {
	shelf := newShelf()
	var now time.Time
	put := func(agent wire.Agent, batch int) error {
		_, err := shelf.put(agent, &wire.Import{Batch: fmt.Sprint(batch), More: true}, now)
		return err
	}
	held := 0
	for held < 10_000 && put("mallory", held) == nil {
		held++
	}
	if err := put("mallory", held); !errors.Is(err, wire.CodeOverloaded) || put("bob", 0) != nil {
		t.Fatalf("after %d of one agent's, its next gave %v, and another's %v", held, err, put("bob", 0))
	}
	shelf.Clear(now.Add(keep), nil)
	if shelf.bytes != 0 || len(shelf.byAgent) != 0 {
		t.Errorf("%d bytes of %d agents are left", shelf.bytes, len(shelf.byAgent))
	}
}

// nominal is a part that counts for 33 KiB.
func nominal(batch, number int, more bool) *wire.Import {
	items := []wire.ItemSpec{{Title: strings.Repeat("x", 1<<10)}}
	return &wire.Import{Batch: fmt.Sprint(batch), Part: number, More: more, Items: items}
}

// largest is how many of those count for as much as the largest import.
const largest = 1100

func TestFinishedImportsMakeWayForNewOnes(t *testing.T) {
	shelf := newShelf()
	for batch := range 10 {
		for number := range largest {
			if _, err := shelf.put("", nominal(batch, number, number < largest-1), time.Time{}); err != nil {
				t.Fatalf("part %d of import %d: %v", number, batch, err)
			}
		}
	}
}

func TestImportsThatFillTheRoomTogetherAllFinish(t *testing.T) {
	shelf := newShelf()
	var sent [5]int
	for moved := true; moved; {
		moved = false
		for batch, number := range sent {
			if number == largest {
				continue
			}
			if _, err := shelf.put("", nominal(batch, number, number < largest-1), time.Time{}); err == nil {
				sent[batch]++
				moved = true
			}
		}
	}
	if sent != [5]int{largest, largest, largest, largest, largest} {
		t.Errorf("they stopped after %v of %d parts", sent, largest)
	}
}

func TestStoredImportKeepsItsAnswerButNotItsItems(t *testing.T) {
	shelf := newShelf()
	var now time.Time
	last := nominal(0, 1, false)
	put := func(part *wire.Import) error {
		_, err := shelf.put("", part, now)
		return err
	}
	if err := errors.Join(put(nominal(0, 0, true)), put(last)); err != nil {
		t.Fatal(err)
	}
	shelf.Remember("", placeOf(last), Answer{Seed: 7, Last: "last"})
	shelf.Clear(now, func(wire.ItemID) bool { return false })
	if shelf.bytes < 2*overhead {
		t.Error("the items were let go while their commit could still be refused")
	}
	shelf.Clear(now, func(wire.ItemID) bool { return true })
	if shelf.bytes >= 2*overhead || shelf.Recall("", placeOf(last), 7) == nil ||
		shelf.Recall("", placeOf(last), 8) != nil {
		t.Errorf("%d bytes are held, with the answer %v", shelf.bytes, shelf.Recall("", placeOf(last), 7))
	}
	if err := put(&wire.Import{Batch: "0", More: true}); !errors.Is(err, wire.CodeConflict) {
		t.Errorf("other items in its batch gave %v", err)
	}
	if err := put(last); !errors.Is(err, wire.CodeNotFound) {
		t.Errorf("its last part alone, as a new request, gave %v", err)
	}
	if err := errors.Join(put(nominal(0, 0, true)), put(last)); err != nil {
		t.Errorf("sending it all again gave %v", err)
	}
}
