// Package itemfile reads items, and their bodies, from files as people save them.
package itemfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/units"
)

// File is the items of a file of JSON lines.
type File struct {
	// Name is what messages call it.
	Name  string
	Bytes int
	Specs []wire.ItemSpec
	lines []int // The number of each spec's.
}

// Read reads the file at path, or with "-" stdin. What a line leaves out is as in defaults.
func Read(path string, stdin io.Reader, defaults wire.ItemSpec) (*File, error) {
	source, err := read(path, stdin, wire.MaxImportBytes)
	if err != nil {
		return nil, err
	}
	file, number := &File{Name: source.name, Bytes: len(source.text)}, 0
	for text := range bytes.Lines(source.text) {
		// Files that were joined have a byte order mark where each began.
		number, text = number+1, bytes.TrimSpace(bytes.TrimPrefix(text, []byte("\ufeff")))
		if len(text) == 0 {
			continue
		}
		if len(file.Specs) == wire.MaxImportItems {
			return nil, wire.Errorf(wire.CodeTooLarge, "%s has more than %d items, which is the limit; split it",
				file.Name, wire.MaxImportItems)
		}
		spec, err := parse(text, defaults)
		if err == nil && source.utf16 {
			err = checkDecoded(spec)
		}
		file.Specs, file.lines = append(file.Specs, spec), append(file.lines, number)
		if err != nil {
			return nil, file.Locate(wire.AtIndex(len(file.Specs)-1, err))
		}
	}
	return file, nil
}

// Locate names the line that a refusal of the file's items is about, if it is about one.
func (f *File) Locate(err error) error {
	refusal, ok := errors.AsType[*wire.Error](err)
	if !ok || refusal.Index == nil || *refusal.Index >= len(f.lines) {
		return err
	}
	located := *refusal
	located.Message = fmt.Sprintf("%s, line %d: %s; nothing was added", f.Name, f.lines[*refusal.Index],
		refusal.Message)
	return &located
}

// line is a spec whose names are taken in any case, as those of flags are.
type line struct{ wire.ItemSpec }

func (l *line) Check() error {
	if queue, err := wire.ParseQueue(string(l.Queue)); err == nil {
		l.Queue = queue
	}
	if agent, err := wire.ParseAgent(string(l.Assignee)); err == nil {
		l.Assignee = agent
	}
	return l.ItemSpec.Check()
}

func parse(text []byte, defaults wire.ItemSpec) (wire.ItemSpec, error) {
	// Decoding writes through pointers and into lists, so each line needs its own.
	l := line{defaults}
	l.After = slices.Clone(l.After)
	l.MaxFailures = clone(l.MaxFailures)
	l.Backoff = clone(l.Backoff)
	l.Cost = clone(l.Cost)
	if !utf8.Valid(text) {
		return l.ItemSpec, wire.Errorf(wire.CodeInvalid, "it is not UTF-8; save the file as UTF-8")
	}
	err := wire.ParseRequest(text, &l)
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		if rest, whole := strings.CutPrefix(refusal.Message, "the request "); whole {
			refusal.Message = "it " + rest
			if refusal.Code == wire.CodeInvalid {
				refusal.Message += `; put one item on each line, as in {"title":"Fix it"}`
			}
		}
	}
	return l.ItemSpec, err
}

// checkDecoded is for a spec that was UTF-16, whose broken characters have all become U+FFFD.
func checkDecoded(spec wire.ItemSpec) error {
	if strings.ContainsRune(fmt.Sprint(spec.Key, spec.Revision, spec.After), utf8.RuneError) {
		return wire.Errorf(wire.CodeInvalid, "its key, revision or after has a broken character")
	}
	return nil
}

func clone[Value any](value *Value) *Value {
	if value == nil {
		return nil
	}
	return new(*value)
}

// ReadBody returns the text of the file at path, or with "-" of stdin.
func ReadBody(path string, stdin io.Reader) (string, error) {
	source, err := read(path, stdin, wire.MaxItemBodyBytes)
	if err == nil && !utf8.Valid(source.text) {
		err = wire.Errorf(wire.CodeInvalid, "%s is not UTF-8 text; save it as UTF-8", source.name)
	}
	return string(source.text), err
}

// input is the text of a file, and whether that was decoded from UTF-16.
type input struct {
	name  string
	text  []byte
	utf16 bool
}

// read stops at the limit, so that an endless input is refused too.
func read(path string, from io.Reader, limit int64) (source input, err error) {
	source.name = "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return source, err
		}
		defer func() { _ = file.Close() }()
		from, source.name = file, path
	}
	var raw bytes.Buffer
	decoded := transform.NewReader(io.TeeReader(from, &raw), unicode.BOMOverride(transform.Nop))
	source.text, err = io.ReadAll(io.LimitReader(decoded, limit+1))
	source.utf16 = bytes.HasPrefix(raw.Bytes(), []byte("\xff\xfe")) || bytes.HasPrefix(raw.Bytes(), []byte("\xfe\xff"))
	if int64(len(source.text)) > limit {
		return source, wire.Errorf(wire.CodeTooLarge, "%s is larger than %s, which is the limit",
			source.name, units.Size(limit))
	}
	return source, err
}
