// Package quick encodes the few states and replies that a busy mesh spends most of its time on, without
// reflection. It serves the mesh alone, and its API may change.
//
// It gives the bytes that [wire.Marshal] would. Its test fills every field, so it fails for one that is added to a
// type and not here. A field that is seldom set need only be named as unusual.
package quick

import (
	"bytes"
	"strconv"
	"sync"
	"time"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/muster/muster/pkg/wire"
)

var canonical = json.JoinOptions(jsontext.AllowInvalidUTF8(true), json.Deterministic(true))

var buffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// Borrow returns an empty buffer.
func Borrow() *bytes.Buffer {
	buffer := buffers.Get().(*bytes.Buffer)
	buffer.Reset()
	return buffer
}

// Return gives back what [Borrow] lent, whose bytes must not be used afterwards.
func Return(buffer *bytes.Buffer) { buffers.Put(buffer) }

// Write encodes any value, and a pointer to one that it knows without reflection.
func Write(buffer *bytes.Buffer, value any) error {
	if out, known := appendKnown(buffer.AvailableBuffer(), value); known {
		buffer.Write(out)
		return nil
	}
	return json.MarshalWrite(buffer, value, canonical)
}

func appendKnown(out []byte, value any) ([]byte, bool) {
	w := writer{out: out}
	switch value := value.(type) {
	case *wire.Session:
		w.session(value)
	case *wire.SessionReply:
		w.sessionReply(value)
	case *wire.Lease:
		w.lease(value)
	case *wire.LeaseReply:
		w.leaseReply(value)
	case *wire.Alarm:
		w.alarm(value)
	case *wire.Item:
		w.item(value)
	case *wire.AddReply:
		w.addReply(value)
	case *wire.TakeReply:
		w.takeReply(value)
	case *wire.CompleteReply:
		w.completeReply(value)
	default:
		return nil, false
	}
	return w.out, !w.unusual
}

type writer struct {
	out []byte
	// unusual is set if out is of no use, because the value has something that only reflection writes.
	unusual bool
}

func text[T ~string](w *writer, name string, value T) {
	w.out, _ = jsontext.AppendQuote(append(w.out, name...), value) // Invalid UTF-8 becomes U+FFFD.
}

func optional[T ~string](w *writer, name string, value T) {
	if value != "" {
		text(w, name, value)
	}
}

func (w *writer) flag(member string, set bool) {
	if set {
		w.raw(member)
	}
}

func (w *writer) unsigned(name string, n uint64) {
	w.out = strconv.AppendUint(append(w.out, name...), n, 10)
}

func (w *writer) optionalNumber(name string, n int64) {
	if n != 0 {
		w.number(name, n)
	}
}

func (w *writer) raw(text string) { w.out = append(w.out, text...) }

func (w *writer) number(name string, n int64) {
	w.out = strconv.AppendInt(append(w.out, name...), n, 10)
}

func (w *writer) time(name string, t time.Time) {
	w.raw(name)
	w.raw(`"`)
	out, err := t.AppendText(w.out)
	if err != nil {
		w.unusual = true
		return
	}
	w.out = out
	w.raw(`"`)
}

func (w *writer) optionalTime(name string, t time.Time) {
	if !t.IsZero() {
		w.time(name, t)
	}
}
