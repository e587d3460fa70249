package ansi

import (
	"slices"
	"strings"
)

// DEC private modes, by their numbers.
const (
	wrap      = "7"
	cursor    = "25"
	altScreen = "1049"
	// keyboard is no number: it stands for the sequences of [isKeyboard].
	keyboard = "keyboard"
)

var (
	altScreens   = []string{"47", "1047", altScreen}
	drawingModes = append([]string{"6", wrap, "12", cursor, "1048", "2026"}, altScreens...)
	// Cursor keys, the mouse, focus and pasting. Some terminals report the focus as soon as they are asked to.
	inputModes = []string{"1", "1000", "1002", "1003", "1004", "1005", "1006", "1007", "1015", "1016", "2004", keyboard}
	// Reports of the colour scheme and the size, which only a terminal that may answer is asked for.
	reportModes = []string{"2031", "2048"}
)

// maxKeyboards is as deep as terminals keep their stack of keyboard flags.
const maxKeyboards = 8

// privateModes returns the modes that a control sets or resets.
func privateModes(t token) []string {
	list, private := strings.CutPrefix(t.parameters(), "?")
	if !private || t.final() != 'h' && t.final() != 'l' {
		return nil
	}
	return strings.Split(list, ";")
}

// isKeyboard reports whether a control changes how keys are encoded, in kitty's way or in xterm's.
func isKeyboard(t token) bool {
	marks := strings.TrimRight(t.parameters(), "0123456789;")
	return t.final() == 'u' && (marks == ">" || marks == "<" || marks == "=") ||
		t.final() == 'm' && strings.HasPrefix(t.parameters(), ">4") && marks == ">"
}

// Modes is the lasting state that output has put a terminal in. Its zero value is a fresh terminal.
type Modes struct {
	changed   []string // The private modes that are not as they began.
	keyboards []string // The sequences that built kitty's stack.
	otherKeys string   // The last of xterm's.
	keypad    bool
}

// Follow takes account of more output.
func (m *Modes) Follow(data []byte) {
	for t := range tokens(data) {
		switch {
		case t.kind == escape && len(t.text) == 2 && (t.final() == '=' || t.final() == '>'):
			m.keypad = t.final() == '='
		case t.kind == escape && len(t.text) == 2 && t.final() == 'c':
			*m = Modes{}
		case t.kind != control:
		case isKeyboard(t):
			m.followKeyboard(t)
		default:
			for _, mode := range privateModes(t) {
				m.set(mode, t.final() == 'h')
			}
		}
	}
}

func (m *Modes) set(mode string, on bool) {
	switch {
	case slices.Contains(altScreens, mode):
		mode = altScreen
	case mode == wrap || mode == cursor:
		on = !on
	case !slices.Contains(inputModes, mode) && !slices.Contains(reportModes, mode):
		return
	}
	m.changed = slices.DeleteFunc(m.changed, func(other string) bool { return other == mode })
	if on {
		m.changed = append(m.changed, mode)
	}
}

func (m *Modes) followKeyboard(t token) {
	switch flags := t.parameters()[1:]; {
	case t.final() == 'm':
		m.otherKeys = string(t.text)
	case t.text[2] == '>':
		m.keyboards = append(m.keyboards[max(len(m.keyboards)-maxKeyboards+1, 0):], string(t.text))
	default: // A pop, or a change of the top.
		m.keyboards = m.keyboards[:max(len(m.keyboards)-1, 0)]
		if t.text[2] == '=' {
			flags, _, _ = strings.Cut(flags, ";")
			m.keyboards = append(m.keyboards, "\x1b[>"+flags+"u")
		}
	}
}

// FullScreen reports whether the terminal shows its alternate screen.
func (m *Modes) FullScreen() bool { return slices.Contains(m.changed, altScreen) }

// Replay returns what shows old output on a fresh terminal, and leaves that in this state.
// Nothing in it is a question.
func (m *Modes) Replay(output []byte) []byte {
	var out []byte
	if m.FullScreen() {
		out = []byte("\x1b[?" + altScreen + "h") // The output may begin after that.
	}
	out = append(out, Drawing(output)...)
	for _, mode := range m.changed {
		if mode != altScreen && !slices.Contains(reportModes, mode) {
			out = append(out, switched(mode, true)...)
		}
	}
	if m.keypad {
		out = append(out, "\x1b="...)
	}
	return append(out, strings.Join(m.keyboards, "")+m.otherKeys...)
}

// Undo returns what makes a terminal in this state fit for a shell again.
func (m *Modes) Undo() []byte {
	out := []byte(strings.Repeat("\x1b[<u", len(m.keyboards)))
	if m.otherKeys != "" {
		out = append(out, "\x1b[>4m"...)
	}
	if m.keypad {
		out = append(out, "\x1b>"...)
	}
	// Any update that is being held back, the scrolling region, colours and line drawing.
	out = append(out, "\x1b[?2026l\x1b7\x1b[r\x1b8\x1b[m\x1b(B\x0f"...)
	for _, mode := range m.changed {
		out = append(out, switched(mode, false)...)
	}
	return out
}

// switched returns the sequence that changes a mode from how it began, or back.
func switched(mode string, changed bool) string {
	if changed == (mode == wrap || mode == cursor) {
		return "\x1b[?" + mode + "l"
	}
	return "\x1b[?" + mode + "h"
}
