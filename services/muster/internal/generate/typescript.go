package main

import (
	"cmp"
	"fmt"
	"go/constant"
	"go/token"
	"maps"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
)

const (
	typescriptDir    = "pkg/typescript/src/generated"
	typescriptHeader = "// Code generated from package wire by `task generate`. DO NOT EDIT.\n"
)

// typescript returns the TypeScript SDK's types and constants. Call it after [schemas.files] has defined the shapes.
func (s *schemas) typescript() files {
	return files{
		typescriptDir + "/wire.ts":      []byte(typescriptHeader + s.tsConstants() + s.tsTypes()),
		typescriptDir + "/endpoints.ts": []byte(typescriptHeader + s.tsEndpoints()),
	}
}

// tsConstants declares the limits, the default names and the rule for a name.
func (s *schemas) tsConstants() string {
	var out strings.Builder
	declare := func(name, doc, value string) {
		fmt.Fprintf(&out, "\n%sexport const %s = %s;\n", tsComment("", doc), name, value)
	}
	for _, c := range s.constants {
		name := strings.ToUpper(snake(strings.ReplaceAll(c.name, "ID", "Id")))
		isLimit := strings.HasPrefix(name, "MAX_") || strings.HasPrefix(name, "MIN_")
		switch {
		case !token.IsExported(c.name):
		case c.value.Kind() == constant.String && strings.HasPrefix(name, "DEFAULT_"):
			declare(name, s.describe(c), fmt.Sprintf("%q", c.text()))
		case isLimit && c.typeName == "time.Duration":
			declare(name+"_MS", s.describe(c), fmt.Sprint(s.number(c.name)))
		case isLimit:
			declare(name, s.describe(c), fmt.Sprint(s.number(c.name)))
		}
	}
	pattern := s.define(reflect.TypeFor[wire.Agent](), sent).schema.Pattern
	declare("NAME_PATTERN", "What the name of a fleet, an agent or a queue must match.", "/"+pattern+"/")
	return out.String()
}

// tsTypes declares each shared definition, request and reply, in the order of their names.
func (s *schemas) tsTypes() string {
	named := map[string]*jsonschema.Schema{"Fact": s.described(reflect.TypeFor[wire.Fact]())}
	for _, e := range endpoints.Public() {
		request := s.object(e.Request, given)
		request.Description = s.describe(s.of(e.Request.Name()))
		named[e.Request.Name()] = request
		named[e.Reply.Name()] = s.described(e.Reply)
	}
	for _, d := range s.defined {
		name := pascal(d.heading)
		if other := named[name]; other != nil && (isClosed(other) || d.goType != nil && d.goType.Name() != name) {
			s.complain("two types of package wire would both be %s in TypeScript; rename one", name)
		}
		named[name] = d.schema
	}
	var out strings.Builder
	for _, name := range slices.Sorted(maps.Keys(named)) {
		out.WriteString("\n" + s.tsDeclaration(name, named[name]))
	}
	return out.String()
}

// tsEndpoints declares what each endpoint takes and gives, and which of them remember a request.
func (s *schemas) tsEndpoints() string {
	var types, table strings.Builder
	for _, e := range endpoints.Public() {
		request, _ := s.endpoint(e)
		fmt.Fprintf(&types, "%s  %q: { request: wire.%s; reply: wire.%s };\n",
			tsComment("  ", request.Description), e.Name, e.Request.Name(), e.Reply.Name())
		fmt.Fprintf(&table, "  %q: %t,\n", e.Name, request.Properties["request_id"] != nil)
	}
	return fmt.Sprintf(`
import type * as wire from "./wire.js";

/** Every public endpoint, with its request and its reply. */
export interface Endpoints {
%s}

/** Whether each endpoint takes a request_id. */
export const TAKES_REQUEST_ID: Readonly<Record<keyof Endpoints, boolean>> = {
%s};
`, &types, &table)
}

func (s *schemas) tsDeclaration(name string, schema *jsonschema.Schema) string {
	comment := tsComment("", schema.Description)
	if len(schema.PropertyOrder) == 0 {
		line := fmt.Sprintf("export type %s = %s;", name, s.tsType(schema, sent))
		if len(line) > tsColumns {
			line = strings.NewReplacer(" = ", " =\n  | ", " | ", "\n  | ").Replace(line)
		}
		return comment + line + "\n"
	}
	from := side(isClosed(schema))
	var members strings.Builder
	for _, key := range schema.PropertyOrder {
		property := schema.Properties[key]
		mark, typ := "", s.tsType(property, from)
		if !slices.Contains(schema.Required, key) {
			mark = "?"
			if from == given {
				typ += " | undefined"
			}
		}
		fmt.Fprintf(&members, "%s  %s%s: %s;\n", tsComment("  ", property.Description), key, mark, typ)
	}
	return fmt.Sprintf("%sexport interface %s {\n%s}\n", comment, name, &members)
}

// tsType returns a type's expression. What a client gives may be read-only.
func (s *schemas) tsType(schema *jsonschema.Schema, from side) string {
	switch {
	case schema.Const != nil:
		return fmt.Sprint(*schema.Const)
	case schema.Enum != nil:
		return tsUnion(schema.Enum)
	case schema.Ref == "fact.json":
		return "Fact"
	case schema.Ref != "":
		return pascal(s.defined[schema.Ref].heading)
	case schema.Examples != nil: // A later mesh may send others.
		return tsUnion(schema.Examples) + " | (string & {})"
	case schema.Type == "array" && from == given:
		return "ReadonlyArray<" + s.tsType(schema.Items, from) + ">"
	case schema.Type == "array":
		return "Array<" + s.tsType(schema.Items, from) + ">"
	case isClosed(schema):
		return "{ [key: string]: never }"
	case schema.AdditionalProperties != nil:
		return "{ [key: string]: " + s.tsType(schema.AdditionalProperties, from) + " }"
	case schema.Type == "integer":
		return "number"
	}
	return cmp.Or(schema.Type, "unknown")
}

// isClosed reports whether it is an object that forbids unknown fields, as all that a client gives do.
func isClosed(schema *jsonschema.Schema) bool {
	return schema.AdditionalProperties != nil && schema.AdditionalProperties.Not != nil
}
