package itemfile

import (
	"bytes"
	"encoding/csv"
	"errors"
	"io"
	"strings"
	"unicode/utf8"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// lineEnds also applies within cells. Excel's "CSV (Macintosh)" ends lines with CR alone.
var lineEnds = strings.NewReplacer("\r\n", "\n", "\r", "\n")

// readTable reads CSV that has a header.
func readTable(text []byte, add addFunc) error {
	text = []byte(lineEnds.Replace(string(text)))
	if err := checkLines(text); err != nil {
		return err
	}
	head, err := findHeader(text)
	if err != nil {
		return err
	}
	rows := newRows(head.below, head.separator)
	for {
		line, cells, err := rows.next()
		switch {
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return err
		case filled(cells) == 0 || head.isRepeatedBy(cells):
			continue
		}
		object, err := head.object(cells)
		if err != nil {
			return &lineError{line, err}
		}
		if err := add(line, object); err != nil {
			return err
		}
	}
}

// checkLines comes first, because a row takes far more memory than its text.
func checkLines(text []byte) error {
	number := 0
	for line := range bytes.Lines(text) {
		number++
		if len(line) > wire.MaxBodyBytes {
			return &lineError{number, wire.Errorf(wire.CodeTooLarge, "it is %s; the limit is %s",
				units.Size(len(line)), units.Size(wire.MaxBodyBytes))}
		}
		if !utf8.Valid(line) {
			return &lineError{number, errNotUTF8}
		}
	}
	return nil
}

// filled counts the cells that are not blank.
func filled(cells []string) (count int) {
	for _, cell := range cells {
		if trim(cell) != "" {
			count++
		}
	}
	return count
}

func trim(cell string) string { return strings.TrimFunc(cell, isBlank) }

// rows reads CSV, whose lines end in LF, from a place in a file.
type rows struct {
	reader    *csv.Reader
	firstLine int
	at        cursor // The start of the line where the last cell began.
}

func newRows(start cursor, separator rune) *rows {
	reader := csv.NewReader(bytes.NewReader(start.rest))
	reader.Comma = separator
	reader.FieldsPerRecord = -1
	reader.LazyQuotes = true                    // People type: Fix the "add" command.
	reader.TrimLeadingSpace = separator != '\t' // It would take the tab after an empty cell for space.
	reader.ReuseRecord = true
	return &rows{reader: reader, firstLine: start.line, at: start}
}

// next returns a row, which is good until the next call, and the line where it begins. It ends with [io.EOF].
func (r *rows) next() (line int, cells []string, err error) {
	cells, err = r.reader.Read()
	if err != nil {
		return 0, nil, err
	}
	for i, cell := range cells {
		written := r.seek(i)
		if i == 0 {
			line = r.at.line
		}
		if !wellQuoted(written, cell) {
			return 0, nil, &lineError{r.at.line, invalidf(`a cell's quotes do not match; put the whole cell in ` +
				`quotes, and write each " within it as ""`)}
		}
	}
	return line, cells, nil
}

// seek returns the file's text from a cell of the last row on. It only goes forward.
func (r *rows) seek(cell int) []byte {
	line, column := r.reader.FieldPos(cell)
	for ; r.at.line < r.firstLine+line-1; r.at.line++ {
		_, r.at.rest, _ = bytes.Cut(r.at.rest, []byte("\n"))
	}
	return r.at.rest[column-1:]
}

// wellQuoted is false of a cell that opened a quote and did not close it, and so swallowed its neighbours.
func wellQuoted(written []byte, cell string) bool {
	return !bytes.HasPrefix(written, []byte(`"`)) ||
		bytes.HasPrefix(written, []byte(`"`+strings.ReplaceAll(cell, `"`, `""`)+`"`))
}
