package fleetfile

import (
	"reflect"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/muster/muster/pkg/wire"
)

// Schema returns the file's JSON Schema. It takes that of a [wire.ItemSpec], with no references in it, because the
// bounds and descriptions of an item's fields are in the source of package wire.
func Schema(item *jsonschema.Schema) *jsonschema.Schema {
	schedule := scheduleTable.schema()
	for _, field := range itemFields {
		schedule.Properties[field.key] = field.schema(item.Properties[field.name])
	}
	schema := top(schedule).schema()
	schema.Description = "What a Muster fleet should be running."
	return schema
}

// schema widens a field's schema on the wire to what the file may say.
func (f itemField) schema(onWire *jsonschema.Schema) *jsonschema.Schema {
	schema := *onWire
	switch {
	case f.isDuration():
		schema = anyMillis.schema
	case f.isLeases():
		lease := onWire.Items
		schema = *oneOrArrayOf(&jsonschema.Schema{AnyOf: []*jsonschema.Schema{lease.Properties["resource"], lease}})
	case f.name == "max_spend": // A plan refuses 0, which on the wire means no cap.
		schema.Minimum = new(1.0)
	case f.goType == reflect.TypeFor[wire.Queue](), f.goType == reflect.TypeFor[wire.Agent]():
		schema.Pattern = namePattern
	}
	schema.Description = onWire.Description
	if schema.Description == "" {
		schema.Description = "The " + f.key + " of each item that it adds."
	}
	return &schema
}

func has(key string) *jsonschema.Schema   { return &jsonschema.Schema{Required: []string{key}} }
func lacks(key string) *jsonschema.Schema { return &jsonschema.Schema{Not: has(key)} }

func isTrue(key string) *jsonschema.Schema {
	schema := has(key)
	schema.Properties = map[string]*jsonschema.Schema{key: {Const: new(any(true))}}
	return schema
}
