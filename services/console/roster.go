package console

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

const (
	// pageRows bounds every list, so that a page costs a browser the same in any fleet.
	pageRows = 50
	// cellBytes is how much of a text a list has.
	cellBytes = 300
)

// scene is one view, with indexes that are built when a page first needs them.
type scene struct {
	*muster.View
	// sorted has the sessions by agent, and then by age.
	sorted func() []*wire.Session
	held   func() map[wire.SessionID][]wire.Resource
	// words has all that each of sorted can be found by, in lower case.
	words func() []string
}

func newScene(view *muster.View) *scene {
	s := &scene{View: view}
	s.sorted = sync.OnceValue(func() (sorted []*wire.Session) {
		sessions := view.Sessions()
		for i := range sessions {
			sorted = append(sorted, &sessions[i])
		}
		slices.SortFunc(sorted, func(a, b *wire.Session) int {
			return cmp.Or(cmp.Compare(a.Agent, b.Agent), cmp.Compare(a.Serial, b.Serial))
		})
		return sorted
	})
	s.held = sync.OnceValue(func() map[wire.SessionID][]wire.Resource {
		held := map[wire.SessionID][]wire.Resource{}
		for _, lease := range view.Leases() {
			held[lease.Session] = append(held[lease.Session], lease.Resources...)
		}
		return held
	})
	s.words = sync.OnceValue(func() (words []string) {
		for _, session := range s.sorted() {
			own := []string{
				string(session.Agent), string(session.ID), string(session.Status), string(session.Seat),
				session.Title, session.Note,
			}
			for key, value := range session.Labels {
				own = append(own, key+"="+value)
			}
			for _, resource := range s.held()[session.ID] {
				own = append(own, string(resource))
			}
			words = append(words, strings.ToLower(strings.Join(own, " ")))
		}
		return words
	})
	return s
}

// row is a live session as a list shows it.
type row struct {
	ID        wire.SessionID `json:"id"`
	Agent     wire.Agent     `json:"agent"`
	Status    wire.Status    `json:"status"`
	StartedAt time.Time      `json:"started_at"`
	Title     string         `json:"title,omitzero"`
	Note      string         `json:"note,omitzero"`
	Expiring  bool           `json:"expiring,omitzero"`
	Retiring  bool           `json:"retiring,omitzero"`
	Item      wire.ItemID    `json:"item,omitzero"`
	SpawnedBy wire.Agent     `json:"spawned_by,omitzero"`
	// Holds is the first of the Held resources that it has a lease on.
	Holds wire.Resource `json:"holds,omitzero"`
	Held  int           `json:"held"`
}

func (s *scene) row(session *wire.Session) row {
	parent, _ := s.Session(session.Parent)
	held := s.held()[session.ID]
	return row{
		ID: session.ID, Agent: session.Agent, Status: session.Status, StartedAt: session.StartedAt,
		Title: wire.CutText(session.Title, cellBytes), Note: wire.CutText(session.Note, cellBytes),
		Expiring: session.Expiring, Retiring: session.Retiring != nil, Item: session.Item, SpawnedBy: parent.Agent,
		Holds: cmp.Or(held...), Held: len(held),
	}
}

// window is one page of a list.
type window[T any] struct {
	Rows  []T `json:"rows"`
	From  int `json:"from"`
	Size  int `json:"size"`
	Total int `json:"total"`
}

// windowOf shows the page with the row at from, or the last if the list has shrunk.
func windowOf[S, T any](list []S, from string, show func(S) T) window[T] {
	first, _ := strconv.Atoi(from) // Anything else is the start.
	first = max(0, min(first, len(list)-1)) / pageRows * pageRows
	page := window[T]{From: first, Size: pageRows, Total: len(list)}
	for _, entry := range list[first:min(first+pageRows, len(list))] {
		page.Rows = append(page.Rows, show(entry))
	}
	return page
}

// search is words that must all be found.
type search []string

func searchOf(r *http.Request) search { return strings.Fields(strings.ToLower(r.FormValue("q"))) }

func (s search) finds(lowerText string) bool {
	return !slices.ContainsFunc(s, func(word string) bool { return !strings.Contains(lowerText, word) })
}

type roster struct {
	window[row]
	// Statuses counts what the search found, before it was narrowed to one of them.
	Statuses map[wire.Status]int `json:"statuses"`
}

func (s *scene) roster(words search, status wire.Status, from string) roster {
	var found []*wire.Session
	statuses := map[wire.Status]int{}
	for i, session := range s.sorted() {
		if len(words) > 0 && !words.finds(s.words()[i]) {
			continue
		}
		statuses[session.Status]++
		if status == "" || status == session.Status {
			found = append(found, session)
		}
	}
	return roster{windowOf(found, from, s.row), statuses}
}

func readRoster(w *watch, r *http.Request) (roster, error) {
	s, err := w.latest(r.Context())
	if err != nil {
		return roster{}, err
	}
	return s.roster(searchOf(r), wire.Status(r.FormValue("status")), r.FormValue("from")), nil
}
