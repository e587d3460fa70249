package index

import (
	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
)

// From returns what show makes of the entries from a page's start on, for [Fit]. That is one more than a page holds.
func From[Name ~string, Entry, Row any](entries *btree.Map[Name, Entry], start wire.Page, show func(Entry) Row) []Row {
	var rows []Row
	entries.Ascend(Name(start), func(_ Name, e Entry) bool {
		rows = append(rows, show(e))
		return len(rows) <= wire.MaxListLimit
	})
	return rows
}

// Fit returns as many rows as a page of so many bytes of JSON holds, and the name at which the next begins.
func Fit[Name ~string, Row any](rows []Row, bytes int, name func(Row) Name) ([]Row, wire.Page) {
	for i := range rows {
		encoded, _ := wire.Marshal(&rows[i]) // It was decoded from JSON.
		bytes -= len(encoded) + 1
		if bytes < 0 || i == wire.MaxListLimit {
			return rows[:i], wire.Page(name(rows[i]))
		}
	}
	return rows, ""
}
