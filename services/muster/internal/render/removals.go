package render

import "github.com/muster/muster/pkg/wire"

// RemovalList is what one command removed.
type RemovalList struct {
	Removals []wire.Removal `json:"removals"`
}

// ItemsRemoved gives each whole id, since only that finds the item in the log from now on.
func (s *Screen) ItemsRemoved(list RemovalList) {
	for _, removal := range list.Removals {
		s.Line("Removed item %s.", removalDetail(removal))
	}
}

func removalDetail(removal wire.Removal) string {
	family := when(removal.Descendants > 0, "with "+count(removal.Descendants, "item")+" beneath it")
	return join(" ", titled(string(removal.Item), removal.Title), family)
}
