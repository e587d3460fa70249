package console

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
)

const (
	// pageRows bounds every list, so that a page costs a browser the same in any fleet.
	pageRows = 50
	// cellBytes is how much of a text a list has.
	cellBytes = 300
)

// row is a live session as a list shows it.
type row struct {
	ID        wire.SessionID `json:"id"`
	Agent     wire.Agent     `json:"agent"`
	Status    wire.Status    `json:"status"`
	StartedAt time.Time      `json:"started_at"`
	Title     string         `json:"title,omitzero"`
	Note      string         `json:"note,omitzero"`
	Expiring  bool           `json:"expiring,omitzero"`
	Stalled   bool           `json:"stalled,omitzero"`
	Retiring  bool           `json:"retiring,omitzero"`
	Item      wire.ItemID    `json:"item,omitzero"`
	SpawnedBy wire.Agent     `json:"spawned_by,omitzero"`
	// Holds is the first of the Held resources that it has a lease on.
	Holds wire.Resource `json:"holds,omitzero"`
	Held  int           `json:"held"`
}

func (s *scene) row(id wire.SessionID) row {
	session, _ := s.Session(id)
	parent, _ := s.Session(session.Parent)
	held := s.leased.span(bySession, func(h *holding) int { return cmp.Compare(h.Session, id) })
	var holds wire.Resource
	if held.length > 0 {
		holds = held.at(0).Resource
	}
	return row{
		ID: session.ID, Agent: session.Agent, Status: session.Status, StartedAt: session.StartedAt,
		Title: wire.CutText(session.Title, cellBytes), Note: wire.CutText(session.Note, cellBytes),
		Expiring: session.Expiring, Retiring: session.Retiring != nil, Item: session.Item, SpawnedBy: parent.Agent,
		Stalled: session.Stalled, Holds: holds, Held: held.length,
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
func windowOf[S, T any](entries list[S], from string, show func(S) T) window[T] {
	first, _ := strconv.Atoi(from) // Anything else is the start.
	first = max(0, min(first, entries.length-1)) / pageRows * pageRows
	page := window[T]{From: first, Size: pageRows, Total: entries.length}
	for i := first; i < min(first+pageRows, entries.length); i++ {
		page.Rows = append(page.Rows, show(entries.at(i)))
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
	var found list[*listed]
	var statuses map[wire.Status]int
	if len(words) > 0 {
		found, statuses = s.search(words, status)
	} else {
		found, statuses = s.withStatus(status), s.countStatuses()
	}
	return roster{windowOf(found, from, func(session *listed) row { return s.row(session.ID) }), statuses}
}

// withStatus returns the sessions that have a status, or with none given all.
func (s *scene) withStatus(status wire.Status) list[*listed] {
	if status == "" {
		return s.sessions.all(byAgent)
	}
	return s.sessions.span(byStatus, hasStatus(status))
}

func hasStatus(status wire.Status) func(*listed) int {
	return func(session *listed) int { return cmp.Compare(session.Status, status) }
}

func (s *scene) countStatuses() map[wire.Status]int {
	statuses, all := map[wire.Status]int{}, s.sessions.all(byStatus)
	for i := 0; i < all.length; {
		status := all.at(i).Status
		statuses[status] = s.sessions.span(byStatus, hasStatus(status)).length
		i += statuses[status]
	}
	return statuses
}

func (s *scene) search(words search, status wire.Status) (list[*listed], map[wire.Status]int) {
	statuses, finds := map[wire.Status]int{}, s.finder(words)
	found := s.sessions.where(func(session *listed) bool {
		if !finds(session.ID, session.Agent) {
			return false
		}
		statuses[session.Status]++
		return status == "" || status == session.Status
	})
	return listOf(found), statuses
}

func readRoster(w *watch, r *http.Request) (roster, error) {
	s, err := w.latest(r.Context())
	if err != nil {
		return roster{}, err
	}
	return s.roster(searchOf(r), wire.Status(r.FormValue("status")), r.FormValue("from")), nil
}
