package itemfile

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// isRepeatedBy is true of the header of a second file that was joined to the first.
func (h *header) isRepeatedBy(cells []string) bool {
	same := func(a, b string) bool { return fold(a) == fold(b) }
	return filled(h.names) > 1 && slices.EqualFunc(h.names, cells, same)
}

// object returns a row as JSON. The row must not be blank.
func (h *header) object(cells []string) ([]byte, error) {
	if err := h.checkIsItem(cells); err != nil {
		return nil, err
	}
	members := map[string]any{}
	for i, cell := range cells {
		if trim(cell) == "" {
			continue
		}
		if i >= len(h.columns) || h.columns[i] == nil {
			return nil, invalidf("cell %d, %s, has no name in the header; name its column, or put quotes around a "+
				"cell that has a %q", i+1, quote(cell), string(h.separator))
		}
		value, err := h.columns[i].read(cell)
		if err != nil {
			return nil, invalidf("column %q has %s: %v", h.columns[i].name, quote(cell), err)
		}
		members[h.columns[i].name] = value
	}
	return wire.Marshal(members)
}

// checkIsItem refuses the rows that would pass for items, though nobody meant them so.
func (h *header) checkIsItem(cells []string) error {
	switch {
	case len(cells) == 1 && filled(h.names) > 1:
		return invalidf("%s has no %q, though the header has; add one if it is an item, or remove the line",
			quote(cells[0]), string(h.separator))
	case hasTitle(cells) && known(cells) == filled(cells) && filled(cells) >= min(2, filled(h.names)):
		return secondHeader(h.line)
	case h.isTotal(cells):
		return invalidf("it looks like a row of totals; remove it, or give the item a longer title")
	}
	return nil
}

func secondHeader(firstLine int) error {
	return invalidf("it is a second header, after the one on line %d; put all items under one", firstLine)
}

// isTotal is true of a row that has only a label such as "Total", and cells in columns of numbers.
func (h *header) isTotal(cells []string) bool {
	labels := []string{"total", "totals", "subtotal", "grandtotal", "sum"}
	if !slices.ContainsFunc(cells, func(cell string) bool { return slices.Contains(labels, fold(cell)) }) {
		return false
	}
	numbers := 0
	for i, column := range h.columns[:min(len(h.columns), len(cells))] {
		if column == nil {
			continue
		}
		value, err := column.read(cells[i])
		if _, isNumber := value.(int64); isNumber && err == nil {
			numbers++
		}
	}
	return numbers > 0 && numbers == filled(cells)-1
}
