package fleetfile

import (
	"bytes"
	"encoding/json"
	"regexp"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"github.com/santhosh-tekuri/jsonschema/v6"
)

// validate checks a file as an editor does, with the library's own decoder and the published schema.
func validate(t *testing.T, schema *jsonschema.Schema, text string) error {
	t.Helper()
	document := map[string]any{}
	if err := toml.Unmarshal([]byte(text), &document); err != nil {
		t.Fatalf("%v in\n%s", err, text)
	}
	encoded, err := json.Marshal(document)
	if err != nil {
		t.Fatal(err)
	}
	instance, err := jsonschema.UnmarshalJSON(bytes.NewReader(encoded))
	if err != nil {
		t.Fatal(err)
	}
	return schema.Validate(instance)
}

func TestSchemaAndReaderAgree(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("../../../../schemas/fleet-file.json")
	if err != nil {
		t.Fatal(err)
	}
	starter := Starter("/shop/muster.toml")
	uncommented := regexp.MustCompile(`(?m)^# (\[|\w+ = )`).ReplaceAllString(starter, "$1")
	good := []string{sample(t, "shop.toml"), sample(t, "full.toml"), starter, uncommented, "name = 'x'",
		inQueue + "max_running = 1_000_000\n[expect.a]\nlive = 1_000_000\nsucceeds_every = '100ms'\ngrace = '366d'",
		inAgent + "queue = 'q'\nlisten = false\nshared = false\nreplicas = 1000.0\nlease = ['a']\nslots = 10_000",
	}
	save(t, "")
	for _, text := range good {
		bySchema, byReader := validate(t, schema, text), readText(t, text)
		if bySchema != nil || byReader != nil {
			t.Errorf("the schema says %v, and the reader %v, of\n%s", bySchema, byReader, text)
		}
	}
	for _, file := range misshapen {
		bySchema, byReader := validate(t, schema, file.text), readText(t, file.text)
		if bySchema == nil || byReader == nil {
			t.Errorf("the schema says %v, and the reader %v, of\n%s", bySchema, byReader, file.text)
		}
	}
}
