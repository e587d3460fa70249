package fleetfile

import (
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/coding/preset"
)

// maxReplicas is how many replicas one agent may have.
const maxReplicas = 1000

const defaultStopTimeout = 10 * time.Second

var commandKey = newKey("command", command(), func(a *Agent) *[]string { return &a.Command },
	"The program and its arguments. No shell reads them. {replica} stands for the replica's number.")

// plainAgentTable reads an agent that has no preset.
var plainAgentTable = table[Agent]{keys: slices.Concat([]key[Agent]{required(commandKey)}, agentTable.keys[1:])}

var agentTable = table[Agent]{
	keys: []key[Agent]{
		commandKey,
		newKey("preset", choice(preset.Claude, preset.Codex), func(a *Agent) *preset.Name { return &a.Preset },
			"Have this coding agent do each item of the queue. Then command is optional, and has more flags for it."),
		newKey("queue", name(wire.ParseQueue), func(a *Agent) *wire.Queue { return &a.Queue },
			"Run the command for each item of this queue, as `work serve` does."),
		newKey("listen", boolean, func(a *Agent) *bool { return &a.Listen },
			"Run the command for each message, as `inbox listen` does."),
		newKey("replicas", number(0, maxReplicas), func(a *Agent) *int { return &a.Replicas },
			"How many run in the whole fleet; 1 by default. Each gets MUSTER_REPLICA, from 0."),
		newKey("dir", path, func(a *Agent) *string { return &a.Dir },
			"Where it runs, relative to this file, whose directory is the default. It may hold {replica}."),
		newKey("env", environment(), func(a *Agent) *map[string]string { return &a.Env },
			"Variables to add to its environment. Their values may hold {replica}, and never reach the mesh."),
		newKey("lease", oneOrMore(resource), func(a *Agent) *[]wire.Resource { return &a.Lease },
			"The resources that each replica holds while it runs. They may hold {replica}."),
		newKey("slots", number(1, wire.MaxSlots), func(a *Agent) *int { return &a.Slots },
			"How many sessions may hold its one lease at once."),
		newKey("shared", boolean, func(a *Agent) *bool { return &a.Shared },
			"Hold its leases together with any number of other readers."),
		newKey("stall", duration(wire.MinStall), func(a *Agent) *time.Duration { return &a.Stall },
			"How long it may show no progress before it counts as stalled. By default there is no limit."),
		newKey("restart", boolean, func(a *Agent) *bool { return &a.Restart },
			"Start it again when it ends; true by default."),
		newKey("stop_timeout", duration(0), func(a *Agent) *time.Duration { return &a.StopTimeout },
			"The time between TERM and KILL; 10s by default."),
		newKey("hosts", array(text, `an array of names, such as ["build-1"]`),
			func(a *Agent) *[]string { return &a.Hosts }, "The hosts that may run it. By default any may."),
		newKey("creds", path, func(a *Agent) *string { return &a.Creds },
			"Its credentials file, relative to this file. It may hold {replica}."),
	},
	rules: []*jsonschema.Schema{
		{If: has("preset"), Then: has("queue"), Else: has("command")},
		{If: isTrue("listen"), Then: lacks("queue")},
		{If: isTrue("shared"), Then: &jsonschema.Schema{AllOf: []*jsonschema.Schema{has("lease"), lacks("slots")}}},
		{If: has("slots"), Then: &jsonschema.Schema{
			Required:   []string{"lease"},
			Properties: map[string]*jsonschema.Schema{"lease": {MinItems: new(1), MaxItems: new(1)}},
		}},
	},
}

