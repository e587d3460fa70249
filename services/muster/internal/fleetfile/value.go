package fleetfile

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/muster/muster/pkg/wire"
)

// value is a part of a TOML document, with its place.
type value struct {
	// kind is Table or Array for any table or array, however it is written.
	kind   unstable.Kind
	origin origin
	line   int
	// name is its key in its parent. An element of an array has none.
	name   string
	parent *value
	// text is a string's content, or any other scalar as it is written.
	text string
	// members are a table's or an array's, in the order of the file.
	members []*value
	byName  map[string]*value
}

// get returns a table's member, or nil.
func (v *value) get(name string) *value { return v.byName[name] }

// placeOf returns a table's member, or the table if it has none of that name.
func (v *value) placeOf(name string) *value {
	if member := v.get(name); member != nil {
		return member
	}
	return v
}

func (v *value) add(name string, line int) *value {
	member := &value{name: name, line: line, parent: v}
	v.members = append(v.members, member)
	if v.kind == unstable.Table {
		if v.byName == nil {
			v.byName = map[string]*value{}
		}
		v.byName[name] = member
	}
	return member
}

var bareKey = regexp.MustCompile(`^[A-Za-z0-9_-]{1,100}$`)

// path returns the dotted key that leads to it, which is safe to print.
func (v *value) path() string {
	var names []string
	for ; v.parent != nil; v = v.parent {
		switch {
		case v.parent.kind == unstable.Array:
		case bareKey.MatchString(v.name):
			names = append(names, v.name)
		case strings.Contains(v.name, "="): // Such as "TOKEN=secret", which was meant for env.
			name, _, _ := strings.Cut(v.name, "=")
			names = append(names, quote(name+"=..."))
		default:
			names = append(names, quote(v.name))
		}
	}
	slices.Reverse(names)
	return strings.Join(names, ".")
}

// describe names its type. It never shows the value, which may be a secret.
func (v *value) describe() string {
	switch v.kind {
	case unstable.Table:
		return "a table"
	case unstable.Array:
		return "an array"
	case unstable.String:
		return "a string"
	case unstable.Bool:
		return "a boolean"
	case unstable.Integer, unstable.Float:
		return "a number"
	default:
		return "a date or time"
	}
}

func quote(text string) string { return strconv.Quote(wire.CutText(text, 200)) }
