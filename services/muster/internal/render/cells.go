package render

import (
	"fmt"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/muster/muster/pkg/wire/units"
)

const (
	// blank fills an empty cell, so that the columns after it keep their number.
	blank = "-"
	// textWidth bounds free text in a table. JSON has all of it.
	textWidth = 100
)

func (s *Screen) stamp(t time.Time) string { return units.LocalTime(t, s.now.Location()) }

// Localize returns a sentence of the mesh's with its times as the screen shows all others. It is not for users' text.
func (s *Screen) Localize(sentence string) string { return units.Localize(sentence, s.now.Location()) }

func (s *Screen) ago(t time.Time) string {
	if t.IsZero() {
		return blank
	}
	return roughly(s.now.Sub(t)) + " ago"
}

// roughly keeps the two largest units of d. Clocks differ, so d may be negative.
func roughly(d time.Duration) string {
	switch {
	case d >= units.Day:
		return units.Duration(d.Truncate(time.Hour))
	case d >= time.Hour:
		return units.Duration(d.Truncate(time.Minute))
	default:
		return units.Duration(max(0, d).Truncate(time.Second))
	}
}

func roughSize(bytes uint64) string { return units.Size(units.TruncateSize(bytes)) }

func clip(s string, width int) string {
	if utf8.RuneCountInString(s) <= width {
		return s
	}
	return string([]rune(s)[:width-1]) + "…"
}

// some lists at most that many of the items, and counts the rest.
func some[Item ~string](items []Item, most int) string {
	var names []string
	for _, item := range items[:min(most, len(items))] {
		names = append(names, string(item))
	}
	if len(items) > most {
		names = append(names, fmt.Sprintf("+%d more", len(items)-most))
	}
	return strings.Join(names, ", ")
}

// join joins those of the parts that are not empty.
func join(separator string, parts ...string) string {
	var kept []string
	for _, part := range parts {
		if part != "" {
			kept = append(kept, part)
		}
	}
	return strings.Join(kept, separator)
}

// titled puts a session's title, which is often a long command line, after the news about it.
func titled(news, title string) string {
	if news == "" || title == "" {
		return news + clip(title, textWidth/2)
	}
	return news + " (" + clip(title, textWidth/3) + ")"
}

// prefixed returns nothing for an empty value.
func prefixed(prefix, value string) string {
	if value == "" {
		return ""
	}
	return prefix + value
}

func count(n int, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return fmt.Sprintf("%d %s", n, noun)
}
