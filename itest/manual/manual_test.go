package manual

import (
	"io/fs"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
)

const maxPages, maxWords = 13, 20_000

var clone = os.DirFS("../..")

// pages returns the files that match, and wants some for each pattern.
func pages(t *testing.T, patterns ...string) (found []string) {
	t.Helper()
	for _, pattern := range patterns {
		matches := rig.Must(fs.Glob(clone, pattern))(t)
		if len(matches) == 0 {
			t.Fatalf("nothing matches %s", pattern)
		}
		found = slices.Concat(found, matches)
	}
	return found
}

func read(t *testing.T, page string) string {
	t.Helper()
	return string(rig.Must(fs.ReadFile(clone, page))(t))
}

func TestManualStaysShort(t *testing.T) {
	manual, words := pages(t, "README.md", "docs/*.md"), 0
	for _, page := range manual {
		words += len(strings.Fields(read(t, page)))
	}
	if len(manual) > maxPages || words > maxWords {
		t.Errorf("the manual has %d pages and %d words, and may have %d and %d", len(manual), words, maxPages, maxWords)
	}
}

func TestCommandsAreInTheBlocksThatTestsRun(t *testing.T) {
	otherwise := regexp.MustCompile("(?m)^ *(```(bash|shell|zsh|console)|\\$ .*)$")
	for _, page := range pages(t, "README.md", "docs/*.md") {
		if line := otherwise.FindString(read(t, page)); line != "" {
			t.Errorf("%s has %q; put commands in an sh block, and their output in a text block", page, line)
		}
	}
}
