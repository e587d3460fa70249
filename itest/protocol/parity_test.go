package protocol

import (
	"encoding/json"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
)

func TestSchemasAndGoTypesHaveTheSameFields(t *testing.T) {
	t.Parallel()
	all := must(schemas())(t)
	var found []string
	for _, e := range endpoints.Public() {
		request, reply := requestSchema(e.Name), replySchema(e.Name)
		found = append(found, differences(string(request), e.Request, all[request], true)...)
		found = append(found, differences(string(reply), e.Reply, all[reply], false)...)
	}
	found = append(found, differences("refusal", reflect.TypeFor[wire.Refusal](), all[refusalSchema], false)...)
	found = append(found, differences("fact", reflect.TypeFor[wire.Fact](), all[factSchema], false)...)
	// The other states of facts are all reached through some reply.
	for name, state := range map[string]reflect.Type{"identity": reflect.TypeFor[wire.Identity](), "role": reflect.TypeFor[wire.Role]()} {
		shape := must(jsonschema.NewCompiler().Compile(schemaDir + "/shapes.json#/$defs/" + name))(t)
		found = append(found, differences(name, state, shape, false)...)
	}
	same(t, "differences", found, nil)
}

func TestComparisonOfFieldsBites(t *testing.T) {
	t.Parallel()
	type doctored struct {
		Resource int  `json:"resource,omitzero"`
		Colour   bool `json:"colour"`
	}
	sameSet(t, "differences", differences("x", reflect.TypeFor[doctored](), must(schemas())(t)[requestSchema(wire.QueryFence)], false), []string{
		"x: wrong about unknown fields", "x.fence: only in the schema", "x.colour: only in Go",
		"x.resource: optional on one side only", "x.resource: of different types",
	})
}

// differences compares a Go type with a schema, whose objects must all be closed or all be open.
func differences(at string, goType reflect.Type, schema *jsonschema.Schema, closed bool) (found []string) {
	for schema.Ref != nil {
		schema = schema.Ref
	}
	if goType.Kind() == reflect.Pointer {
		goType = goType.Elem()
	}
	if schema.Types != nil && !slices.Equal(schema.Types.ToStrings(), []string{jsonType(goType)}) {
		return []string{at + ": of different types"}
	}
	if goType.Implements(reflect.TypeFor[json.Marshaler]()) {
		return nil
	}
	switch goType.Kind() {
	case reflect.Slice:
		return differences(at+"[]", goType.Elem(), schema.Items2020, closed)
	case reflect.Map:
		return differences(at+"{}", goType.Elem(), schema.AdditionalProperties.(*jsonschema.Schema), closed)
	case reflect.Struct:
		return fieldDifferences(at, goType, schema, closed)
	default:
		return nil
	}
}

func fieldDifferences(at string, goType reflect.Type, schema *jsonschema.Schema, closed bool) (found []string) {
	if (schema.AdditionalProperties == false) != closed {
		found = append(found, at+": wrong about unknown fields")
	}
	unmatched := maps.Clone(schema.Properties)
	if goType == reflect.TypeFor[wire.Fact]() { // The ledger's bookkeeping is of no use to clients.
		delete(unmatched, "request")
		delete(unmatched, "prev")
	}
	for _, field := range reflect.VisibleFields(goType) {
		if field.Anonymous {
			continue
		}
		name, options, _ := strings.Cut(field.Tag.Get("json"), ",")
		property := schema.Properties[name]
		if property == nil {
			found = append(found, at+"."+name+": only in Go")
			continue
		}
		delete(unmatched, name)
		if strings.Contains(options, "omit") == slices.Contains(schema.Required, name) {
			found = append(found, at+"."+name+": optional on one side only")
		}
		found = append(found, differences(at+"."+name, field.Type, property, closed)...)
	}
	for name := range unmatched {
		found = append(found, at+"."+name+": only in the schema")
	}
	return found
}

func jsonType(goType reflect.Type) string {
	switch kind := goType.Kind(); {
	case kind == reflect.String || goType == reflect.TypeFor[time.Time]():
		return "string"
	case kind == reflect.Bool:
		return "boolean"
	case kind == reflect.Slice:
		return "array"
	case kind == reflect.Struct || kind == reflect.Map:
		return "object"
	default:
		return "integer"
	}
}
