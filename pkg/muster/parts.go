package muster

import (
	"cmp"
	"errors"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// partBytes leaves the rest of a request for an operator's note.
const partBytes = wire.MaxBodyBytes - 32<<10

// partition divides a long list among requests.
type partition[Entry any] struct {
	parts [][]Entry
	// last is the size of the last part, and total that of all.
	last, total int
}

func newPartition[Entry any]() *partition[Entry] { return &partition[Entry]{parts: [][]Entry{nil}} }

func (p *partition[Entry]) add(entry Entry) error {
	encoded, _ := wire.Marshal(&entry) // It holds only text and numbers.
	size := len(encoded) + 1
	if size > partBytes {
		return wire.Errorf(ErrTooLarge, "the item takes %s; the limit is %s", units.Size(size), units.Size(partBytes))
	}
	p.makeRoom(size)
	p.parts[len(p.parts)-1] = append(p.parts[len(p.parts)-1], entry)
	p.last, p.total = p.last+size, p.total+size
	return nil
}

// makeRoom begins another part unless the last can take so many bytes more.
func (p *partition[Entry]) makeRoom(bytes int) {
	if p.last > 0 && p.last+bytes > partBytes {
		p.parts, p.last = append(p.parts, nil), 0
	}
}

// sendParts sends so many in turn, and starts again if a failover loses one. Only the last, which acts, has an id.
func sendParts[Reply any](
	count int, last wire.Mutation, send func(wire.Mutation, wire.Upload) (Reply, error),
) (reply Reply, err error) {
	last = cmp.Or(last, newMutation())
	var lastSent time.Time // When the last part was first sent.
	for range 5 {
		for i := range count {
			part, mutation := wire.Upload{Part: i, More: i < count-1}, wire.Mutation{}
			if count > 1 {
				part.Batch = string(last.RequestID)
			}
			if !part.More {
				mutation, lastSent = last, cmp.Or(lastSent, time.Now())
				if time.Since(lastSent) > retryFor/2 { // Its retries must still end while the mesh remembers it.
					return reply, wire.Errorf(ErrUnavailable, "the upload was interrupted, and may have been applied")
				}
			}
			reply, err = send(mutation, part)
			if err != nil {
				break
			}
		}
		if refusal, ok := errors.AsType[*wire.Error](err); !ok || refusal.Code != ErrNotFound || refusal.Index != nil {
			break
		}
	}
	return reply, err
}
