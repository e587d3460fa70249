package ledger

import (
	"bytes"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"
)

var (
	scratch   = sync.Pool{New: func() any { return new(bytes.Buffer) }}
	canonical = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))
)

// encode gives the bytes that [wire.Marshal] would. Every fact passes through
// leases' one loop, so the part that all facts share is written without reflection.
func (l *line) encode() ([]byte, error) {
	buffer := scratch.Get().(*bytes.Buffer)
	defer scratch.Put(buffer)
	buffer.Reset()

	out := strconv.AppendUint(append(buffer.AvailableBuffer(), `{"n":`...), uint64(l.N), 10)
	out = append(l.At.AppendFormat(append(out, `,"at":"`...), time.RFC3339Nano), '"')
	out = appendText(out, `,"type":`, l.Type)
	out = appendText(out, `,"key":`, l.Key)
	buffer.Write(append(out, `,"state":`...))
	if err := json.MarshalWrite(buffer, l.State.typed, canonical); err != nil {
		return nil, err
	}

	out = buffer.AvailableBuffer()
	if l.Removed {
		out = append(out, `,"removed":true`...)
	}
	out = appendOptional(out, `,"agent":`, l.Agent)
	out = appendOptional(out, `,"agent_id":`, l.AgentID)
	out = appendOptional(out, `,"session":`, l.Session)
	out = appendOptional(out, `,"role":`, l.Role)
	out = appendOptional(out, `,"by":`, l.By)
	out = appendOptional(out, `,"note":`, l.Note)
	out = l.Receipt.appendTo(out)
	if l.Prev != 0 {
		out = strconv.AppendUint(append(out, `,"prev":`...), l.Prev, 10)
	}
	buffer.Write(out)
	if l.Private != nil {
		buffer.WriteString(`,"private":`)
		if err := json.MarshalWrite(buffer, l.Private, canonical); err != nil {
			return nil, err
		}
	}
	buffer.WriteByte('}')
	return bytes.Clone(buffer.Bytes()), nil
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
