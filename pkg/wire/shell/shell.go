// Package shell writes commands as a person would type them. It serves this module alone, and its API may change.
package shell

import (
	"slices"
	"strings"
	"unicode"
)

// Line quotes whichever arguments a POSIX shell would not take as they are. Effects store it as
// their intent, so any change to it makes those in flight conflict.
func Line(args ...string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=@%:,./", r)
	}
	words := slices.Clone(args)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, special) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}
