package console

import (
	"net/http"
	"strings"
	"sync"
)

// maxParts is how many searches and filters of one listing are kept.
const maxParts = 64

// filters are the parts of a list that a page can ask for by name. They may overlap.
type filters[T any] map[string]func(*T) bool

// listKind says how a list is searched and filtered. Text returns what a row can be found by.
type listKind[T any] struct {
	text    func(*T) []string
	filters filters[T]
}

// listing is a list that pages share, and so nothing may alter. It keeps
// what each search and filter left of it, so that only the first to ask pays for a pass.
type listing[T any] struct {
	listKind[T]
	rows []*T

	mu    sync.Mutex
	parts map[string]*listing[T]
	// texts has the text of each row, in lower case. The first search builds it.
	texts []string
}

func (k listKind[T]) of(values []T) *listing[T] {
	l := &listing[T]{listKind: k, rows: make([]*T, len(values))}
	for i := range values {
		l.rows[i] = &values[i]
	}
	return l
}

// part returns the rows that pick chooses. It must choose the same whenever the name is the same.
func (l *listing[T]) part(name string, pick func() []*T) *listing[T] {
	l.mu.Lock()
	defer l.mu.Unlock()
	if part := l.parts[name]; part != nil {
		return part
	}
	if l.parts == nil || len(l.parts) == maxParts {
		l.parts = map[string]*listing[T]{}
	}
	l.parts[name] = &listing[T]{listKind: l.listKind, rows: pick()}
	return l.parts[name]
}

// where is the [listing.part] that keep accepts.
func (l *listing[T]) where(name string, keep func(*T) bool) *listing[T] {
	return l.part(name, func() (kept []*T) {
		for _, row := range l.rows {
			if keep(row) {
				kept = append(kept, row)
			}
		}
		return kept
	})
}

func (l *listing[T]) search(words search) *listing[T] {
	if len(words) == 0 {
		return l
	}
	return l.part("search "+strings.Join(words, " "), func() (found []*T) {
		for _, row := range l.rows[len(l.texts):] {
			l.texts = append(l.texts, strings.ToLower(strings.Join(l.text(row), " ")))
		}
		for i, text := range l.texts {
			if words.finds(text) {
				found = append(found, l.rows[i])
			}
		}
		return found
	})
}

func (l *listing[T]) window(from string) window[T] {
	return windowOf(listOf(l.rows), from, func(row *T) T { return *row })
}

// filtered is one page of what a search and a filter leave of a list.
type filtered[T any] struct {
	window[T]
	// Listed counts the whole list, and Found what the search found. Counts has how many of those pass each filter.
	Listed int            `json:"listed"`
	Found  int            `json:"found"`
	Counts map[string]int `json:"counts"`
}

// page answers a request's q, show and from.
func (l *listing[T]) page(r *http.Request) filtered[T] {
	found := l.search(searchOf(r))
	page, shown := filtered[T]{Listed: len(l.rows), Found: len(found.rows), Counts: map[string]int{}}, found
	for name, passes := range l.filters {
		passed := found.where("show "+name, passes)
		page.Counts[name] = len(passed.rows)
		if name == r.FormValue("show") {
			shown = passed
		}
	}
	page.window = shown.window(r.FormValue("from"))
	return page
}
