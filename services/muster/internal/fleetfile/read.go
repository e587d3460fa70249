package fleetfile

import (
	"cmp"
	"errors"
	"io/fs"
	"path/filepath"
	"slices"

	"github.com/google/jsonschema-go/jsonschema"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/itemfile"
)

// MaxBytes is the size of the largest file.
const MaxBytes = 16 << 20

// reader is one reading of a file.
type reader struct {
	mistakes
	*File
	dir string
	// expected has the agents that have an expect table.
	expected map[wire.Agent]bool
	// replicas has how many each declared agent has.
	replicas map[wire.Agent]int
}

// top returns the keys outside any table, given the schema of a schedule.
// They are read in this order, and expect relies on agent.
func top(schedule *jsonschema.Schema) table[File] {
	return table[File]{keys: []key[File]{
		required(newKey("name", name(wire.ParseOwner), func(f *File) *wire.Owner { return &f.Declaration.Owner },
			"Whose entries these are. Applying the file removes only entries of this name.")),
		section("agent", agentTable.schema(), wire.ParseAgent, (*reader).readAgent,
			"A command of which the fleet keeps some replicas running."),
		section("queue", queueTable.schema(), wire.ParseQueue, (*reader).readQueue, "A queue's policy."),
		section("schedule", schedule, wire.ParseScheduleName, (*reader).readSchedule,
			"Adds an item at each of its times. It takes any field of an item but the key."),
		section("expect", expectTable.schema(), wire.ParseAgent, (*reader).readExpectation,
			"What is expected of an agent. Falling short raises agent_absent."),
		section("budget", budgetTable.schema(), wire.ParseAgent, (*reader).readBudget, "What an agent may spend."),
		section("channel", channelTable.schema(), wire.ParseChannel, (*reader).readChannel,
			"A channel, whose posts each of its members gets."),
	}}
}

// Read reads the file at path, and the plans that it names. Its error is a refusal with a line for each mistake, and
// never shows a value of env. It does not look for programs; see [File.CheckPrograms].
func Read(path string) (*File, error) {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return nil, err
	}
	text, err := itemfile.ReadText(absolute, MaxBytes)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		return nil, wire.Errorf(wire.CodeInvalid, "cannot read %s: %v", path, failed.Err)
	}
	if err != nil {
		return nil, err
	}
	r := &reader{
		mistakes: mistakes{file: path}, dir: filepath.Dir(absolute),
		File:     &File{Path: absolute, Bytes: len(text), name: path, agentTables: map[wire.Agent]*value{}},
		expected: map[wire.Agent]bool{}, replicas: map[wire.Agent]int{},
	}
	if root := parse(text, &r.mistakes); root != nil {
		top(scheduleTable.schema()).read(r, root, r.File)
		slices.SortFunc(r.Agents, func(a, b Agent) int { return cmp.Compare(a.Name, b.Name) })
		r.expectAgents()
		r.checkLeases()
		r.checkSlots()
	}
	if err := r.err(); err != nil {
		return nil, err
	}
	return r.File, nil
}

// declare adds an entry, which must have passed its check, for the table that it came from.
func (r *reader) declare(table *value, entry wire.Declared) {
	if len(r.entryPlaces) == wire.MaxDeclared {
		r.refuse(table, "the file declares more than %d entries, which is the limit; split it", wire.MaxDeclared)
	}
	r.Declaration.Entries = append(r.Declaration.Entries, entry)
	r.entryPlaces = append(r.entryPlaces, table.place())
}
