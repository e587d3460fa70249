// Package itemfile reads items, and their bodies, from files as people save them.
//
// Each form of file is cut into one JSON object for each item, so that all forms share one decoding and one check.
package itemfile

import (
	"errors"
	"fmt"
	"io"

	"github.com/muster/muster/pkg/wire"
)

// File is the items of a plan.
type File struct {
	// Name is what messages call it.
	Name  string
	Bytes int
	Specs []wire.ItemSpec
	lines []int // Where each spec begins.
}

// addFunc takes an item as JSON, with the line where it begins.
type addFunc func(line int, object []byte) error

// Read reads the JSON or CSV in the file at path, or with "-" in stdin. What an item leaves out is as in defaults.
func Read(path string, stdin io.Reader, defaults wire.ItemSpec) (*File, error) {
	source, err := read(path, stdin, wire.MaxImportBytes)
	if err != nil {
		return nil, err
	}
	file := &File{Name: source.name, Bytes: len(source.text)}
	add := func(line int, object []byte) error {
		if len(file.Specs) == wire.MaxImportItems {
			return wire.Errorf(wire.CodeTooLarge, "%s has more than %d items, which is the limit; split it",
				file.Name, wire.MaxImportItems)
		}
		spec, err := parse(object, defaults)
		if err == nil && source.utf16 {
			err = checkDecoded(spec)
		}
		if err != nil {
			return &lineError{line, err}
		}
		file.Specs, file.lines = append(file.Specs, spec), append(file.lines, line)
		return nil
	}
	if isJSON(source.text) {
		err = readJSON(source.text, add)
	} else {
		err = readTable(source.text, add)
	}
	if bad, ok := errors.AsType[*lineError](err); ok {
		return nil, file.at(bad.line, wire.AtIndex(len(file.Specs), bad.cause))
	}
	if err != nil {
		return nil, err
	}
	return file, nil
}

// Locate names the line that a refusal of the file's items is about, if it is about one.
func (f *File) Locate(err error) error {
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok || refusal.Index == nil || *refusal.Index >= len(f.lines) {
		return err
	}
	return f.at(f.lines[*refusal.Index], err)
}

func (f *File) at(line int, err error) error {
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok {
		return err
	}
	located := *refusal
	located.Message = fmt.Sprintf("%s, line %d: %s; nothing was added", f.Name, line, refusal.Message)
	return &located
}

// lineError is the refusal of one line, before the file's name is put to it.
type lineError struct {
	line  int
	cause error
}

func (e *lineError) Error() string { return fmt.Sprintf("line %d: %v", e.line, e.cause) }

func invalidf(format string, args ...any) error {
	return wire.Errorf(wire.CodeInvalid, format, args...)
}
