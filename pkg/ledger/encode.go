package ledger

import (
	"bytes"
	"strconv"
	"time"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/muster/muster/pkg/wire/quick"
)

// encode gives the bytes that [wire.Marshal] would. Every fact passes through
// leases' one loop, so the part that all facts share is written without reflection.
func (l *line) encode() ([]byte, error) {
	buffer := quick.Borrow()
	defer quick.Return(buffer)

	out := strconv.AppendUint(append(buffer.AvailableBuffer(), `{"n":`...), uint64(l.N), 10)
	buffer.Write(append(l.At.AppendFormat(append(out, `,"at":"`...), time.RFC3339Nano), `",`...))
	if err := l.writeFields(buffer); err != nil {
		return nil, err
	}
	return bytes.Clone(buffer.Bytes()), nil
}

// Encode returns the size of the change as JSON. It keeps the state's bytes, so that nobody encodes that again.
func (c *Change) Encode() (size int, err error) {
	buffer := quick.Borrow()
	defer quick.Return(buffer)
	if err := quick.Write(buffer, c.State.typed); err != nil {
		return 0, err
	}
	c.State.encoded = bytes.Clone(buffer.Bytes())
	rest := *c
	rest.State.encoded = []byte{}
	buffer.WriteByte('{')
	err = rest.writeFields(buffer)
	return buffer.Len(), err
}

// writeFields finishes an object that has been begun.
func (c *Change) writeFields(buffer *bytes.Buffer) error {
	out := appendText(buffer.AvailableBuffer(), `"type":`, c.Type)
	out = appendText(out, `,"key":`, c.Key)
	buffer.Write(append(out, `,"state":`...))
	if c.State.encoded != nil {
		buffer.Write(c.State.encoded)
	} else if err := quick.Write(buffer, c.State.typed); err != nil {
		return err
	}

	out = buffer.AvailableBuffer()
	if c.Removed {
		out = append(out, `,"removed":true`...)
	}
	out = appendOptional(out, `,"agent":`, c.Agent)
	out = appendOptional(out, `,"agent_id":`, c.AgentID)
	out = appendOptional(out, `,"session":`, c.Session)
	out = appendOptional(out, `,"role":`, c.Role)
	out = appendOptional(out, `,"actor":`, c.Actor)
	out = appendOptional(out, `,"by":`, c.By)
	out = appendOptional(out, `,"note":`, c.Note)
	out = c.Receipt.appendTo(out)
	if c.Prev != 0 {
		out = strconv.AppendUint(append(out, `,"prev":`...), c.Prev, 10)
	}
	buffer.Write(out)
	if c.Private != nil {
		buffer.WriteString(`,"private":`)
		if err := quick.Write(buffer, c.Private); err != nil {
			return err
		}
	}
	buffer.WriteByte('}')
	return nil
}

func (r Receipt) appendTo(out []byte) []byte {
	if r == (Receipt{}) {
		return out
	}
	out = strconv.AppendUint(append(out, `,"request":{"id":"`...), r.ID, 10)
	out = append(strconv.AppendUint(append(out, `","sum":"`...), r.Sum, 10), '"')
	if r.Own {
		out = append(out, `,"own":true`...)
	}
	return append(out, '}')
}

func appendText[T ~string](out []byte, name string, text T) []byte {
	out, _ = jsontext.AppendQuote(append(out, name...), text) // Invalid UTF-8 becomes U+FFFD.
	return out
}

func appendOptional[T ~string](out []byte, name string, text T) []byte {
	if text == "" {
		return out
	}
	return appendText(out, name, text)
}
