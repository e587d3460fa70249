// Package index finds a service's entries by the end of an id, pages through them in the order of their making,
// and counts work.
package index

import (
	"cmp"
	"iter"
	"slices"
	"strconv"
	"strings"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
)

// Index has entries by id and by serial. Its zero value is empty.
type Index[ID ~string, Entry any] struct {
	bySerial btree.Map[uint64, Entry]
	// byTail has ids backwards, so that a suffix is a prefix.
	byTail btree.Map[string, Entry]
}

func backwards[Text ~string](id Text) string {
	tail := []byte(id)
	slices.Reverse(tail)
	return string(tail)
}

// Add adds or replaces an entry.
func (x *Index[ID, Entry]) Add(id ID, serial uint64, e Entry) {
	x.bySerial.Set(serial, e)
	x.byTail.Set(backwards(id), e)
}

// Remove removes an entry, if it is there.
func (x *Index[ID, Entry]) Remove(id ID, serial uint64) {
	x.bySerial.Delete(serial)
	x.byTail.Delete(backwards(id))
}

// Get returns the entry with that whole id, or the zero one.
func (x *Index[ID, Entry]) Get(id ID) Entry {
	e, _ := x.byTail.Get(backwards(id))
	return e
}

// Last returns the entry with the highest serial, if there is any.
func (x *Index[ID, Entry]) Last() (serial uint64, e Entry, found bool) { return x.bySerial.Max() }

// EndingIn yields each entry whose id has that suffix, with its id.
func (x *Index[ID, Entry]) EndingIn(suffix string) iter.Seq2[ID, Entry] {
	return func(yield func(ID, Entry) bool) {
		tail := backwards(suffix)
		x.byTail.Ascend(tail, func(key string, e Entry) bool {
			return strings.HasPrefix(key, tail) && yield(ID(backwards(key)), e)
		})
	}
}

// Only returns the one entry that a suffix matches, among those that keep allows if there is
// a keep. It is the zero one if none does, and a conflict that names two if several do.
func Only[ID ~string, Entry any](
	noun, suffix string, matches iter.Seq2[ID, Entry], keep func(Entry) bool,
) (only Entry, err error) {
	var first ID
	for id, e := range matches {
		if keep != nil && !keep(e) {
			continue
		}
		if first != "" {
			var none Entry
			return none, wire.Errorf(wire.CodeConflict,
				"%q is the end of more than one %s id, such as %s and %s; give more of it", suffix, noun, first, id)
		}
		first, only = id, e
	}
	return only, nil
}

// Page returns what show makes of each entry from a page's start on, leaving out those
// for which that is nil. It has at most limit rows, and at most so many bytes of JSON.
func Page[ID ~string, Entry, Row any](
	x *Index[ID, Entry], start wire.Page, limit, bytes int, show func(Entry) *Row,
) (rows []Row, next wire.Page, err error) {
	from, err := strconv.ParseUint(string(cmp.Or(start, "0")), 10, 64)
	if err != nil {
		return nil, "", wire.Errorf(wire.CodeInvalid, "page must be a next_page that this request gave")
	}
	x.bySerial.Ascend(from, func(serial uint64, e Entry) bool {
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
