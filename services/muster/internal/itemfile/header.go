package itemfile

import (
	"bytes"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// headerLines is how far down a header is looked for, counting lines that are not blank.
const headerLines = 20

// header is the row that names a table's columns.
type header struct {
	line      int
	separator rune
	names     []string
	columns   []*column // Nil where there is no name.
	below     cursor
}

// findHeader returns the first row that, with one of the separators, names fields.
func findHeader(text []byte) (*header, error) {
	var starts []cursor
	for c := (cursor{rest: text, line: 1}); len(c.rest) > 0 && len(starts) < headerLines; {
		line, _, _ := bytes.Cut(c.rest, []byte("\n"))
		if len(bytes.TrimFunc(line, isBlank)) > 0 {
			starts = append(starts, c)
		}
		c.advance(min(len(line)+1, len(c.rest)))
	}
	// "Title" alone may be the title above a wider header, so it is the last choice.
	for _, leastNames := range []int{2, 1} {
		for i, start := range starts {
			if head := headerAt(start, leastNames); head != nil {
				return head, head.check(starts[:i])
			}
		}
	}
	return nil, &lineError{starts[0].line, invalidf(`%s begins neither JSON items, as in {"title":"Fix it"}, nor CSV `+
		`with a header, as in title,key,after (with commas, semicolons or tabs)`, starts[0].next())}
}

// headerAt returns the row at start if it has that many names, among them the title's or two other fields'.
func headerAt(start cursor, leastNames int) *header {
	// A title's quote may never be closed.
	window := cursor{rest: start.rest[:min(len(start.rest), wire.MaxBodyBytes)], line: start.line}
	var best *header
	for _, separator := range ",;\t" {
		rows := newRows(window, separator)
		_, names, err := rows.next()
		if err != nil || filled(names) < leastNames || (known(names) < 2 && !hasTitle(names)) {
			continue
		}
		if best == nil || len(names) > len(best.names) {
			best = &header{line: start.line, separator: separator, names: names, below: start}
			best.below.advance(int(rows.reader.InputOffset()))
		}
	}
	return best
}

// known counts the cells that name a field.
func known(cells []string) (count int) {
	for _, cell := range cells {
		if columnNamed(cell) != nil {
			count++
		}
	}
	return count
}

func hasTitle(cells []string) bool {
	return slices.ContainsFunc(cells, func(cell string) bool { return fold(cell) == "title" })
}

// check finds each name's column, and makes sure that no item is among the lines above, which are passed over.
func (h *header) check(above []cursor) error {
	for _, name := range h.names {
		column := columnNamed(name)
		switch {
		case column == nil && trim(name) != "":
			return &lineError{h.line, invalidf("unknown column %s; the columns are %s", quote(name), columnNames())}
		case column != nil && slices.Contains(h.columns, column):
			return &lineError{h.line, invalidf("column %q appears twice", column.name)}
		}
		h.columns = append(h.columns, column)
	}
	if !hasTitle(h.names) {
		return &lineError{h.line, invalidf(`the header has no column "title"`)}
	}
	for i, start := range above {
		if i < len(above)-1 && headerAt(start, 1) != nil {
			return &lineError{h.line, secondHeader(start.line)}
		}
		if h.isItem(start) {
			return &lineError{start.line, invalidf("it reads as an item, but is above the header on line %d; "+
				"move it below, or remove it", h.line)}
		}
	}
	return nil
}

// isItem tells a row that was sorted above the header from a title.
func (h *header) isItem(start cursor) bool {
	line, _, _ := bytes.Cut(start.rest, []byte("\n"))
	_, cells, err := newRows(cursor{rest: line}, h.separator).next()
	if err != nil || len(cells) != len(h.columns) || filled(cells) < 2 {
		return false
	}
	object, err := h.object(cells)
	if err == nil {
		_, err = parse(object, wire.ItemSpec{})
	}
	return err == nil
}
