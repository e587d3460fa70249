package command

import (
	"slices"
	"strings"
	"unicode"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/text"
)

// Title returns a command line as a session's title, which everyone can read.
func Title(args []string) string {
	line := strings.ToValidUTF8(Line(text.Redact(args)), string(unicode.ReplacementChar))
	return wire.CutText(line, wire.MaxTitleBytes)
}

// Line returns the arguments as one would type them. Effects store it as
// their intent, so any change to it makes those in flight conflict.
func Line(args []string) string {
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
