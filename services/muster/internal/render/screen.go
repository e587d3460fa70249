// Package render writes the mesh's replies for people and for programs. Every
// byte goes through [Screen.Line], [Screen.table] or [JSON], which is what keeps
// agents' control characters away from a terminal.
package render

import (
	"fmt"
	"io"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/muster/muster/services/muster/internal/text"
)

// Screen collects lines of text. Its zero value is not usable; see [NewScreen].
type Screen struct {
	now   time.Time
	lines []string
	// widths are those of the last table's columns.
	widths []int
	// continued is set if the screen goes on with another's table, and warned once either has said that it is stale.
	continued, warned bool
}

// NewScreen returns an empty screen that counts ages back from now, and shows
// times in now's zone.
func NewScreen(now time.Time) *Screen { return &Screen{now: now} }

// Continue returns an empty screen for the next page of a list, or on nil for the first. Its table has no
// heading, and keeps the columns of the pages before, unless a cell needs more.
func (s *Screen) Continue(now time.Time) *Screen {
	if s == nil {
		return NewScreen(now)
	}
	return &Screen{now: now, widths: s.widths, continued: true, warned: s.warned}
}

// Line adds one line, whatever its arguments hold.
func (s *Screen) Line(format string, args ...any) {
	s.lines = append(s.lines, text.Safe(fmt.Sprintf(format, args...)))
}

// Text adds each line of an agent's text.
func (s *Screen) Text(written string) {
	for line := range strings.Lines(written) {
		s.Line("%s", plainLine(line))
	}
}

func plainLine(line string) string {
	return strings.ReplaceAll(strings.TrimRight(line, "\r\n"), "\t", "    ")
}

// Print writes every line.
func (s *Screen) Print(w io.Writer) error {
	if len(s.lines) == 0 {
		return nil
	}
	_, err := io.WriteString(w, strings.Join(s.lines, "\n")+"\n")
	return err
}

// Redraw replaces what a terminal of that size shows with as much as fits.
func (s *Screen) Redraw(w io.Writer, width, height int) error {
	const home, eraseLine, eraseBelow = "\x1b[H", "\x1b[K", "\x1b[J"
	lines := s.lines
	if room := max(1, height-2); len(lines) > room+1 {
		lines = append(lines[:room:room], fmt.Sprintf("… and %d more lines", len(lines)-room))
	}
	var out strings.Builder
	out.WriteString(home)
	for _, line := range lines {
		out.WriteString(clip(line, max(2, width-1)) + eraseLine + "\n")
	}
	_, err := io.WriteString(w, out.String()+eraseBelow)
	return err
}

// row is one line of a table. Free text belongs in its last cell, where
// characters of double width cannot push other columns out of line.
type row []string

// table adds rows in aligned columns, and takes the cells for its own.
func (s *Screen) table(rows []row) {
	var widths []int
	if s.continued {
		rows, widths = rows[1:], s.widths
	}
	for _, cells := range rows {
		for i := range cells {
			if i == len(widths) {
				widths = append(widths, 0)
			}
			cells[i] = text.Safe(cells[i])
			widths[i] = max(widths[i], utf8.RuneCountInString(cells[i]))
		}
	}
	s.widths = widths
	for _, cells := range rows {
		var line strings.Builder
		for i, cell := range cells {
			fmt.Fprintf(&line, "%-*s  ", widths[i], cell)
		}
		s.lines = append(s.lines, strings.TrimRight(line.String(), " "))
	}
}

// isEmpty reports whether a list has no rows at all, given the number on this page.
func (s *Screen) isEmpty(rows int) bool { return rows == 0 && !s.continued }

func (s *Screen) gap() { s.lines = append(s.lines, "") }

func (s *Screen) warnIfStale(stale bool) {
	if stale && !s.warned {
		s.warned = true
		s.Line("STALE: the mesh cannot confirm that this is current. See: muster status")
	}
}
