package main

import (
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
)

// pythonKeywords cannot be the names of a class's attributes.
var pythonKeywords = strings.Fields(`and as assert async await break class continue def del elif else except finally
	for from global if import in is lambda nonlocal not or pass raise return try while with yield`)

// pythonTypes writes each type before the first that uses it, so that no annotation needs quotes.
type pythonTypes struct {
	*schemas
	*pythonModule
	// written has the schema of each name that is taken.
	written map[string]*jsonschema.Schema
}

func pythonTypesModule(s *schemas) []byte {
	p := &pythonTypes{
		schemas: s, written: map[string]*jsonschema.Schema{},
		pythonModule: newPythonModule("The protocol's limits, and the types of its messages. At run time each " +
			"message is a plain dict, which may have fields that a later mesh has added."),
	}
	p.line("\nfrom typing import Any, Final, Literal, NotRequired, TypeAlias, TypedDict\n")
	p.writeConstants()
	p.declare("Fact", s.fact())
	p.declare("Refusal", s.described(reflect.TypeFor[wire.Refusal]()))
	p.declare("ItemOptions", p.itemOptions())
	for _, e := range endpoints.OverHTTP() {
		request, reply := s.endpoint(e)
		if isAgents(e) {
			request.Required = slices.DeleteFunc(request.Required, func(key string) bool { return key == "session" })
		}
		reply.Description = "The reply from " + code(string(e.Name)) + "."
		p.declare(pythonRequest(e), request)
		p.declare(pythonReply(e), reply)
	}
	for _, ref := range slices.Sorted(maps.Keys(s.defined)) {
		p.annotation(&jsonschema.Schema{Ref: ref})
	}
	return []byte(p.String())
}

func (p *pythonTypes) writeConstants() {
	p.line("NAME_PATTERN: Final = r%q", p.define(reflect.TypeFor[wire.Agent](), sent).schema.Pattern)
	p.docstring("", "What the name of an agent matches.")
	p.line("DEFAULT_QUEUE: Final = %q", wire.DefaultQueue)
	p.docstring("", p.describe(p.of("DefaultQueue")))
	for _, c := range p.constants {
		if !limitName.MatchString(c.name) {
			continue
		}
		name := strings.ToUpper(snake(strings.ReplaceAll(c.name, "ID", "Id")))
		if c.typeName == "time.Duration" {
			name += "_MS"
		}
		p.line("%s: Final = %s", name, strings.ReplaceAll(count(p.number(c.name)), ",", "_"))
		p.docstring("", p.describe(c))
	}
}

// itemOptions returns an item's spec as keyword arguments: with no title, and with its durations in seconds.
func (p *pythonTypes) itemOptions() *jsonschema.Schema {
	spec := p.object(reflect.TypeFor[wire.ItemSpec](), given)
	keywords := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{},
		Description: "The keyword arguments of `add`. They are an item's fields, with durations in seconds.",
	}
	for _, key := range spec.PropertyOrder {
		if key == "title" {
			continue
		}
		property := spec.Properties[key]
		property.Description = strings.ReplaceAll(property.Description, "_ms`", "`")
		name, isDuration := strings.CutSuffix(key, "_ms")
		if isDuration {
			property.Type = "number"
		}
		keywords.Properties[name] = property
		keywords.PropertyOrder = append(keywords.PropertyOrder, name)
	}
	return keywords
}

// annotation returns a schema's type, once it has written all that this names.
func (p *pythonTypes) annotation(schema *jsonschema.Schema) string {
	switch {
	case schema.Ref == "fact.json":
		return "Fact"
	case schema.Ref != "":
		d := p.defined[schema.Ref]
		if d.schema.Ref == "" && (d.schema.Properties != nil || d.schema.Enum != nil) {
			return p.declare(pascal(d.heading), d.schema)
		}
		return p.annotation(d.schema)
	case schema.Type == "array":
		return "list[" + p.annotation(schema.Items) + "]"
	case schema.Type == "object" && schema.AdditionalProperties != nil:
		return "dict[str, " + p.annotation(schema.AdditionalProperties) + "]"
	}
	return map[string]string{
		"": "Any", "object": "dict[str, Any]", "string": "str", "integer": "int", "number": "float", "boolean": "bool",
	}[schema.Type]
}

// declare writes an enum or an object unless it has already, and returns its name.
func (p *pythonTypes) declare(name string, schema *jsonschema.Schema) string {
	if known := p.written[name]; known != nil {
		if known != schema {
			p.complain("two types would be called %s in Python", name)
		}
		return name
	}
	p.written[name] = schema
	if schema.Enum == nil {
		p.writeClass(name, schema)
		return name
	}
	var values []string
	for _, value := range schema.Enum {
		values = append(values, fmt.Sprintf("%q", value))
	}
	p.line("\n")
	p.list("", name+": TypeAlias = Literal[", values, "]")
	p.docstring("", schema.Description)
	return name
}

func (p *pythonTypes) writeClass(name string, schema *jsonschema.Schema) {
	var body pythonModule
	var reserved []string
	body.docstring("    ", schema.Description)
	if schema.Description != "" && len(schema.PropertyOrder) > 0 {
		body.line("")
	}
	for _, key := range schema.PropertyOrder {
		annotation := p.annotation(schema.Properties[key])
		if !slices.Contains(schema.Required, key) {
			annotation = "NotRequired[" + annotation + "]"
		}
		if slices.Contains(pythonKeywords, key) {
			reserved = append(reserved, fmt.Sprintf("%q: %s", key, annotation))
			continue
		}
		body.line("    %s: %s", key, annotation)
		body.docstring("    ", schema.Properties[key].Description)
	}
	base := "TypedDict"
	if reserved != nil { // Only a call can declare a field whose name is a keyword.
		base = "_" + name + "Keywords"
		p.line("\n")
		p.list("", fmt.Sprintf("%s = TypedDict(%q, {", base, base), reserved, "})")
	}
	if body.Len() == 0 {
		body.line("    pass")
	}
	p.line("\n\nclass %s(%s):", name, base)
	p.WriteString(body.String())
}
