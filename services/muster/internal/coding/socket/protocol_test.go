package socket

import (
	"bufio"
	"errors"
	"strings"
	"testing"
)

func TestALongLineIsReadWholeAndAnEndlessOneIsRefused(t *testing.T) {
	note := strings.Repeat("x", 1<<20)
	in := bufio.NewReader(strings.NewReader(`{"note":"` + note + "\"}\n" + strings.Repeat(" ", 2*maxLineBytes)))
	var r Request
	if err := readLine(in, &r); err != nil || r.Note != note {
		t.Fatalf("it read %d bytes of the note, with %v", len(r.Note), err)
	}
	if err := readLine(in, &r); !errors.Is(err, errLongLine) {
		t.Errorf("a line without end gave %v", err)
	}
}
