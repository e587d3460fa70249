package channels

import (
	"iter"
	"strings"
)

// splitCode yields a text in pieces, with whether each is Markdown's code: a fenced block, or a span within a line.
func splitCode(text string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		fence := ""
		for line := range strings.Lines(text) {
			inBlock, bare := fence != "", strings.TrimSpace(line)
			switch {
			case !inBlock:
				fence = openingFence(bare)
			case strings.HasPrefix(bare, fence) && strings.Trim(bare, fence[:1]) == "":
				fence = ""
			}
			if inBlock && !yield(line, true) || !inBlock && !splitSpans(line, yield) {
				return
			}
		}
	}
}

// openingFence returns the backticks or tildes with which a line begins a block, if it does.
func openingFence(line string) string {
	for _, mark := range []string{"`", "~"} {
		if fence, rest := cutRun(line, mark); len(fence) >= 3 && !strings.Contains(rest, mark) {
			return fence
		}
	}
	return ""
}

// splitSpans takes backticks that nothing closes for prose.
func splitSpans(line string, yield func(string, bool) bool) bool {
	for {
		start := strings.IndexByte(line, '`')
		if start < 0 {
			return yield(line, false)
		}
		ticks, rest := cutRun(line[start:], "`")
		code, after, closed := strings.Cut(rest, ticks)
		if !yield(line[:start], false) || closed && !yield(code, true) {
			return false
		}
		line = rest
		if closed {
			line = after
		}
	}
}

func cutRun(s, mark string) (run, rest string) {
	rest = strings.TrimLeft(s, mark)
	return s[:len(s)-len(rest)], rest
}
