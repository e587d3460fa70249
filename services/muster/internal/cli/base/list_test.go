package base

import (
	"context"
	"errors"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/render"
)

// printed prints pages of sessions, each named by its reason, and returns the output as it was at each read and at
// the end. A nil page fails.
func printed(asJSON bool, pages ...[]wire.Reason) (outputs []string, err error) {
	var out strings.Builder
	err = List[wire.Session, wire.History]{
		Read: func(_ context.Context, page wire.Page) (rows []wire.Session, next wire.Page, _ error) {
			outputs = append(outputs, out.String())
			at, _ := strconv.Atoi(string(page))
			if pages[at] == nil {
				return nil, "", errors.New("cut off")
			}
			if at+1 < len(pages) {
				next = wire.Page(strconv.Itoa(at + 1))
			}
			return sessions(pages[at]...), next, nil
		},
		Reply: func(rows []wire.Session) wire.History { return wire.History{Sessions: rows, Stale: true} },
		Show:  func(screen *render.Screen, history wire.History) { screen.History(history, "ann") },
	}.Print(context.Background(), &Invocation{JSON: asJSON, Out: &out})
	return append(outputs, out.String()), err
}

func sessions(reasons ...wire.Reason) (rows []wire.Session) {
	at := time.Date(2030, 1, 1, 0, 0, 0, 0, time.UTC)
	for _, reason := range reasons {
		rows = append(rows, wire.Session{ID: "id", Reason: reason, StartedAt: at, EndedAt: at})
	}
	return rows
}

func whole(t *testing.T, asJSON bool, reasons ...wire.Reason) string {
	t.Helper()
	var out strings.Builder
	err := PrintReply(&Invocation{JSON: asJSON, Out: &out}, wire.History{Sessions: sessions(reasons...), Stale: true},
		func(screen *render.Screen, history wire.History) { screen.History(history, "ann") })
	if err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func TestListPrintsEachPageBeforeItReadsTheNextAndTheyMakeOneWhole(t *testing.T) {
	none := []wire.Reason{}
	for _, asJSON := range []bool{false, true} {
		outputs, err := printed(asJSON, none, []wire.Reason{"the longest", "b"}, none, []wire.Reason{"c\u009b"}, none)
		if want := whole(t, asJSON, "the longest", "b", "c\u009b"); err != nil || outputs[5] != want {
			t.Errorf("got %v and:\n%s\nwant:\n%s", err, outputs[5], want)
		}
		if !strings.Contains(outputs[2], "the longest") {
			t.Errorf("at the third read, only %q was printed", outputs[2])
		}
		if outputs, _ := printed(asJSON, none, none); outputs[2] != whole(t, asJSON) {
			t.Errorf("an empty list is %q", outputs[2])
		}
	}
}

func TestListThatIsCutOffIsNoValidJSON(t *testing.T) {
	outputs, err := printed(true, []wire.Reason{"a"}, nil)
	got := outputs[2]
	if err == nil || !strings.HasSuffix(got, "\n") || wire.Unmarshal([]byte(got), &struct{}{}) == nil {
		t.Errorf("got %v and %q", err, got)
	}
	if outputs, _ := printed(true, nil); outputs[1] != "" {
		t.Errorf("a refusal of the first page would follow %q", outputs[1])
	}
}
