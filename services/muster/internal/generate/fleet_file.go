package main

import (
	"cmp"
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/fleetfile"
)

// fleetFile returns the schema of the fleet file. It refers to no other, so that an editor needs only the one file.
func (s *schemas) fleetFile() *jsonschema.Schema {
	return fleetfile.Schema(s.inline(s.object(reflect.TypeFor[wire.ItemSpec](), given)))
}

func (s *schemas) fleetFilePage() *page {
	p := newPage("The fleet file", "The keys of the TOML file that [describes a team](../team.md). A duration is a "+
		"string, such as `\"15m\"` or `\"1d\"`. For completion in an editor, use "+
		"[its schema](../../schemas/fleet-file.json).")
	file := s.fleetFile()
	for _, key := range file.PropertyOrder {
		property := file.Properties[key]
		entry := property.AdditionalProperties
		if entry == nil {
			p.say("## %s", key)
			p.say("%s", property.Description)
			continue
		}
		p.say("## [%s.NAME]", key)
		p.say("%s", property.Description)
		var rows [][]string
		for _, name := range entry.PropertyOrder {
			field := entry.Properties[name]
			rows = append(rows, []string{code(name), cmp.Or(field.Type, "one, or an array"), field.Description})
		}
		p.table([]string{"Key", "Type", "Meaning"}, rows)
	}
	return p
}

// inline returns a copy of a schema with each definition in place of the reference to it.
func (s *schemas) inline(schema *jsonschema.Schema) *jsonschema.Schema {
	if schema.Ref != "" {
		defined := s.inline(s.defined[schema.Ref].schema)
		defined.Description = cmp.Or(schema.Description, defined.Description)
		if !reflect.DeepEqual(schema, &jsonschema.Schema{Ref: schema.Ref, Description: schema.Description}) {
			s.complain("a field of an item narrows %s, which the fleet file's schema would not show", schema.Ref)
		}
		return defined
	}
	inlined := schema.CloneSchemas()
	if schema.Items != nil {
		inlined.Items = s.inline(schema.Items)
	}
	for name, property := range schema.Properties {
		inlined.Properties[name] = s.inline(property)
	}
	return inlined
}
