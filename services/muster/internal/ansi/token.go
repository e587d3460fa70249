// Package ansi sorts what a program writes to its terminal, so that it can be
// shown at another time, or on another terminal, than the one it was meant for.
//
// Its filters let through what they know to be harmless, and drop the rest.
package ansi

import (
	"bytes"
	"iter"
	"unicode/utf8"
)

const (
	esc = 0x1b
	bel = 0x07
	// maxSequence is how long a sequence may grow before it counts as broken.
	maxSequence = 64 << 10
)

type kind int

const (
	plain      kind = iota // Text and single controls: anything without ESC.
	escape                 // ESC, intermediates and a final byte.
	control                // ESC [, parameters and a final byte.
	opaque                 // A string such as a title, or a sequence that is broken.
	unfinished             // The start of a sequence, at the end of the data.
)

type token struct {
	kind kind
	text []byte
}

// parameters returns what a control has between its bracket and its final byte.
func (t token) parameters() string { return string(t.text[2 : len(t.text)-1]) }

func (t token) final() byte { return t.text[len(t.text)-1] }

func tokens(data []byte) iter.Seq[token] {
	return func(yield func(token) bool) {
		for len(data) > 0 {
			kind, n := next(data)
			if !yield(token{kind, data[:n]}) {
				return
			}
			data = data[n:]
		}
	}
}

func next(data []byte) (kind, int) {
	switch at := bytes.IndexByte(data, esc); {
	case at < 0:
		return plain, len(data)
	case at > 0:
		return plain, at
	case len(data) == 1:
		return unfinished, 1
	case data[1] == '[':
		return sequence(data, control, 2, '@')
	case bytes.IndexByte([]byte("]PX^_k"), data[1]) >= 0:
		return stringSequence(data)
	}
	return sequence(data, escape, 1, '0')
}

// sequence reads on from data[from] to a final byte, which is firstFinal or above.
func sequence(data []byte, whole kind, from int, firstFinal byte) (kind, int) {
	for i := from; i < len(data); i++ {
		switch b := data[i]; {
		case b < ' ' || b > '~' || i == maxSequence:
			return opaque, i
		case b >= firstFinal:
			return whole, i + 1
		}
	}
	return unfinished, len(data)
}

// stringSequence gives up at a line's end, so that a stray opening hides no more than that line.
func stringSequence(data []byte) (kind, int) {
	for i := 2; i < len(data); i++ {
		switch b := data[i]; {
		case b == bel:
			return opaque, i + 1
		case b == esc && i+1 == len(data):
		case b == esc && data[i+1] == '\\':
			return opaque, i + 2
		case b == esc || b == '\n' || i >= maxSequence:
			return opaque, i
		}
	}
	return unfinished, len(data)
}

// Cutter cuts a stream only between characters and sequences, which the filters need.
type Cutter struct{ held []byte }

// Cut returns, in new memory, as much of the stream so far as is whole. It holds back the rest.
func (c *Cutter) Cut(data []byte) []byte {
	data = append(c.held, data...)
	var last token
	for last = range tokens(data) { //nolint:revive // Only the last matters.
	}
	whole := len(data)
	if last.kind == unfinished {
		whole -= len(last.text)
	}
	for back := 1; last.kind == plain && back < utf8.UTFMax && back <= len(last.text); back++ {
		if !utf8.FullRune(data[len(data)-back:]) {
			whole = len(data) - back
		}
	}
	c.held = bytes.Clone(data[whole:])
	return data[:whole]
}
