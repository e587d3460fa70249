// Package text makes agents' text safe for a terminal.
package text

import (
	"strconv"
	"strings"
	"unicode"
)

// Safe spells out whatever could move the cursor, end a line or reorder text.
func Safe(s string) string {
	var out strings.Builder
	for _, r := range s {
		if Unsafe(r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// Unsafe reports whether [Safe] spells r out.
func Unsafe(r rune) bool {
	if ' ' <= r && r <= '~' {
		return false
	}
	return unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control)
}
