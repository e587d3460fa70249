package work

import (
	"cmp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/tidwall/btree"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/index"
	"github.com/muster/muster/services/internal/txn"
	"github.com/muster/muster/services/work/items"
)

// itemList is a request for items with the snapshot that answers it, outside the loop.
type itemList struct {
	viewer
	request *wire.ItemsRequest
	parent  wire.ItemID
	words   []string
}

func (b *backlog) list(tx *txn.Tx, r *wire.ItemsRequest) (func() (wire.Items, error), error) {
	l := itemList{viewer: b.viewer(tx).snapshot(), request: r, words: strings.Fields(strings.ToLower(r.Search))}
	if r.Parent != "" {
		e, err := b.find(r.Parent)
		if err != nil {
			return nil, err
		}
		l.parent = e.item.ID
	}
	limit, bytes := *cmp.Or(r.Limit, new(100)), b.core.PageBytes()
	return func() (reply wire.Items, err error) {
		candidates, start := l.candidates(), r.Page
		if r.Newest {
			sorted := l.newestFirst(candidates)
			candidates, reply.Total = sorted, len(sorted)
			start = cmp.Or(start, wire.Page(strconv.Itoa(r.Offset)))
		}
		reply.Items, reply.NextPage, err = index.Page(candidates, start, limit, bytes, l.show)
		return reply, err
	}, nil
}

// candidates returns the items that may match.
func (l itemList) candidates() index.Serials[*wire.Item] {
	var few btree.Map[uint64, *wire.Item]
	switch {
	case len(l.request.IDs) > 0:
		for _, id := range l.request.IDs {
			if item := l.byID.Get(id); item != nil {
				few.Set(item.Serial, item)
			}
		}
	case l.request.Unknown:
		l.annexes.Scan(func(serial uint64, a annex) bool {
			if a.unknown != nil {
				few.Set(serial, a.item)
			}
			return true
		})
	default:
		return l.byID
	}
	return &few
}

func (l itemList) show(stored *wire.Item) *wire.Item {
	if !l.keeps(stored) {
		return nil
	}
	return l.view(stored)
}

func (l itemList) keeps(stored *wire.Item) bool {
	return (l.parent == "" || l.parent == stored.Parent) &&
		(!l.request.Unknown || l.annexOf(stored).unknown != nil) &&
		matches(l.shown(stored), l.request) && hasWords(stored, l.words)
}

func matches(item *wire.Item, r *wire.ItemsRequest) bool {
	return (r.Queue == "" || r.Queue == item.Queue) &&
		(len(r.States) == 0 || slices.Contains(r.States, item.State)) &&
		(r.WaitingFor == "" || r.WaitingFor == item.WaitingFor) &&
		(r.BlockedBy == "" || r.BlockedBy == item.BlockedBy) &&
		(!r.Own || item.HeldBy == "") && (!r.Stuck || item.Stuck) && (!r.Restored || item.Restored) &&
		(r.Agent == "" || r.Agent == item.Assignee || r.Agent == items.Last(item).Agent)
}

// minIDWord is the shortest word that is looked for in ids, since a shorter one is in many by chance.
const minIDWord = 6

// hasWords takes them in lower case.
func hasWords(item *wire.Item, words []string) bool {
	if len(words) == 0 {
		return true
	}
	title, key := strings.ToLower(item.Title), strings.ToLower(item.Key)
	for _, word := range words {
		inID := len(word) >= minIDWord && strings.Contains(string(item.ID), word)
		if !inID && !strings.Contains(title, word) && !strings.Contains(key, word) {
			return false
		}
	}
	return true
}

// dated is an item with its place in time, so that sorting many does not visit each again.
type dated struct {
	at     int64
	serial uint64
	item   *wire.Item
}

// positions has items under their places in a list, in place of their serials.
type positions []dated

// Ascend implements [index.Serials].
func (p positions) Ascend(from uint64, visit func(uint64, *wire.Item) bool) {
	for at := from; at < uint64(len(p)); at++ {
		if !visit(at, p[at].item) {
			return
		}
	}
}

func (l itemList) newestFirst(candidates index.Serials[*wire.Item]) (kept positions) {
	candidates.Ascend(0, func(_ uint64, item *wire.Item) bool {
		if l.keeps(item) {
			kept = append(kept, dated{addedOrFinished(item).UnixNano(), item.Serial, item})
		}
		return true
	})
	slices.SortFunc(kept, func(a, b dated) int {
		return cmp.Or(cmp.Compare(b.at, a.at), cmp.Compare(b.serial, a.serial))
	})
	return kept
}

func addedOrFinished(item *wire.Item) time.Time {
	if item.State.Finished() {
		return item.FinishedAt
	}
	return item.AddedAt
}
