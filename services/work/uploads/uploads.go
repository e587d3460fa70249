// Package uploads holds the early parts of imports, in memory, until the last
// part comes. It serves the mesh alone, and its API may change.
package uploads

import (
	"reflect"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

const (
	// keep is how long an upload is held after its latest part. That outlasts the
	// import itself, because a repeat of the last part needs the others again.
	keep = time.Minute
	// maxBytes bounds all uploads together.
	maxBytes = 8 * wire.MaxImportBytes
	// overhead is counted for each part, which keeps the uploads few enough to look through.
	overhead = 32 << 10
)

type name struct {
	agent wire.Agent
	batch string
}

type upload struct {
	parts        [][]wire.ItemSpec
	items, bytes int
	used         time.Time
}

// Pending is the uploads under way. Its zero value is empty.
type Pending struct {
	uploads map[name]*upload
	bytes   int
	byAgent map[wire.Agent]int
}

// Put takes a part, however often it comes. For the last, it returns all of the import's items.
func (s *Pending) Put(agent wire.Agent, part *wire.Import, now time.Time) ([]wire.ItemSpec, error) {
	if part.Part == 0 && !part.More {
		return part.Items, nil
	}
	key := name{agent, part.Batch}
	u := s.uploads[key]
	if u == nil {
		u = &upload{}
	}
	if part.Part > len(u.parts) {
		return nil, wire.Errorf(wire.CodeNotFound,
			"part %d of this import is missing; send it all again, from part 0", len(u.parts))
	}
	if part.Part < len(u.parts) && !reflect.DeepEqual(u.parts[part.Part], part.Items) {
		return nil, wire.Errorf(wire.CodeConflict,
			"part %d of batch %q came before with other items; send a new batch with each new import",
			part.Part, part.Batch)
	}
	u.used = now
	if part.Part == len(u.parts) {
		encoded, _ := wire.Marshal(part.Items) // They were decoded from JSON.
		// Each part may have a little that the whole would not.
		if u.items+len(part.Items) > wire.MaxImportItems ||
			u.bytes-overhead*len(u.parts)+len(encoded) > wire.MaxImportBytes+wire.MaxBodyBytes {
			return nil, wire.Errorf(wire.CodeTooLarge, "one import holds %d items, and %d bytes; split it",
				wire.MaxImportItems, wire.MaxImportBytes)
		}
		size := len(encoded) + overhead
		if s.byAgent[agent]+size > maxBytes-s.bytes { // As in a queue, each may have as much as is left free.
			return nil, wire.Errorf(wire.CodeOverloaded, "too many large imports are under way; try again in a minute")
		}
		if s.uploads == nil {
			s.uploads, s.byAgent = map[name]*upload{}, map[wire.Agent]int{}
		}
		u.parts, u.items, u.bytes = append(u.parts, part.Items), u.items+len(part.Items), u.bytes+size
		s.uploads[key], s.bytes = u, s.bytes+size
		s.byAgent[agent] += size
	}
	if part.More {
		return nil, nil
	}
	return slices.Concat(u.parts[:part.Part+1]...), nil
}

// Clear drops the uploads that are too old, and returns when the next will be. That is zero if none is left.
func (s *Pending) Clear(now time.Time) (next time.Time) {
	for key, u := range s.uploads {
		if until := u.used.Add(keep); !now.Before(until) {
			delete(s.uploads, key)
			s.bytes -= u.bytes
			s.byAgent[key.agent] -= u.bytes
			if s.byAgent[key.agent] == 0 {
				delete(s.byAgent, key.agent)
			}
		} else if next.IsZero() || until.Before(next) {
			next = until
		}
	}
	return next
}
