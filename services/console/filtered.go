package console

import (
	"net/http"
	"strings"
)

// filters are the parts of a list that a page can ask for by name. They may overlap.
type filters[T any] map[string]func(*T) bool

// filtered is one page of what a search and a filter leave of a list.
type filtered[T any] struct {
	window[T]
	// Listed counts the whole list, and Found what the search found. Counts has how many of those pass each filter.
	Listed int            `json:"listed"`
	Found  int            `json:"found"`
	Counts map[string]int `json:"counts"`
}

// filter answers a request's q, show and from. Text returns what a row can be found by.
func filter[T any](r *http.Request, all []T, text func(*T) []string, by filters[T]) filtered[T] {
	words, chosen := searchOf(r), by[r.FormValue("show")]
	result := filtered[T]{Listed: len(all), Counts: map[string]int{}}
	var kept []*T
	for i := range all {
		row := &all[i]
		if len(words) > 0 && !words.finds(strings.ToLower(strings.Join(text(row), " "))) {
			continue
		}
		result.Found++
		for name, passes := range by {
			if passes(row) {
				result.Counts[name]++
			}
		}
		if chosen == nil || chosen(row) {
			kept = append(kept, row)
		}
	}
	result.window = windowOf(listOf(kept), r.FormValue("from"), func(row *T) T { return *row })
	return result
}
