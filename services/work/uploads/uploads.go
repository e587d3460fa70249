// Package uploads holds the early parts of imports and declarations, in memory, until the last
// part comes. It serves the mesh alone, and its API may change.
package uploads

import (
	"crypto/sha256"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

const (
	// keep is how long an upload is held after its latest part. That outlasts the
	// import itself, because the last part may be repeated.
	keep = time.Minute
	// maxBytes bounds all uploads together, but for the oldest.
	maxBytes = 8 * wire.MaxImportBytes
	// maxOldestBytes is what the oldest may take in any case, or many at once might all stop halfway.
	maxOldestBytes = wire.MaxImportBytes / 4 * 5
	// overhead is counted for each part, which keeps the uploads few enough to look through.
	overhead = 32 << 10
	// tokenBytes is counted for each id of an answer, and for each part whose items were let go.
	tokenBytes = 80
)

var errCrowded = wire.Errorf(wire.CodeOverloaded, "too many large imports are under way; try again in a minute")

type name struct {
	agent wire.Agent
	batch string
}

type part[Entry any] struct {
	sum   [sha256.Size]byte
	items []Entry
}

type upload[Entry any] struct {
	name
	// number orders uploads by their beginning.
	number uint64
	parts  []part[Entry]
	// held is how many of the first parts have their items, which come to so many, and so much JSON.
	held, items, encoded int
	// bytes is what it counts for.
	bytes int
	used  time.Time
	// finished is set once the last part has come. It then makes way for any that is not.
	finished bool
	answer   *Answer
}

// Answer is what a last part was answered with.
type Answer struct {
	// Seed is that of its request.
	Seed  uint64
	Reply wire.ImportReply
	// Last is the last item that it added. Once the ledger has that, the answer stands.
	Last wire.ItemID
}

// Pending is the uploads under way, and those that lately were.
type Pending[Entry any] struct {
	// Most is how many entries one may have.
	Most int

	uploads map[name]*upload[Entry]
	begun   uint64
	bytes   int
	byAgent map[wire.Agent]int
}

// Put takes a part, however often it comes. For the last, it returns all of the upload's entries.
func (s *Pending[Entry]) Put(agent wire.Agent, next wire.Upload, items []Entry, now time.Time) ([]Entry, error) {
	if next.Part == 0 && !next.More {
		return items, nil
	}
	u := s.uploads[name{agent, next.Batch}]
	if u == nil {
		s.begun++
		u = &upload[Entry]{name: name{agent, next.Batch}, number: s.begun}
	}
	encoded, _ := wire.Marshal(items) // They were decoded from JSON.
	p := part[Entry]{sum: sha256.Sum256(encoded), items: items}
	if next.Part < len(u.parts) && u.parts[next.Part].sum != p.sum {
		return nil, wire.Errorf(wire.CodeConflict,
			"part %d of batch %q came before with other items; send a new batch with each new import",
			next.Part, next.Batch)
	}
	if next.Part > u.held {
		return nil, wire.Errorf(wire.CodeNotFound,
			"part %d of this import is missing; send it all again, from part 0", u.held)
	}
	u.used = now
	if next.Part == u.held {
		if err := s.hold(u, p, len(encoded)); err != nil {
			return nil, err
		}
	}
	if next.More {
		return nil, nil
	}
	u.finished, u.answer = true, nil
	specs := make([]Entry, 0, u.items)
	for _, p := range u.parts[:next.Part+1] {
		specs = append(specs, p.items...)
	}
	return specs, nil
}

// hold adds the next part, whose items are so much JSON.
func (s *Pending[Entry]) hold(u *upload[Entry], p part[Entry], encoded int) error {
	// Each part may have a little that the whole would not.
	if u.items+len(p.items) > s.Most || u.encoded+encoded > wire.MaxImportBytes+wire.MaxBodyBytes {
		return wire.Errorf(wire.CodeTooLarge, "one upload holds %d entries, and %s; split it",
			s.Most, units.Size(wire.MaxImportBytes))
	}
	u.finished = false
	if !s.makeRoom(u, encoded+overhead) {
		return errCrowded
	}
	if u.held == len(u.parts) {
		u.parts = append(u.parts, part[Entry]{})
	}
	u.parts[u.held] = p
	u.held++
	u.items += len(p.items)
	u.encoded += encoded
	if s.uploads == nil {
		s.uploads, s.byAgent = map[name]*upload[Entry]{}, map[wire.Agent]int{}
	}
	s.uploads[u.name] = u
	s.resize(u, u.bytes+encoded+overhead)
	return nil
}

// makeRoom drops finished uploads until there is room for more of this one, and reports whether there is.
func (s *Pending[Entry]) makeRoom(u *upload[Entry], more int) bool {
	for s.byAgent[u.agent]+more > maxBytes-s.bytes { // As in a queue, each may have as much as is left free.
		finished := s.oldest(true)
		if finished == nil {
			return s.oldest(false) == u && u.bytes+more <= maxOldestBytes
		}
		s.drop(finished)
	}
	return true
}

func (s *Pending[Entry]) oldest(finished bool) (oldest *upload[Entry]) {
	for _, u := range s.uploads {
		if u.finished == finished && (oldest == nil || u.number < oldest.number) {
			oldest = u
		}
	}
	return oldest
}

func (s *Pending[Entry]) resize(u *upload[Entry], bytes int) {
	s.bytes += bytes - u.bytes
	s.byAgent[u.agent] += bytes - u.bytes
	u.bytes = bytes
	if s.byAgent[u.agent] == 0 {
		delete(s.byAgent, u.agent)
	}
}

func (s *Pending[Entry]) drop(u *upload[Entry]) {
	s.resize(u, 0)
	delete(s.uploads, u.name)
}

// Remember keeps the answer to a last part, if it had others before it.
func (s *Pending[Entry]) Remember(agent wire.Agent, last wire.Upload, answer Answer) {
	if u := s.uploads[name{agent, last.Batch}]; u != nil && last.Part > 0 {
		u.answer = &answer
	}
}

// Recall returns the answer that was remembered for a request that has been applied, or nil.
func (s *Pending[Entry]) Recall(agent wire.Agent, last wire.Upload, seed uint64) *Answer {
	if u := s.uploads[name{agent, last.Batch}]; u != nil && u.answer != nil && u.answer.Seed == seed {
		u.finished = true // Its earlier parts may have been sent again.
		return u.answer
	}
	return nil
}

// Clear drops the uploads that are too old, and lets go of the items of those that the ledger has stored.
// It returns when to call it again, which is zero if no upload is left.
func (s *Pending[Entry]) Clear(now time.Time, stored func(wire.ItemID) bool) (next time.Time) {
	for _, u := range s.uploads {
		until := u.used.Add(keep)
		switch {
		case !now.Before(until):
			s.drop(u)
			continue
		case !u.finished || u.answer == nil || u.held == 0:
		case stored(u.answer.Last):
			s.letGo(u)
		default:
			until = now.Add(time.Second)
		}
		if next.IsZero() || until.Before(next) {
			next = until
		}
	}
	return next
}

// letGo keeps only what a repeat needs.
func (s *Pending[Entry]) letGo(u *upload[Entry]) {
	for i := range u.parts {
		u.parts[i].items = nil
	}
	u.held, u.items, u.encoded = 0, 0, 0
	s.resize(u, overhead+tokenBytes*(len(u.parts)+len(u.answer.Reply.IDs)))
}
