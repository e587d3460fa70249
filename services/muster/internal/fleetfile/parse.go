package fleetfile

import (
	"bytes"
	"errors"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/pelletier/go-toml/v2/unstable"
)

// origin is how a table or an array came to be, which in TOML decides what may add to it.
type origin uint8

const (
	byValue  origin = iota // Whole, after an equals sign.
	byHeader               // [a], or [[a]].
	byPrefix               // The a of [a.b].
	byDots                 // The a of a.b = 1.
)

// maxKeyParts is far more than any key of the file has.
const maxKeyParts = 16

// parser builds values from the library's expressions. The library's own decoder keeps no lines, stops at the first
// mistake, and takes time that grows with the square of the number of tables.
type parser struct {
	*mistakes
	toml       unstable.Parser
	lineStarts []int
}

// parse returns nil if the text is not TOML. A key that is given twice is a mistake, and keeps its first value.
func parse(text []byte, found *mistakes) *value {
	p := &parser{mistakes: found}
	offset := 0
	for line := range bytes.Lines(text) {
		p.lineStarts, offset = append(p.lineStarts, offset), offset+len(line)
		if !utf8.Valid(line) || bytes.IndexByte(line, 0) >= 0 {
			p.add(place{line: len(p.lineStarts)}, "it is not UTF-8 text; save the file as UTF-8")
			return nil
		}
	}
	root := &value{kind: unstable.Table, origin: byHeader, line: 1}
	table := root
	for p.toml.Reset(text); p.toml.NextExpression(); {
		expression := p.toml.Expression()
		if expression.Kind == unstable.KeyValue {
			p.assign(table, expression)
		} else {
			table = p.open(root, expression)
		}
		if p.full() {
			return nil
		}
	}
	if broken, ok := errors.AsType[*unstable.ParserError](p.toml.Error()); ok {
		p.addSyntax(table, broken)
		return nil
	}
	return root
}

func (p *parser) lineAt(at unstable.Range) int {
	line, _ := slices.BinarySearch(p.lineStarts, int(at.Offset)+1)
	return line
}

// descend returns the table that a key's last part belongs in, and that part. The table is nil after a mistake.
func (p *parser) descend(table *value, key unstable.Iterator, by origin) (*value, *unstable.Node) {
	for parts := 1; key.Next() && !key.IsLast(); parts++ {
		name, line := string(key.Node().Data), p.lineAt(key.Node().Raw)
		next := table.get(name)
		switch {
		case parts == maxKeyParts:
			p.add(place{line: line}, "a key has more than %d parts", maxKeyParts)
			return nil, nil
		case next == nil:
			next = table.add(name, line)
			next.kind, next.origin = unstable.Table, by
		case next.origin == byValue, by == byDots && next.origin != byDots:
			p.addRepeat(next, line)
			return nil, nil
		case next.kind == unstable.Array:
			next = next.members[len(next.members)-1]
		}
		table = next
	}
	return table, key.Node()
}

// open returns the table that a header begins. After a mistake, that is one which nothing reads.
func (p *parser) open(root *value, header *unstable.Node) *value {
	parent, last := p.descend(root, header.Key(), byPrefix)
	if parent == nil {
		return &value{kind: unstable.Table}
	}
	name, line := string(last.Data), p.lineAt(last.Raw)
	table, isArray := parent.get(name), header.Kind == unstable.ArrayTable
	switch {
	case table == nil && isArray:
		array := parent.add(name, line)
		array.kind, array.origin = unstable.Array, byHeader
		table = array.add("", line)
	case table == nil:
		table = parent.add(name, line)
	case isArray && table.kind == unstable.Array && table.origin == byHeader:
		table = table.add("", line)
	case isArray || table.origin != byPrefix:
		p.addRepeat(table, line)
		table = &value{name: name, parent: parent}
	}
	table.kind, table.origin, table.line = unstable.Table, byHeader, line
	return table
}

func (p *parser) assign(table *value, pair *unstable.Node) {
	table, last := p.descend(table, pair.Key(), byDots)
	if table == nil {
		return
	}
	name, line := string(last.Data), p.lineAt(last.Raw)
	if first := table.get(name); first != nil {
		p.addRepeat(first, line)
		return
	}
	p.fill(table.add(name, line), pair.Value())
}

func (p *parser) fill(v *value, node *unstable.Node) {
	v.kind, v.text = node.Kind, string(node.Data)
	if node.Kind == unstable.InlineTable {
		v.kind = unstable.Table
	}
	for children := node.Children(); children.Next(); {
		switch child := children.Node(); child.Kind {
		case unstable.KeyValue:
			p.assign(v, child)
		case unstable.Array: // The library gives an array no position.
			p.fill(v.add("", v.line), child)
		default:
			p.fill(v.add("", p.lineAt(child.Raw)), child)
		}
	}
}

func (p *parser) addRepeat(first *value, line int) {
	p.add(place{line: line, path: first.path()}, "it is already given on line %d; give it in one place", first.line)
}

// shownCharacter is how the library quotes the file. It may be part of a secret.
var shownCharacter = regexp.MustCompile(`(:| but got)? U\+[0-9A-F]+( '.')?`)

func (p *parser) addSyntax(table *value, broken *unstable.ParserError) {
	text, at := p.toml.Data(), p.toml.Range(broken.Highlight)
	line := p.lineAt(at)
	column := utf8.RuneCount(text[p.lineStarts[line-1]:at.Offset]) + 1
	cause := shownCharacter.ReplaceAllString(broken.Message, "")
	switch next, _ := utf8.DecodeRune(text[at.Offset:]); {
	case strings.ContainsRune("“”„‘’", next):
		cause = `a quote is curly; write it as "`
	case column == 1 && bytes.HasPrefix(text[at.Offset:], []byte("```")):
		cause = "this line is a fence of Markdown; remove it"
	case next > unicode.MaxASCII && (unicode.IsSpace(next) || unicode.Is(unicode.Cf, next)):
		cause = "there is an invisible character, such as a no-break space; remove it"
	case strings.Contains(cause, "escape"):
		cause += `; write a backslash as \\, or put the text in 'single quotes'`
	case strings.Contains(cause, "start of value"), strings.Contains(cause, "keyword"):
		cause = "a value must be text in quotes, a number, true, false, an [array] or a {table}"
	}
	p.add(place{line: line, path: table.path()}, "it is not valid TOML at column %d: %s", column, cause)
}
