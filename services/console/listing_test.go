package console

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strconv"
	"testing"
)

// countedNumbers lists 0 to 999, and counts each look at one of them.
func countedNumbers(looks *int) *listing[int] {
	kind := listKind[int]{
		text:    func(n *int) []string { *looks++; return []string{"No", strconv.Itoa(*n)} },
		filters: filters[int]{"even": func(n *int) bool { *looks++; return *n%2 == 0 }},
	}
	numbers := make([]int, 1000)
	for i := range numbers {
		numbers[i] = i
	}
	return kind.of(numbers)
}

func pageOf(l *listing[int], query string) string {
	page := l.page(httptest.NewRequest(http.MethodGet, "/?"+query, nil))
	return fmt.Sprintf("%v of %d, found %d, even %d", page.Rows[:min(2, len(page.Rows))], page.Total, page.Found,
		page.Counts["even"])
}

func TestAListingIsSearchedFilteredAndPaged(t *testing.T) {
	numbers := countedNumbers(new(int))
	for query, want := range map[string]string{
		"":                   "[0 1] of 1000, found 1000, even 500",
		"show=unknown":       "[0 1] of 1000, found 1000, even 500",
		"show=even&from=50":  "[100 102] of 500, found 1000, even 500",
		"from=5000":          "[950 951] of 1000, found 1000, even 500",
		"q=nO+99":            "[99 199] of 19, found 19, even 5",
		"q=99&show=even":     "[990 992] of 5, found 19, even 5",
		"q=nothing&from=100": "[] of 0, found 0, even 0",
	} {
		if got := pageOf(numbers, query); got != want {
			t.Errorf("%q: got %s, want %s", query, got, want)
		}
	}
}

func TestOnlyTheFirstToAskPaysForAPassOverAListing(t *testing.T) {
	var looks int
	numbers := countedNumbers(&looks)
	pageOf(numbers, "")
	pageOf(numbers, "q=7")
	first := looks
	for _, query := range []string{"", "from=200", "show=even", "q=7", "q=7&show=even&from=50"} {
		pageOf(numbers, query)
	}
	if first == 0 || looks != first {
		t.Errorf("the first pages took %d looks, and the later ones %d more", first, looks-first)
	}
	for i := range 2 * maxParts {
		pageOf(numbers, fmt.Sprint("q=", i))
	}
	if len(numbers.parts) > maxParts {
		t.Errorf("it keeps %d searches", len(numbers.parts))
	}
}
