package main

import (
	"fmt"
	"strings"
)

const tsColumns = 120

func tsUnion(values []any) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = fmt.Sprintf("%q", value)
	}
	return strings.Join(quoted, " | ")
}

// tsComment returns text as a doc comment in whole lines, or nothing if there is none.
func tsComment(indent, text string) string {
	if text == "" {
		return ""
	}
	text = strings.ReplaceAll(text, "*/", `*\/`)
	if line := indent + "/** " + text + " */"; len(line) <= tsColumns {
		return line + "\n"
	}
	lines := []string{indent + "/**", indent + " *"}
	for word := range strings.FieldsSeq(text) {
		if len(lines[len(lines)-1])+1+len(word) > tsColumns {
			lines = append(lines, indent+" *")
		}
		lines[len(lines)-1] += " " + word
	}
	return strings.Join(lines, "\n") + "\n" + indent + " */\n"
}
