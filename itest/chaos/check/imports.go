package check

import (
	"cmp"
	"fmt"

	"github.com/muster/muster/pkg/wire"
)

// ImportsAreWhole checks W4: an add or an import leaves each of its items once, or none of
// them, as its answer says, and no worker is given an item of an import that is not whole.
func ImportsAreWhole(e *Evidence) error {
	siblings := map[string][]string{}
	for _, c := range e.Calls {
		for _, title := range c.Titles {
			siblings[title] = c.Titles
		}
	}
	kept := map[string]wire.ItemID{}
	count := func(titles []string) (n int) {
		for _, title := range titles {
			if kept[title] != "" {
				n++
			}
		}
		return n
	}
	for _, f := range e.Facts() {
		if f.Item == nil {
			continue
		}
		switch title := f.Item.Title; {
		case f.Type == wire.FactWorkAdded && kept[title] != "":
			return fmt.Errorf("fact %d adds %q a second time", f.N, title)
		case f.Type == wire.FactWorkAdded:
			kept[title] = f.Item.ID
		case f.Type == wire.FactWorkForgotten:
			delete(kept, title)
		case f.Type == wire.FactWorkTaken && count(siblings[title]) < len(siblings[title]):
			return fmt.Errorf("fact %d gives out %q, though its import is not whole", f.N, title)
		}
	}
	for _, c := range e.Calls {
		n := count(c.Titles)
		whole, none := n == len(c.Titles) && (c.OK() || c.InDoubt), n == 0 && !c.OK()
		if len(c.Titles) > 0 && !whole && !none {
			return fmt.Errorf("%d of %d items are kept after: %s", n, len(c.Titles), describe(c))
		}
		for i, id := range c.Reply.IDs {
			if i >= len(c.Titles) || kept[c.Titles[i]] != id {
				return fmt.Errorf("an import was told of item %s, which is not its own: %s", id, describe(c))
			}
		}
	}
	bad := func(c Call) bool { return c.Code == wire.CodeNotFound && len(c.Titles) > 1 }
	return cmp.Or(need(e.anyCall(wire.WorkAdd, repeated), "an add whose reply was lost"),
		need(e.anyCall(wire.WorkImport, repeated), "an import whose reply was lost"),
		need(e.anyCall(wire.WorkImport, bad), "an import that was refused"))
}
