package main

import (
	"bytes"
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
)

// files returns the directory schemas.
func (s *schemas) files() files {
	out := files{}
	add := func(path, title string, schema *jsonschema.Schema) {
		schema.Schema, schema.Title = "https://json-schema.org/draft/2020-12/schema", title
		encoded, err := json.MarshalIndent(schema, "", "  ")
		if err != nil {
			s.complain("%s: %v", path, err)
		}
		up := strings.Repeat("../", strings.Count(path, "/"))
		out["schemas/"+path] = append(bytes.ReplaceAll(encoded, []byte(`"$ref": "`), []byte(`"$ref": "`+up)), '\n')
	}
	add("fact.json", "Fact", s.fact())
	add("refusal.json", "Refusal", s.described(reflect.TypeFor[wire.Refusal]()))
	add("bucket.json", "Value of the sessions bucket", &jsonschema.Schema{Ref: s.variant("live_session")})
	add("fleet-file.json", "Fleet file", s.fleetFile())
	for _, e := range endpoints.Public() {
		request, reply := s.endpoint(e)
		add("request/"+string(e.Name)+".json", "Request to "+string(e.Name), request)
		add("reply/"+string(e.Name)+".json", "Reply from "+string(e.Name), reply)
	}
	s.define(reflect.TypeFor[wire.Notification](), sent)
	shared := map[string]map[string]*jsonschema.Schema{}
	for _, d := range s.defined {
		if shared[d.file] == nil {
			shared[d.file] = map[string]*jsonschema.Schema{}
		}
		shared[d.file][d.name] = d.schema
	}
	for file, definitions := range shared {
		add(file, "Shared definitions", &jsonschema.Schema{Defs: definitions})
	}
	return out
}

func (s *schemas) described(t reflect.Type) *jsonschema.Schema {
	schema := s.object(t, sent)
	schema.Description = s.describe(s.of(t.Name()))
	return schema
}

func (s *schemas) endpoint(e endpoints.Entry) (request, reply *jsonschema.Schema) {
	named := s.named("Endpoint", string(e.Name))
	if named == nil || named.doc == "" {
		s.complain("endpoint %s needs a constant in package wire, with a comment that says what it does", e.Name)
		named = &declaration{}
	}
	request = s.object(e.Request, given)
	request.Description = s.describe(named)
	return request, s.object(e.Reply, sent, named.directives["field"]...)
}

// publicKinds returns those that package wire names. The rest are the mesh's own.
func (s *schemas) publicKinds() []*ledger.Kind {
	return slices.DeleteFunc(slices.Clone(ledger.Kinds()), func(k *ledger.Kind) bool {
		return s.named("Kind", string(k.Name)) == nil
	})
}

// factType is a type of fact, with the kinds that it may be about.
type factType struct {
	*declaration
	kinds   []string
	options options
}

func (s *schemas) factTypes() (all []factType) {
	for _, d := range s.valuesOf("FactType") {
		f := factType{declaration: d, options: parseOptions(d.directives["fact"]...)}
		family, _, _ := strings.Cut(d.text(), ".")
		f.kinds = strings.Split(cmp.Or(f.options["of"], family), ",")
		if slices.ContainsFunc(f.kinds, func(kind string) bool { return ledger.KindOf(wire.Key(kind)) == nil }) {
			s.complain("%s is about %q, which pkg/ledger/kinds.go lacks; add that, or name its kind as in "+
				"//schema:fact of=item", d.name, f.kinds)
		}
		all = append(all, f)
	}
	return all
}

// fact returns the schema in which a key's kind, and a fact's type, decide the shape of its state.
func (s *schemas) fact() *jsonschema.Schema {
	schema := s.described(reflect.TypeFor[wire.Fact]())
	having := func(name string, property *jsonschema.Schema) *jsonschema.Schema {
		return &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{name: property}}
	}
	is := func(value any) *jsonschema.Schema { return &jsonschema.Schema{Const: &value} }
	for _, kind := range s.publicKinds() {
		schema.AllOf = append(schema.AllOf, &jsonschema.Schema{
			If:   having("key", &jsonschema.Schema{Pattern: "^" + string(kind.Name) + "/"}),
			Then: having("state", s.schemaOf(kind.State, sent, nil)),
		})
	}
	for _, f := range s.factTypes() {
		then := &jsonschema.Schema{Properties: map[string]*jsonschema.Schema{}}
		if f.options.has("removes") {
			then.Required, then.Properties["removed"] = []string{"removed"}, is(true)
		} else if f.options.has("keeps") {
			then.Properties["removed"] = is(false)
		}
		if f.options.has("state") {
			then.Properties["state"] = having("state", is(f.options["state"]))
		} else if f.options.has("as") {
			then.Properties["state"] = &jsonschema.Schema{Ref: s.variant(f.options["as"])}
		}
		if len(then.Properties) > 0 {
			schema.AllOf = append(schema.AllOf, &jsonschema.Schema{If: having("type", is(f.text())), Then: then})
		}
	}
	return schema
}
