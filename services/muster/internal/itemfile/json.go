package itemfile

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"
)

// cutting leaves these mistakes to [parse], which explains them.
var cutting = []jsontext.Options{jsontext.AllowDuplicateNames(true), jsontext.AllowInvalidUTF8(true)}

// isBlank counts a byte order mark as space: files that were joined have one where each began.
func isBlank(r rune) bool { return unicode.IsSpace(r) || r == '\ufeff' }

// isJSON tells JSON from a table, whose title may be such as "[Draft] Release".
func isJSON(text []byte) bool {
	text = bytes.TrimPrefix(bytes.TrimLeftFunc(text, isBlank), []byte("["))
	text = bytes.TrimLeftFunc(text, isBlank)
	return len(text) == 0 || text[0] == '{' || text[0] == ']'
}

// cursor is the text that is yet to be read, and the line where that begins.
type cursor struct {
	rest []byte
	line int
}

func (c *cursor) advance(size int) {
	c.line += bytes.Count(c.rest[:size], []byte("\n"))
	c.rest = c.rest[size:]
}

func (c *cursor) skipBlanks() {
	c.advance(len(c.rest) - len(bytes.TrimLeftFunc(c.rest, isBlank)))
}

// take passes over a mark and the blanks after it, if the mark is next.
func (c *cursor) take(mark byte) bool {
	if len(c.rest) == 0 || c.rest[0] != mark {
		return false
	}
	c.advance(1)
	c.skipBlanks()
	return true
}

// readJSON reads one array of objects, or objects one after another.
func readJSON(text []byte, add addFunc) error {
	c := &cursor{rest: text, line: 1}
	c.skipBlanks()
	if opened := c.line; c.take('[') {
		return c.readArray(opened, add)
	}
	for len(c.rest) > 0 {
		if err := c.readObject(add); err != nil {
			return err
		}
	}
	return nil
}

func (c *cursor) readArray(opened int, add addFunc) error {
	for separated := true; !c.take(']'); separated = c.take(',') {
		if len(c.rest) == 0 {
			return &lineError{opened, invalidf("the array that begins here has no ]; is the file cut short?")}
		}
		if !separated {
			return &lineError{c.line, invalidf("it is not valid JSON: a comma or ] must come before %s", c.next())}
		}
		if err := c.readObject(add); err != nil {
			return err
		}
	}
	if len(c.rest) > 0 {
		return &lineError{c.line, invalidf("%s comes after the array's end; put all items in one array", c.next())}
	}
	return nil
}

func (c *cursor) readObject(add addFunc) error {
	if c.rest[0] != '{' {
		return &lineError{c.line, invalidf(`it must be a JSON object, not %s; put one item on each line, `+
			`as in {"title":"Fix it"}, or all in one array`, c.next())}
	}
	object, err := jsontext.NewDecoder(bytes.NewBuffer(c.rest), cutting...).ReadValue()
	if err != nil {
		return &lineError{c.line, invalidf("it is not valid JSON: %s", c.explain(err))}
	}
	line := c.line
	c.advance(len(object))
	c.skipBlanks()
	return add(line, object)
}

// explain says what is wrong with the next object, and on which line if that is not its first.
func (c *cursor) explain(err error) string {
	broken, ok := errors.AsType[*jsontext.SyntacticError](err)
	if !ok || errors.Is(err, io.ErrUnexpectedEOF) {
		return "the file ends before the item does"
	}
	there := *c
	there.advance(int(broken.ByteOffset))
	if there.line == c.line {
		return fmt.Sprintf("at %s, %v", there.next(), broken.Err)
	}
	return fmt.Sprintf("on line %d, at %s, %v", there.line, there.next(), broken.Err)
}

// next quotes what remains of the line.
func (c *cursor) next() string {
	line, _, _ := bytes.Cut(c.rest, []byte("\n"))
	return quote(string(bytes.TrimSpace(line)))
}

// quote keeps a user's text short, and harmless to a terminal.
func quote(text string) string {
	quoted := fmt.Sprintf("%.40q", text)
	if quoted != fmt.Sprintf("%.41q", text) {
		quoted += "..."
	}
	return quoted
}
