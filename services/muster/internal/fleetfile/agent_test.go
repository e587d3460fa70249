package fleetfile

import (
	"testing"

	"github.com/santhosh-tekuri/jsonschema/v6"

	"github.com/muster/muster/services/muster/internal/coding/preset"
)

func TestAPresetSuppliesTheProgram(t *testing.T) {
	schema, err := jsonschema.NewCompiler().Compile("../../../../schemas/fleet-file.json")
	if err != nil {
		t.Fatal(err)
	}
	const top = "name = 'x'\n[agent.a]\n"
	const worker = top + "queue = 'q'\npreset = 'claude'\n"
	for text, want := range map[string][]string{
		worker:                                 {"claude"},
		worker + "command = ['--model', 'm']":  {"claude", "--model", "m"},
		worker + "command = ['/opt/cc', '-d']": {"/opt/cc", "-d"},
	} {
		agent := mustRead(t, save(t, text)).Agents[0]
		same(t, agent.Command, want)
		same(t, agent.Preset, preset.Claude)
		same(t, validate(t, schema, text), nil)
	}
	for text, want := range map[string]string{
		top + "preset = 'claude'":            "3: agent.a.preset: preset needs a queue",
		top + "preset = 'cc'\nqueue = 'q'\n": `3: agent.a.preset: it must be "claude" or "codex"`,
	} {
		wantMistakes(t, readText(t, text), want)
		if validate(t, schema, text) == nil {
			t.Errorf("the schema accepts\n%s", text)
		}
	}
	wantMistakes(t, readText(t, worker+"command = ['claude', 'fix it']"), "5: agent.a.command: a preset takes only")
}
