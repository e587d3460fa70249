package main

import (
	"cmp"
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/muster/muster/pkg/wire"
)

// side tells what a client sends, which forbids unknown fields, from what the mesh does, which allows them.
type side bool

const given, sent side = true, false

// definition is a schema that others refer to.
type definition struct {
	// name is unique in its file, and heading among all files.
	file, name, heading string
	goType              reflect.Type
	schema              *jsonschema.Schema
}

func (d *definition) ref() string { return d.file + "#/$defs/" + d.name }

// schemas turns Go types into schemas. Each $ref in them is from the directory schemas.
type schemas struct {
	*source
	defined map[string]*definition
	// variants has the $ref of each, by its name.
	variants map[string]string
}

func newSchemas(src *source) *schemas {
	return &schemas{source: src, defined: map[string]*definition{}, variants: map[string]string{}}
}

// field is a member of a struct's JSON.
type field struct {
	reflect.StructField
	key      string
	optional bool
	doc      string
	options  options
}

// fields returns a struct's, with those of the structs that it embeds.
func (s *schemas) fields(t reflect.Type) (all []field) {
	like := strings.Join(s.of(t.Name()).directives["like"], "")
	for f := range t.Fields() {
		key, flags, _ := strings.Cut(f.Tag.Get("json"), ",")
		own, model := t.Name()+"."+f.Name, like+"."+f.Name
		if f.Anonymous {
			all = append(all, s.fields(f.Type)...)
		} else if f.IsExported() && key != "-" {
			all = append(all, field{
				StructField: f, key: key, optional: strings.Contains(flags, "omit"),
				doc: cmp.Or(s.of(own).doc, s.of(model).doc), options: parseOptions(cmp.Or(s.tags[own], s.tags[model])),
			})
		}
	}
	return all
}

// schemaOf returns the schema of a type, narrowed by options.
func (s *schemas) schemaOf(t reflect.Type, from side, o options) *jsonschema.Schema {
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	schema := &jsonschema.Schema{}
	switch {
	case t == reflect.TypeFor[json.RawMessage]():
	case t == reflect.TypeFor[[]byte]():
		schema.Type, schema.ContentEncoding = "string", "base64"
	case t == reflect.TypeFor[wire.Fact]():
		schema.Ref = "fact.json"
	case t == reflect.TypeFor[wire.Holder]():
		schema.Type = "object"
	case t.Kind() == reflect.Struct || len(s.typeOptions(t, from)) > 0:
		schema.Ref = s.define(t, from).ref()
	default:
		schema = s.plain(t, from, o)
	}
	s.narrow(schema, t, o)
	return schema
}

// plain returns the schema of any type but a struct, whatever its name.
func (s *schemas) plain(t reflect.Type, from side, o options) *jsonschema.Schema {
	switch t.Kind() {
	case reflect.String:
		return &jsonschema.Schema{Type: "string"}
	case reflect.Bool:
		return &jsonschema.Schema{Type: "boolean"}
	case reflect.Slice:
		return &jsonschema.Schema{Type: "array", Items: s.schemaOf(t.Elem(), from, o.under("each."))}
	case reflect.Map:
		schema := &jsonschema.Schema{Type: "object", AdditionalProperties: s.schemaOf(t.Elem(), from, o.under("each."))}
		if keys := o.under("key."); len(keys) > 0 {
			schema.PropertyNames = s.schemaOf(t.Key(), from, keys)
		}
		return schema
	default:
		if o.has("signed") {
			return &jsonschema.Schema{Type: "integer"}
		}
		return &jsonschema.Schema{Type: "integer", Minimum: new(0.0)}
	}
}

// typeOptions returns those of a named type of package wire.
func (s *schemas) typeOptions(t reflect.Type, from side) options {
	d := s.of(t.Name())
	if like := d.directives["like"]; len(like) > 0 && t.Kind() != reflect.Struct {
		d = s.of(like[0])
	}
	if from == given && d.directives["given"] != nil {
		return parseOptions(d.directives["given"]...)
	}
	return parseOptions(d.directives["is"]...)
}

// define returns a named type's definition, which it makes the first time.
func (s *schemas) define(t reflect.Type, from side) *definition {
	o, name := s.typeOptions(t, from), snake(t.Name())
	isObject := t.Kind() == reflect.Struct && t != reflect.TypeFor[time.Time]()
	if from == given && (isObject || !maps.Equal(o, s.typeOptions(t, sent))) {
		name = "given_" + name
	}
	d := &definition{file: s.fileOf(t, isObject), name: cmp.Or(o["name"], name), heading: name, goType: t}
	if known := s.defined[d.ref()]; known != nil {
		return known
	}
	s.defined[d.ref()] = d
	switch {
	case isObject:
		d.schema = s.object(t, from)
	case t.Kind() == reflect.Struct:
		d.schema = &jsonschema.Schema{
			Type: "string", Format: "date-time", Pattern: "Z$", Description: "RFC 3339, in UTC.",
		}
		return d
	default:
		d.schema = s.plain(t, from, o)
	}
	s.narrow(d.schema, t, o)
	d.schema.Description = s.describe(s.of(t.Name()))
	for _, line := range s.of(t.Name()).directives["variant"] {
		name, text, _ := strings.Cut(line, " ")
		variant := &definition{file: d.file, name: name, heading: name, schema: s.parseRules(text)[0]}
		variant.schema.Ref = d.ref()
		s.defined[variant.ref()], s.variants[name] = variant, variant.ref()
	}
	return d
}

