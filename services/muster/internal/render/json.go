package render

import (
	"bytes"
	"fmt"
	"io"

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

func jsonLine[Reply any](reply Reply) ([]byte, error) {
	compact, err := wire.Marshal(reply)
	if err != nil {
		return nil, err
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
