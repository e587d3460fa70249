// Package index finds a service's entries by the end of an id, pages through them in the order of their making,
// and counts work.
package index

import (
	"iter"
	"math"
	"strings"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
)

// Index has entries by serial, and by the ends of their ids.
type Index[ID ~string, Entry any] struct {
	idOf     func(Entry) ID
	bySerial *btree.Map[uint64, Entry]
	byTail   *btree.BTreeG[tail]
}

// tail leads from the end of an id to its entry. It has no pointer for the collector to follow.
type tail struct {
	// end is the id's last bytes, the very last first, so that ids with one suffix lie together.
	end    uint64
	serial uint64
}

const endBytes = 8

// endOf pads a short text with zeros.
func endOf[Text ~string](text Text) (end uint64) {
	for i := range min(len(text), endBytes) {
		end |= uint64(text[len(text)-1-i]) << (8 * (endBytes - 1 - i))
	}
	return end
}

// New returns an empty index of entries that tell their own ids.
func New[ID ~string, Entry any](idOf func(Entry) ID) *Index[ID, Entry] {
	less := func(a, b tail) bool { return a.end < b.end || a.end == b.end && a.serial < b.serial }
	return &Index[ID, Entry]{
		idOf:     idOf,
		bySerial: new(btree.Map[uint64, Entry]),
		byTail:   btree.NewBTreeGOptions(less, btree.Options{NoLocks: true}),
	}
}

// Snapshot returns a copy at no cost. Another goroutine may read it, provided that entries are replaced, never changed.
func (x *Index[ID, Entry]) Snapshot() *Index[ID, Entry] {
	return &Index[ID, Entry]{idOf: x.idOf, bySerial: x.bySerial.Copy(), byTail: x.byTail.Copy()}
}

// Set adds or replaces an entry.
func (x *Index[ID, Entry]) Set(serial uint64, e Entry) {
	old, replaced := x.bySerial.Set(serial, e)
	if replaced && x.idOf(old) == x.idOf(e) {
		return
	}
	if replaced {
		x.byTail.Delete(tail{endOf(x.idOf(old)), serial})
	}
	x.byTail.Set(tail{endOf(x.idOf(e)), serial})
}

// Remove removes an entry, if it is there.
func (x *Index[ID, Entry]) Remove(serial uint64) {
	if old, removed := x.bySerial.Delete(serial); removed {
		x.byTail.Delete(tail{endOf(x.idOf(old)), serial})
	}
}

// Get returns the entry with that whole id, or the zero one.
func (x *Index[ID, Entry]) Get(id ID) (found Entry) {
	for other, e := range x.EndingIn(string(id)) {
		if other == id {
			return e
		}
	}
	return found
}

// Last returns the entry with the highest serial, if there is any.
func (x *Index[ID, Entry]) Last() (serial uint64, e Entry, found bool) { return x.bySerial.Max() }

// Ascend implements [Serials].
func (x *Index[ID, Entry]) Ascend(from uint64, visit func(serial uint64, e Entry) bool) {
	x.bySerial.Ascend(from, visit)
}

// EndingIn yields each entry whose id has that suffix, with its id.
func (x *Index[ID, Entry]) EndingIn(suffix string) iter.Seq2[ID, Entry] {
	return func(yield func(ID, Entry) bool) {
		first := endOf(suffix)
		last := first | math.MaxUint64>>(8*min(len(suffix), endBytes))
		x.byTail.Ascend(tail{end: first}, func(t tail) bool {
			if t.end > last {
				return false
			}
			e, _ := x.bySerial.Get(t.serial)
			id := x.idOf(e)
			return !strings.HasSuffix(string(id), suffix) || yield(id, e)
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
