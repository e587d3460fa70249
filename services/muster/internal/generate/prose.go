package main

import (
	"go/constant"
	"regexp"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire/units"
)

var (
	docLink = regexp.MustCompile(`\[(\w+)\]`)
	// sentTo is how a Go type says what the reference shows by other means.
	sentTo = regexp.MustCompile(`^\w+ is sent to [^.]*\. ?`)
	// capitalised matches a word, with what tells whether it begins a sentence and is that sentence's subject.
	capitalised = regexp.MustCompile(`(\. )?\b([A-Z]\w*)\b( (?:is|are|has|and|says|\w+s)\b|,)?`)
	copula      = regexp.MustCompile(`^(is|are|means that) `)
	wordStart   = regexp.MustCompile(`([a-z])([A-Z])`)
)

func snake(name string) string { return strings.ToLower(wordStart.ReplaceAllString(name, "${1}_${2}")) }

// pascal turns "agent.lease.acquire" or "given_item" into one capitalised word.
func pascal(name string) (joined string) {
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '.' || r == '_' }) {
		joined += strings.ToUpper(word[:1]) + word[1:]
	}
	return joined
}

func oneLine(text string) string { return strings.Join(strings.Fields(text), " ") }

func code(text string) string { return "`" + text + "`" }

// describe turns the comment of a type or a constant into words for a reader who has no Go.
func (s *source) describe(d *declaration) string {
	return s.resolveLinks(withoutSubject(sentTo.ReplaceAllString(d.doc, ""), d.name))
}

// withoutSubject drops the name that a Go comment begins with, unless the comment is about others too.
func withoutSubject(doc, name string) string {
	rest, ok := strings.CutPrefix(doc, name+" ")
	if !ok || strings.HasPrefix(rest, "and ") || strings.HasPrefix(rest, "times ") {
		return doc
	}
	rest = copula.ReplaceAllString(rest, "")
	return strings.ToUpper(rest[:1]) + rest[1:]
}

// describeField gives the fields that a comment names their names in JSON.
func (s *source) describeField(doc string, siblings []field) string {
	doc = s.resolveLinks(doc)
	var out strings.Builder
	end := 0
	for _, at := range capitalised.FindAllStringSubmatchIndex(doc, -1) {
		const stop, word, verb = 2, 4, 6
		beginsSentence := at[word] == 0 || at[stop] >= 0
		for _, f := range siblings {
			if f.Name == doc[at[word]:at[word+1]] && (!beginsSentence || at[verb] >= 0 || at[word] == 0) {
				out.WriteString(doc[end:at[word]] + code(f.key))
				end = at[word+1]
				break
			}
		}
	}
	return out.String() + doc[end:]
}

func (s *source) resolveLinks(doc string) string {
	return docLink.ReplaceAllStringFunc(doc, func(link string) string {
		d := s.of(strings.Trim(link, "[]"))
		switch {
		case d.value == nil:
			return strings.ReplaceAll(snake(d.name), "_", " ")
		case d.value.Kind() == constant.String:
			return code(d.text())
		}
		return s.quantity(d)
	})
}

// quantity returns a numeric constant with its unit.
func (s *source) quantity(d *declaration) string {
	n := s.number(d.name)
	switch {
	case d.typeName == "time.Duration":
		return duration(n)
	case strings.HasSuffix(d.name, "Bytes"):
		return units.Size(n)
	}
	return count(n)
}

func duration(millis int64) string { return units.Duration(time.Duration(millis) * time.Millisecond) }

// count writes a number with commas.
func count(n int64) string {
	digits := strconv.FormatInt(n, 10)
	for i := len(digits) - 3; i > 0 && digits[i-1] != '-'; i -= 3 {
		digits = digits[:i] + "," + digits[i:]
	}
	return digits
}