// sharedFiles has the file for the definitions of each source file that begins so.
var sharedFiles = map[string][]string{
	"work.json":   {"work", "item", "effect", "monitor", "budget"},
	"inbox.json":  {"inbox"},
	"notify.json": {"notif"},
	"quotas.json": {"quota"},
}

func (s *schemas) fileOf(t reflect.Type, isObject bool) string {
	for file, prefixes := range sharedFiles {
		if slices.ContainsFunc(prefixes, func(p string) bool { return strings.HasPrefix(s.of(t.Name()).file, p) }) {
			return file
		}
	}
	if isObject {
		return "shapes.json"
	}
	return "values.json"
}

// object returns a struct's schema. Each of more is the rest of a field directive.
func (s *schemas) object(t reflect.Type, from side, more ...string) *jsonschema.Schema {
	schema := &jsonschema.Schema{Type: "object", Properties: map[string]*jsonschema.Schema{}}
	schema.AllOf = s.parseRules(s.inherited(t, "rule")...)
	if from == given {
		schema.AdditionalProperties = &jsonschema.Schema{Not: &jsonschema.Schema{}}
	}
	fields := s.fields(t)
	for _, f := range fields {
		for _, line := range slices.Concat(s.inherited(t, "field"), more) {
			if rest, ok := strings.CutPrefix(line, f.key+" "); ok {
				maps.Copy(f.options, parseOptions(rest))
			}
		}
		property := s.schemaOf(f.Type, from, f.options)
		property.Description = withoutSubject(s.describeField(f.doc, fields), code(f.key))
		if from == sent {
			property.Default = nil
		}
		schema.Properties[f.key], schema.PropertyOrder = property, append(schema.PropertyOrder, f.key)
		if !f.optional {
			schema.Required = append(schema.Required, f.key)
		}
	}
	return schema
}

// inherited returns a struct's directives of one verb, after those of the structs that it embeds.
func (s *schemas) inherited(t reflect.Type, verb string) (lines []string) {
	for f := range t.Fields() {
		if f.Anonymous {
			lines = append(lines, s.inherited(f.Type, verb)...)
		}
	}
	return append(lines, s.of(t.Name()).directives[verb]...)
}

func (s *schemas) parseRules(lines ...string) (rules []*jsonschema.Schema) {
	for decoder := json.NewDecoder(strings.NewReader(strings.Join(lines, "\n"))); decoder.More(); {
		rule := &jsonschema.Schema{}
		rules = append(rules, rule)
		if err := decoder.Decode(rule); err != nil {
			s.complain("the rule %q: %v", lines, err)
			break
		}
	}
	return rules
}

func (s *schemas) narrow(schema *jsonschema.Schema, t reflect.Type, o options) {
	for name, value := range o {
		switch name {
		case "min", "max":
			bound(schema, t.Kind(), name == "max", s.number(value))
		case "default":
			schema.Default = json.RawMessage(strconv.FormatInt(s.number(value), 10))
		case "const":
			schema.Const = new(any(value == "true"))
		case "pattern":
			schema.Pattern = value
		case "not":
			schema.Not = &jsonschema.Schema{Pattern: value}
		case "lacks":
			schema.Not = &jsonschema.Schema{Required: []string{value}}
		case "enum":
			schema.Enum = s.values(t, value)
		case "examples":
			schema.Examples = s.values(t, value)
		case "unique":
			schema.UniqueItems = true
		case "as":
			schema.Ref = s.variant(value)
		case "signed", "name":
		default:
			if !strings.HasPrefix(name, "each.") && !strings.HasPrefix(name, "key.") {
				s.complain("%v has the unknown option %q", t, name)
			}
		}
	}
}

func (s *schemas) variant(name string) string {
	if s.variants[name] == "" {
		s.complain("there is no variant %q", name)
	}
	return s.variants[name]
}

// values returns those that are listed, or else all constants of the type.
func (s *schemas) values(t reflect.Type, listed string) (values []any) {
	for _, c := range s.valuesOf(t.Name()) {
		if listed == "" || slices.Contains(strings.Split(listed, ","), c.text()) {
			values = append(values, c.text())
		}
	}
	return values
}

func bound(schema *jsonschema.Schema, kind reflect.Kind, upper bool, n int64) {
	sizes := map[reflect.Kind][2]**int{
		reflect.String: {&schema.MinLength, &schema.MaxLength},
		reflect.Slice:  {&schema.MinItems, &schema.MaxItems},
		reflect.Map:    {&schema.MinProperties, &schema.MaxProperties},
	}
	switch size, isSize := sizes[kind]; {
	case isSize && upper:
		*size[1] = new(int(n))
	case isSize:
		*size[0] = new(int(n))
	case upper:
		schema.Maximum = new(float64(n))
	default:
		schema.Minimum = new(float64(n))
	}
}
