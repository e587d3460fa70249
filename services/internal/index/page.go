package index

import (
	"cmp"
	"strconv"

	"github.com/muster/muster/pkg/wire"
)

// Serials has entries in the order of their serials. An [Index] does, and so does a btree.Map.
type Serials[Entry any] interface {
	Ascend(from uint64, visit func(serial uint64, e Entry) bool)
}

// Page returns what show makes of each entry from a page's start on, leaving out those
// for which that is nil. It has at most limit rows, and at most so many bytes of JSON.
// It may visit every entry, so a service calls it on a snapshot, outside its loop.
func Page[Entry, Row any](
	entries Serials[Entry], start wire.Page, limit, bytes int, show func(Entry) *Row,
) (rows []Row, next wire.Page, err error) {
	from, err := strconv.ParseUint(string(cmp.Or(start, "0")), 10, 64)
	if err != nil {
		return nil, "", wire.Errorf(wire.CodeInvalid, "page must be a next_page that this request gave")
	}
	entries.Ascend(from, func(serial uint64, e Entry) bool {
		row := show(e)
		if row == nil {
			return true
		}
		encoded, _ := wire.Marshal(row) // It was decoded from JSON.
		bytes -= len(encoded)
		if bytes < 0 || len(rows) == limit {
			next = wire.Page(strconv.FormatUint(serial, 10))
			return false
		}
		rows = append(rows, *row)
		return true
	})
	return rows, next, nil
}
