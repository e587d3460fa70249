package render

import (
	"bytes"
	"fmt"
	"io"
	"slices"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/text"
)

// JSON writes a reply as one line. Beyond what JSON requires, it escapes all
// else that a terminal would act on, such as DEL and the C1 controls.
func JSON[Reply any](w io.Writer, reply Reply) error {
	line, err := jsonLine(reply)
	if err != nil {
		return err
	}
	_, err = w.Write(append(line, '\n'))
	return err
}

// JSONList writes what [JSON] would, a page of rows at a time.
type JSONList[Row, Reply any] struct {
	Out io.Writer
	// Reply returns the reply that has these rows, as its first field.
	Reply func([]Row) Reply

	begun bool
}

// Write adds rows, and after the last ends the line.
func (l *JSONList[Row, Reply]) Write(rows []Row, last bool) error {
	empty, err := jsonLine(l.Reply(nil))
	if err != nil {
		return err
	}
	list, err := jsonLine(rows)
	if err != nil {
		return err
	}
	before, after, _ := bytes.Cut(empty, []byte("[]"))
	var out []byte
	switch {
	case !l.begun && (len(rows) > 0 || last):
		out = slices.Concat(before, []byte("["))
		l.begun = true
	case len(rows) > 0:
		out = []byte(",")
	}
	out = append(out, list[1:len(list)-1]...)
	if last {
		out = slices.Concat(out, []byte("]"), after, []byte("\n"))
	}
	_, err = l.Out.Write(out)
	return err
}

// BreakOff ends the line with the list still open, so that no program takes it for the whole.
func (l *JSONList[Row, Reply]) BreakOff() {
	if l.begun {
		_, _ = io.WriteString(l.Out, "\n") // The caller has an error already.
	}
}

func jsonLine[Reply any](reply Reply) ([]byte, error) {
	compact, err := wire.Marshal(reply)
	if err != nil {
		return nil, err
	}
	if !bytes.ContainsFunc(compact, text.Unsafe) {
		return compact, nil
	}
	// In compact JSON such a character can only be inside a string, and none
	// needs a surrogate pair.
	var out bytes.Buffer
	for _, r := range string(compact) {
		if text.Unsafe(r) {
			fmt.Fprintf(&out, `\u%04x`, r)
		} else {
			out.WriteRune(r)
		}
	}
	return out.Bytes(), nil
}
