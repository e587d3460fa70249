package work

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/work/items"
)

// moment is an item's start or its end. A start comes after its prerequisites' ends and its parent's start. An end
// comes after its own start and its children's ends. So an ancestor or a descendant as a prerequisite makes a cycle
// too.
type moment struct {
	id  wire.ItemID
	end bool
}

// cycleSearch looks for a cycle that some new or changed items would make. There is none without them.
type cycleSearch struct {
	*backlog
	changed map[wire.ItemID]*wire.Item
	// adopted has the new children of each item.
	adopted map[wire.ItemID][]wire.ItemID
	// harmless reports whether a moment of an unchanged item is known not to come after any of a changed one.
	harmless func(*entry, moment) bool

	path    []moment
	visited map[moment]bool // False while it is on the path.
}

func (s *cycleSearch) item(id wire.ItemID) *wire.Item {
	if item := s.changed[id]; item != nil {
		return item
	}
	if e := s.entries[id]; e != nil {
		return e.item
	}
	return nil
}

func (s *cycleSearch) before(m moment) (earlier []moment) {
	item, e := s.item(m.id), s.entries[m.id]
	if item == nil || item.State == wire.ItemDone || s.changed[m.id] == nil && s.harmless(e, m) {
		return nil
	}
	if !m.end {
		for _, id := range items.Prerequisites(item) {
			earlier = append(earlier, moment{id, true})
		}
		return append(earlier, moment{item.Parent, false})
	}
	earlier = append(earlier, moment{m.id, false})
	for _, id := range s.adopted[m.id] {
		earlier = append(earlier, moment{id, true})
	}
	if e != nil {
		for child := range e.children() {
			earlier = append(earlier, moment{child.item.ID, true})
		}
	}
	return earlier
}

// from returns a cycle that can be reached from a moment, or nil.
func (s *cycleSearch) from(m moment) []moment {
	if s.visited == nil {
		s.visited = map[moment]bool{}
	}
	if left, visited := s.visited[m]; left {
		return nil
	} else if visited {
		return s.path[slices.Index(s.path, m):]
	}
	s.visited[m], s.path = false, append(s.path, m)
	for _, earlier := range s.before(m) {
		if cycle := s.from(earlier); cycle != nil {
			return cycle
		}
	}
	s.visited[m], s.path = true, s.path[:len(s.path)-1]
	return nil
}

// refusal names the links of a cycle, or the first few and the last.
func (s *cycleSearch) refusal(cycle []moment) error {
	const named = 8
	var links []string
	for i, m := range cycle {
		next := cycle[(i+1)%len(cycle)]
		how := "comes after"
		switch {
		case m.end && !next.end:
			continue
		case m.end:
			how = "is the parent of"
		case !next.end:
			how = "is a child of"
		}
		links = append(links, fmt.Sprint(s.name(m.id), " ", how, " ", s.name(next.id)))
	}
	if more := len(links) - named; more > 1 {
		links = append(links[:named-1], fmt.Sprintf("%d more", more), links[len(links)-1])
	}
	return wire.Errorf(wire.CodeInvalid, "that would make a cycle, which could never finish: %s",
		strings.Join(links, "; "))
}

func (s *cycleSearch) name(id wire.ItemID) string {
	item := s.item(id)
	if e := s.entries[id]; item.Key == "" && (e == nil || e.item == nil) { // Its id would mean nothing.
		return fmt.Sprintf("%q", wire.CutText(item.Title, 60))
	}
	return items.Name(item)
}