func (r *reader) readAgent(name wire.Agent, table *value) {
	agent := Agent{Name: name, Replicas: 1, Dir: r.dir, Restart: true, StopTimeout: defaultStopTimeout}
	if table.get("preset") == nil {
		plainAgentTable.read(r, table, &agent)
	} else {
		agentTable.read(r, table, &agent)
		r.applyPreset(&agent, table)
	}
	if agent.Listen && table.get("queue") != nil {
		r.refuse(table.get("listen"), "an agent takes either queue or listen, not both")
	}
	switch slots := table.get("slots"); {
	case slots != nil && agent.Shared:
		r.refuse(slots, "a lease either has slots or is shared, not both")
	case slots != nil && len(agent.Lease) != 1:
		r.refuse(slots, "slots needs a lease of exactly one resource")
	case agent.Shared && len(agent.Lease) == 0:
		r.refuse(table.get("shared"), "shared needs a lease")
	case len(agent.Lease) > wire.MaxResources:
		r.refuse(table.get("lease"), "it has %d resources; the limit is %d", len(agent.Lease), wire.MaxResources)
	}
	r.Agents, r.agentTables[name], r.replicas[name] = append(r.Agents, agent), table, agent.Replicas
}

// applyPreset puts the preset's program in the agent's command.
func (r *reader) applyPreset(agent *Agent, table *value) {
	if table.get("queue") == nil {
		r.refuse(table.get("preset"), "preset needs a queue")
	}
	command, err := agent.Preset.Command(agent.Command)
	if r.check(table.get("command"), err) {
		agent.Command = command
	}
}

// checkSlots refuses two numbers for one resource, since the agent that came second would wait for ever.
func (r *reader) checkSlots() {
	first := map[wire.Resource]Agent{}
	for _, agent := range r.Agents {
		if agent.Slots == 0 || len(agent.Lease) != 1 {
			continue
		}
		if other, seen := first[agent.Lease[0]]; !seen {
			first[agent.Lease[0]] = agent
		} else if other.Slots != agent.Slots {
			r.refuse(r.agentTables[agent.Name].get("slots"),
				"agent %s gives %q %d slots, and all its holders must agree", other.Name, agent.Lease[0], other.Slots)
		}
	}
}

// checkLeases refuses one that would keep replicas out of their places.
func (r *reader) checkLeases() {
	for _, holder := range r.Agents {
		for _, lease := range holder.Lease {
			if !session.AllPlaces.Covers(lease) {
				continue
			}
			i := slices.IndexFunc(r.Agents, func(a Agent) bool { return lease.Overlaps(session.Places(a.Name)) })
			if i >= 0 {
				r.refuse(r.agentTables[holder.Name].get("lease"),
					"%q overlaps %q, where hosts keep that agent's replicas; choose another name",
					lease, session.Places(r.Agents[i].Name))
			}
		}
	}
}

var resource = parsed(text.schema, `a resource in quotes, such as "deploy/prod"`, wire.ParseResource)

func command() form[[]string] {
	words := array(anyText, `an array of strings, such as ["./build.sh", "--fast"]`)
	words.schema.MinItems = new(1)
	return form[[]string]{words.schema, func(r *reader, v *value) []string {
		if v.kind == unstable.String {
			r.refuse(v, `it must be an array, not a string: ["./build.sh", "--fast"] runs a program, `+
				`and ["sh", "-c", "make && make test"] a shell's line`)
			return nil
		}
		before := r.count()
		command := words.read(r, v)
		if r.count() == before && (len(command) == 0 || strings.TrimSpace(command[0]) == "") {
			r.refuse(v, "it must begin with a program")
		}
		return command
	}}
}

var variableName = regexp.MustCompile(`^[A-Za-z_][A-Za-z0-9_]*$`)

func environment() form[map[string]string] {
	schema := jsonschema.Schema{
		Type: "object", AdditionalProperties: &anyText.schema,
		PropertyNames: &jsonschema.Schema{Pattern: variableName.String()},
	}
	return form[map[string]string]{schema, func(r *reader, v *value) map[string]string {
		if !r.is(v, unstable.Table, `a table, such as { LEVEL = "debug" }`) {
			return nil
		}
		env := make(map[string]string, len(v.members))
		for _, member := range v.members {
			if !variableName.MatchString(member.name) {
				r.refuse(member, "a variable's name must be of letters, digits and _, and not begin with a digit")
			}
			env[member.name] = anyText.read(r, member)
		}
		return env
	}}
}
