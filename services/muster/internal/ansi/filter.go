package ansi

import (
	"bytes"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/muster/muster/services/muster/internal/text"
)

// Drawing keeps only what draws. A terminal that is shown it sends nothing back.
func Drawing(data []byte) []byte { return filter(data, drawingModes) }

// Muted is [Drawing], but it also keeps what changes how keys and the mouse are sent.
func Muted(data []byte) []byte { return filter(data, slices.Concat(drawingModes, inputModes)) }

func filter(data []byte, modes []string) []byte {
	out := make([]byte, 0, len(data))
	for t := range tokens(data) {
		switch {
		case t.kind == plain:
			out = append(out, bytes.Map(printable, t.text)...)
		case t.kind == escape && escapeDraws(t), t.kind == control && controlDraws(t):
			out = append(out, t.text...)
		case t.kind == control:
			out = appendModes(out, t, modes)
		}
	}
	return out
}

// printable drops such controls as ENQ, which is answered, and the one-character forms of sequences.
func printable(r rune) rune {
	if unicode.IsControl(r) && !strings.ContainsRune("\b\t\n\v\f\r\x0e\x0f", r) {
		return -1
	}
	return r
}

func escapeDraws(t token) bool {
	return strings.IndexByte("78DEHMc()", t.text[1]) >= 0
}

func controlDraws(t token) bool {
	switch marks := strings.Trim(t.parameters(), "0123456789;:"); marks {
	case "":
		return strings.IndexByte("@ABCDEFGHIJKLMPSTXZ`abdefghlmrsu", t.final()) >= 0
	case " ":
		return t.final() == 'q' // The cursor's shape.
	}
	return false
}

// appendModes appends those of a control's changes of mode that are among the given ones.
func appendModes(out []byte, t token, modes []string) []byte {
	if isKeyboard(t) && slices.Contains(modes, keyboard) {
		return append(out, t.text...)
	}
	for _, mode := range privateModes(t) {
		if slices.Contains(modes, mode) {
			out = append(append(out, "\x1b[?"+mode...), t.final())
		}
	}
	return out
}

// Texter turns a terminal's stream into lines of text with no controls but tabs.
type Texter struct {
	cutter Cutter
	// midLine is set once the line has text, and returned once the cursor has left it.
	midLine, returned bool
}

// Text returns the text of the stream's next part.
func (x *Texter) Text(data []byte) []byte {
	var out []byte
	for t := range tokens(x.cutter.Cut(data)) {
		switch {
		case t.kind == plain:
			for _, r := range string(t.text) {
				out = x.appendRune(out, r)
			}
		case t.kind != control:
		case strings.IndexByte("ABEFHdf", t.final()) >= 0:
			x.returned = true
		case strings.IndexByte("CG", t.final()) >= 0 && x.midLine && !x.returned:
			out = append(out, ' ') // Programs that draw move over their spaces.
		}
	}
	return out
}

func (x *Texter) appendRune(out []byte, r rune) []byte {
	switch r {
	case '\r':
		x.returned = true
		return out
	case '\n':
		x.midLine, x.returned = false, false
		return append(out, '\n')
	case bel, '\x0e', '\x0f':
		return out
	}
	if x.returned && x.midLine {
		out = append(out, '\n') // What would have been overwritten stays readable.
	}
	x.midLine, x.returned = true, false
	if r != '\t' && text.Unsafe(r) {
		return append(out, text.Safe(string(r))...)
	}
	return utf8.AppendRune(out, r)
}
