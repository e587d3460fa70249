package fleetfile

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// maxMistakes is how many mistakes one error lists.
const maxMistakes = 50

// place is a line of the file, and the dotted key that is there.
type place struct {
	line int
	path string
}

func (v *value) place() place { return place{line: v.line, path: v.path()} }

func (p place) say(file, message string) string {
	if p.path == "" {
		return fmt.Sprintf("%s:%d: %s", file, p.line, message)
	}
	return fmt.Sprintf("%s:%d: %s: %s", file, p.line, p.path, message)
}

type mistake struct {
	place
	message string
}

// mistakes collects what is wrong with a file.
type mistakes struct {
	file  string
	found []mistake
}

func (m *mistakes) count() int { return len(m.found) }

// full reports that there are more than will be listed, so that looking further is of no use.
func (m *mistakes) full() bool { return m.count() > maxMistakes }

func (m *mistakes) add(at place, format string, args ...any) {
	if !m.full() {
		m.found = append(m.found, mistake{at, fmt.Sprintf(format, args...)})
	}
}

func (m *mistakes) refuse(v *value, format string, args ...any) { m.add(v.place(), format, args...) }

// check reports whether err is nil, and otherwise puts it down to v.
func (m *mistakes) check(v *value, err error) bool {
	if err != nil {
		m.refuse(v, "%v", err)
	}
	return err == nil
}

// err returns a refusal with a line for each mistake, in the file's order, or nil if there is none.
func (m *mistakes) err() error {
	if m.count() == 0 {
		return nil
	}
	slices.SortStableFunc(m.found, func(a, b mistake) int { return cmp.Compare(a.line, b.line) })
	var lines []string
	for _, found := range m.found[:min(m.count(), maxMistakes)] {
		lines = append(lines, found.say(m.file, found.message))
	}
	if m.full() {
		lines = append(lines, fmt.Sprintf("%s has more mistakes than these %d", m.file, maxMistakes))
	}
	return wire.Errorf(wire.CodeInvalid, "%s", strings.Join(lines, "\n"))
}

// Locate names the line of the entry that a refusal of the declaration is about, if it is about one.
func (f *File) Locate(err error) error {
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok || refusal.Index == nil || *refusal.Index < 0 || *refusal.Index >= len(f.entryPlaces) {
		return err
	}
	located := *refusal
	located.Message = f.entryPlaces[*refusal.Index].say(f.name, refusal.Message)
	return &located
}
