package protocol

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/muster/muster/itest/rig"
)

// releasedSchemas is empty unless MUSTER_RELEASE names the released source, as in `task compat`.
var releasedSchemas = sync.OnceValues(func() (schemaSet, error) {
	dir := os.Getenv("MUSTER_RELEASE")
	if dir == "" {
		return schemaSet{}, nil
	}
	return compileSchemas(filepath.Join(dir, "schemas"))
})

func (file schemaFile) isRequest() bool { return strings.HasPrefix(string(file), "request/") }

// validateAsReleased checks what the mesh sent as a client of the release would. Requests may have new fields.
func validateAsReleased(file schemaFile, message []byte) error {
	released, err := releasedSchemas()
	if err != nil || released[file] == nil || file.isRequest() {
		return err
	}
	return released.validate(file, message)
}

// Validation cannot miss an optional field, nor a request that is no longer allowed.
func TestSchemasKeepEveryReleasedFieldAndValue(t *testing.T) {
	t.Parallel()
	released, current := rig.Must(releasedSchemas())(t), rig.Must(schemas())(t)
	if len(released) == 0 {
		t.Skip("it needs the released source; run: task compat")
	}
	for _, file := range slices.Sorted(maps.Keys(released)) {
		was, is := outlineOf(released[file]), outlineOf(current[file])
		for _, path := range slices.Sorted(maps.Keys(was.allowed)) {
			if !is.allowed[path] {
				t.Errorf("%s no longer has %s", file, path)
			}
		}
		for field, parent := range is.required {
			if _, already := was.required[field]; file.isRequest() && was.allowed[parent] && !already {
				t.Errorf("%s now requires %s", file, field)
			}
		}
	}
}

// outline is a schema's fields by their paths, however its definitions are arranged.
type outline struct {
	// allowed has each field, each value of an enum, and each set of fields that is one of several choices.
	allowed map[string]bool
	// required has the path of each required field's object.
	required map[string]string
}

func outlineOf(schema *jsonschema.Schema) outline {
	o := outline{allowed: map[string]bool{}, required: map[string]string{}}
	o.add("$", schema)
	return o
}

func (o outline) add(path string, schema *jsonschema.Schema) {
	if schema == nil {
		return
	}
	o.allowed[path] = true
	if schema.Enum != nil {
		for _, value := range schema.Enum.Values {
			o.allowed[fmt.Sprint(path, " = ", value)] = true
		}
	}
	for _, name := range schema.Required {
		o.required[path+"."+name] = path
	}
	for name, property := range schema.Properties {
		o.add(path+"."+name, property)
	}
	o.add(path+"[]", schema.Items2020)
	if values, isMap := schema.AdditionalProperties.(*jsonschema.Schema); isMap {
		o.add(path+"{}", values)
	}
	single := []*jsonschema.Schema{schema.Ref, schema.Then, schema.Else}
	for _, branch := range slices.Concat(single, schema.AllOf) {
		o.add(path, branch)
	}
	// A new alternative breaks nobody, but each old one must stay as it was.
	for _, branch := range slices.Concat(schema.AnyOf, schema.OneOf) {
		alternative := *branch
		if len(alternative.Required) > 0 {
			o.allowed[fmt.Sprint(path, " with ", alternative.Required)] = true
			o.required[path+" to have one of several fields"] = path
			alternative.Required = nil
		}
		o.add(path, &alternative)
	}
}
