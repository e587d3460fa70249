// Package fleetfile reads the TOML file that says what a fleet should be running.
package fleetfile

import (
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/coding/preset"
)

// File is a fleet file that has been checked whole.
type File struct {
	// Path is absolute.
	Path string
	// Bytes is the size of its text and its plans.
	Bytes int
	// Declaration is the part that the mesh keeps, with an expectation for each agent. It has no command or env.
	Declaration wire.Declaration
	// Agents is the part that hosts run, in the order of their names.
	Agents []Agent

	name string // What messages call it.
	// The places are kept apart, so that an agent or an entry that only moves in the file stays equal.
	agentTables map[wire.Agent]*value
	entryPlaces []place
}

// Agent is a command of which the fleet keeps some replicas running.
type Agent struct {
	Name wire.Agent
	// Command, Dir, Env, Lease and Creds may hold {replica}; see [Agent.Replica].
	Command []string
	// Queue makes it a worker, and Listen a listener. With neither it is a managed run.
	Queue    wire.Queue
	Listen   bool
	Replicas int
	// Dir is absolute, and so is Creds unless it is empty.
	Dir, Creds string
	Env        map[string]string
	// Lease is what each replica holds while it runs. Slots is 0, or how many may hold its one resource.
	Lease  []wire.Resource
	Slots  int
	Shared bool
	// Stall is 0 for no limit.
	Stall, StopTimeout time.Duration
	Restart            bool
	// Hosts has the names of those that may run it. If it is empty, any may.
	Hosts []string
	// Preset, if set, is the coding agent that a worker's command is.
	Preset preset.Name
}

const replicaMark = "{replica}"

// Replica returns a copy in which i stands for each {replica}.
func (a Agent) Replica(i int) Agent {
	fill := func(text string) string { return strings.ReplaceAll(text, replicaMark, strconv.Itoa(i)) }
	a.Dir, a.Creds = fill(a.Dir), fill(a.Creds)
	a.Command, a.Env = slices.Clone(a.Command), maps.Clone(a.Env)
	a.Lease, a.Hosts = slices.Clone(a.Lease), slices.Clone(a.Hosts)
	for n, word := range a.Command {
		a.Command[n] = fill(word)
	}
	for name, text := range a.Env {
		a.Env[name] = fill(text)
	}
	for n, resource := range a.Lease {
		a.Lease[n] = wire.Resource(fill(string(resource)))
	}
	return a
}
