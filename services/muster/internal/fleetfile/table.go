package fleetfile

import (
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/pelletier/go-toml/v2/unstable"
)

// key is one that a table may have. The reader and the schema both come from these.
type key[Table any] struct {
	name     string
	required bool
	schema   jsonschema.Schema
	read     func(*reader, *value, *Table)
}

func newKey[Table, Value any](name string, f form[Value], field func(*Table) *Value, doc string) key[Table] {
	f.schema.Description = doc
	return key[Table]{name: name, schema: f.schema, read: func(r *reader, v *value, into *Table) {
		*field(into) = f.read(r, v)
	}}
}

func required[Table any](k key[Table]) key[Table] {
	k.required = true
	return k
}

// table is a kind of table with fixed keys.
type table[Table any] struct {
	keys []key[Table]
	// rules say, for the schema, which keys go together. The code that reads the table must check the same.
	rules []*jsonschema.Schema
}

// read sets the fields whose keys v has, and reports whether it found no mistake.
func (t table[Table]) read(r *reader, v *value, into *Table) bool {
	before, known := r.count(), 0
	for _, k := range t.keys {
		if member := v.get(k.name); member != nil {
			k.read(r, member, into)
			known++
		}
	}
	var meant map[string]bool
	if known < len(v.members) {
		names := make([]string, len(t.keys))
		for i, k := range t.keys {
			names[i] = k.name
		}
		meant = r.refuseUnknown(v, names)
	}
	for _, k := range t.keys {
		switch {
		case !k.required || v.get(k.name) != nil || meant[k.name]:
		case v.parent == nil:
			r.refuse(v, "%s is required, above the first table", k.name)
		default:
			r.refuse(v, "%s is required", k.name)
		}
	}
	return r.count() == before
}

func (t table[Table]) schema() *jsonschema.Schema {
	schema := &jsonschema.Schema{
		Type: "object", Properties: map[string]*jsonschema.Schema{}, AllOf: t.rules,
		AdditionalProperties: &jsonschema.Schema{Not: &jsonschema.Schema{}},
	}
	for _, k := range t.keys {
		schema.Properties[k.name], schema.PropertyOrder = &k.schema, append(schema.PropertyOrder, k.name)
		if k.required {
			schema.Required = append(schema.Required, k.name)
		}
	}
	return schema
}

// section is a key of the top, such as agent, with a table for each name.
func section[Name ~string](
	kind string, each *jsonschema.Schema, parse func(string) (Name, error), read func(*reader, Name, *value),
	doc string,
) key[File] {
	each.Description = doc
	schema := jsonschema.Schema{
		Type: "object", Description: doc, AdditionalProperties: each,
		PropertyNames: &jsonschema.Schema{Pattern: namePattern},
	}
	return key[File]{name: kind, schema: schema, read: func(r *reader, v *value, _ *File) {
		wanted := "a table with a name, as in [" + kind + ".NAME]"
		if !r.is(v, unstable.Table, wanted) {
			return
		}
		seen := make(map[Name]*value, len(v.members))
		for _, member := range v.members {
			if r.full() || !r.is(member, unstable.Table, wanted) {
				continue
			}
			name, err := parse(member.name)
			switch first := seen[name]; {
			case err != nil:
				r.refuse(member, "%v", err)
				name = "unnamed" // Its keys are still worth checking.
			case first != nil:
				r.refuse(member, "names are read in lower case, so it repeats %s on line %d", first.path(), first.line)
			default:
				seen[name] = member
			}
			read(r, name, member)
		}
	}}
}
