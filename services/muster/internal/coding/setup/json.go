package setup

import (
	"bytes"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/muster/muster/pkg/wire/shell"
	"github.com/muster/muster/services/muster/internal/coding/mcp"
)

// tolerant reads what the agents themselves write, which may have half of a surrogate pair, and keeps its spelling.
var tolerant = json.JoinOptions(jsontext.AllowInvalidUTF8(true), jsontext.PreserveRawStrings(true))

// object is a JSON object whose members keep their order, and their values their text.
type object []member

type member struct {
	name  string
	key   jsontext.Value
	value jsontext.Value
}

// parseObject takes nothing for an empty object. What names the value in an error.
func parseObject(what string, value jsontext.Value) (o object, err error) {
	if len(value) == 0 || value.Kind() == 'n' {
		return o, nil
	}
	if value.Kind() != '{' {
		return nil, fmt.Errorf("%s is not a JSON object", what)
	}
	in := jsontext.NewDecoder(bytes.NewReader(value), tolerant)
	for _, err = in.ReadToken(); err == nil && in.PeekKind() != '}'; {
		var m member
		m.key, err = in.ReadValue()
		if err == nil {
			m.key = m.key.Clone()
			m.name = text(m.key)
			m.value, err = in.ReadValue()
			m.value = m.value.Clone()
			o = append(o, m)
		}
	}
	return o, err
}

func parseList(what string, value jsontext.Value) (list []jsontext.Value, err error) {
	if len(value) > 0 && json.Unmarshal(value, &list, tolerant) != nil {
		return nil, fmt.Errorf("%s is not a JSON array", what)
	}
	return list, nil
}

// text returns a string's value, and nothing for any other.
func text(value jsontext.Value) (s string) {
	_ = json.Unmarshal(value, &s, tolerant)
	return s
}

func encode[T any](value T) jsontext.Value {
	encoded, _ := json.Marshal(value, tolerant) // It is given only text, numbers and JSON that was read.
	return encoded
}

func (o object) get(name string) jsontext.Value {
	if i := slices.IndexFunc(o, func(m member) bool { return m.name == name }); i >= 0 {
		return o[i].value
	}
	return nil
}

func (o *object) set(name string, value jsontext.Value) {
	if i := slices.IndexFunc(*o, func(m member) bool { return m.name == name }); i >= 0 {
		(*o)[i].value = value
	} else {
		*o = append(*o, member{name, encode(name), value})
	}
}

func (o object) value() jsontext.Value {
	members := make([][]byte, len(o))
	for i, m := range o {
		members[i] = slices.Concat(m.key, []byte(":"), m.value)
	}
	return slices.Concat([]byte("{"), bytes.Join(members, []byte(",")), []byte("}"))
}

var firstIndent = regexp.MustCompile(`(?m)^[ \t]+`)

// editJSON changes the object under one name of a file, and keeps the file's indentation.
func editJSON(old []byte, name string, edit func(*object) error) ([]byte, error) {
	before := jsontext.Value(bytes.TrimSpace(old)).Clone()
	if len(before) > 0 {
		if err := json.Unmarshal(old, new(jsontext.Value), tolerant); err != nil {
			if syntax, ok := errors.AsType[*jsontext.SyntacticError](err); ok {
				line := 1 + bytes.Count(old[:min(int(syntax.ByteOffset), len(old))], []byte("\n"))
				return nil, fmt.Errorf(
					"line %d is not valid JSON, which has no comments, trailing commas or repeated keys: %w",
					line, syntax.Err)
			}
			return nil, err
		}
	}
	file, err := parseObject("the file", before)
	if err != nil {
		return nil, err
	}
	inner, err := parseObject(fmt.Sprintf("%q", name), file.get(name))
	if err == nil {
		err = edit(&inner)
	}
	if err != nil {
		return nil, err
	}
	file.set(name, inner.value())
	after, indent := file.value(), "  "
	if found := firstIndent.Find(before); found != nil {
		indent = string(found)
	}
	if err := after.Indent(tolerant, jsontext.WithIndent(indent)); err != nil {
		return nil, err
	}
	if before.Indent(tolerant, jsontext.WithIndent(indent)) == nil && bytes.Equal(before, after) {
		return old, nil
	}
	return append(after, '\n'), nil
}

// mergeServer keeps whatever else the user has given Muster's server, such as its environment.
func mergeServer(old []byte, program string, args []string) ([]byte, error) {
	return editJSON(old, "mcpServers", func(servers *object) error {
		server, err := parseObject(`the server "muster"`, servers.get("muster"))
		server.set("type", encode("stdio"))
		server.set("command", encode(program))
		server.set("args", encode(args))
		servers.set("muster", server.value())
		return err
	})
}

// allowReading lets Claude Code use the tools that only read, since it asks its user whatever their annotations say.
func allowReading(old []byte) ([]byte, error) {
	return editJSON(old, "permissions", func(permissions *object) error {
		rules, err := parseList("permissions.allow", permissions.get("allow"))
		for _, tool := range mcp.Reading() {
			rule := "mcp__muster__" + tool
			if !slices.ContainsFunc(rules, func(other jsontext.Value) bool { return text(other) == rule }) {
				rules = append(rules, encode(rule))
			}
		}
		permissions.set("allow", encode(rules))
		return err
	})
}

// ours matches a command that an earlier setup wrote, wherever the binary was then.
var ours = regexp.MustCompile(`^(?:(?:[^\s']*/)?muster|'(?:[^']|'\\'')*/muster') hook(?: --[^;&|<>]*)?$`)

// IsHook reports whether a command is Muster's hook: by that name, or that of the program.
func IsHook(line, program string) bool {
	return ours.MatchString(line) || strings.HasPrefix(line+" --", shell.Line(program, "hook")+" --")
}

// mergeHooks puts each of Muster's groups where its hooks were, or else last.
func mergeHooks(old []byte, hooks []eventHooks, program string) ([]byte, error) {
	isOurs := func(handler jsontext.Value) bool {
		fields, _ := parseObject("", handler) // What is no object is not ours.
		return IsHook(text(fields.get("command")), program)
	}
	return editJSON(old, "hooks", func(events *object) error {
		for _, h := range hooks {
			groups, err := parseList("hooks."+h.event, events.get(h.event))
			if err != nil {
				return err
			}
			var kept []jsontext.Value
			place := -1
			for _, value := range groups {
				g, _ := parseObject("", value) // A group of another shape is kept as it is.
				handlers, _ := parseList("", g.get("hooks"))
				if !slices.ContainsFunc(handlers, isOurs) {
					kept = append(kept, value)
				} else if others := slices.DeleteFunc(handlers, isOurs); len(others) > 0 {
					g.set("hooks", encode(others))
					kept = append(kept, g.value())
				} else {
					place = len(kept)
				}
			}
			if place < 0 {
				place = len(kept)
			}
			events.set(h.event, encode(slices.Insert(kept, place, encode(h.group))))
		}
		return nil
	})
}
