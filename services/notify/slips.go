package notify

import (
	"regexp"
	"strings"
	"unicode"
)

// A slip is a fault in how a line was written, which its writer may be unable to see.

const (
	strayReturn = "has a carriage return inside it; remove that, or make it a line end"
	notASCII    = "has a character that is not plain ASCII, such as a curly quote or an invisible space; type it again"
)

var inlineComment = regexp.MustCompile(`(^|[\s"'])#`)

// keySlip says why a line sets no variable of a webhook.
func keySlip(key string) string {
	switch {
	case strings.Contains(key, "\r"):
		return strayReturn
	case strings.ContainsFunc(key, isNotASCII):
		return notASCII
	case variable.MatchString(key):
		return "has no = and no value"
	case variable.MatchString(strings.ToUpper(key)):
		return "must have the variable's name in capitals"
	}
	return "must be a # comment, or NAME=VALUE for " + expected
}

// valueSlip says why a value that was refused may look right, or returns "".
func valueSlip(value string) string {
	switch {
	case strings.Contains(value, "\r"):
		return strayReturn
	case inlineComment.MatchString(value):
		return "has a comment after its value; put that on a line of its own"
	case strings.ContainsFunc(value, isNotASCII):
		return notASCII
	case strings.Trim(value, `"'`) != value:
		return "has a quote that is unmatched, or was taken as part of the value; remove it"
	}
	return ""
}

func isNotASCII(r rune) bool { return r > unicode.MaxASCII }
