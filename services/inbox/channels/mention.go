package channels

import (
	"iter"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/muster/muster/pkg/wire"
)

// names yields each name that a text has after an @, other than in an e-mail address, a URL, a path or a longer word.
// Hyphens and underscores may be punctuation, so each comes with the shorter spellings that it may stand for.
func names(text string) iter.Seq[[]wire.Agent] {
	return func(yield func([]wire.Agent) bool) {
		for word := range strings.FieldsSeq(text) {
			word, _, _ = strings.Cut(word, "://")
			for at := range len(word) {
				if word[at] != '@' {
					continue
				}
				rest := strings.TrimLeftFunc(word[at+1:], inName)
				name := word[at+1 : len(word)-len(rest)]
				if name != "" && standsAlone(word[:at], rest) && !yield(spellings(strings.ToLower(name))) {
					return
				}
			}
		}
	}
}

func inName(r rune) bool { return r < utf8.RuneSelf && (inWord(r) || r == '-' || r == '_') }

// inWord leaves out the scripts that put no spaces between words.
func inWord(r rune) bool {
	return unicode.In(r, unicode.Letter, unicode.Digit, unicode.Mn) &&
		!unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai)
}

// standsAlone reports whether an @name between these is a mention.
func standsAlone(before, after string) bool {
	previous, _ := utf8.DecodeLastRuneInString(before)
	next, _ := utf8.DecodeRuneInString(after)
	domain, dotted := strings.CutPrefix(after, ".")
	afterDot, _ := utf8.DecodeRuneInString(domain)
	address := before != "" && dotted && inName(afterDot)
	// A slash between two mentions is no path.
	inPath := previous == '/' && !strings.Contains(before, "@") || next == '/' && !strings.HasPrefix(after, "/@")
	return !inWord(previous) && !inWord(next) && !address && !inPath
}

// spellings returns the longest first.
func spellings(name string) []wire.Agent {
	beforeDash, _, _ := strings.Cut(name, "--")
	return []wire.Agent{wire.Agent(name), wire.Agent(strings.TrimRight(name, "-_")), wire.Agent(beforeDash)}
}
