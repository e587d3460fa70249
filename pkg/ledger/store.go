package ledger

import (
	"context"
	"errors"
	"fmt"
	"iter"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/quick"
)

const (
	metaFormat    = "muster_format"
	metaLife      = "muster_life"
	metaRestoring = "muster_restoring"
)

// ErrTrimmed means that frames are no longer in the ledger.
var ErrTrimmed = errors.New("those frames have been trimmed from the ledger")

// Store is where a fleet's frames and checkpoints are kept.
type Store struct {
	chain.Stream
	Fleet wire.Fleet
	// Replicas applies to whatever is created.
	Replicas int
	// MaxBytes is the limit of a ledger that is created: negative for none, or 0 to go by the account's.
	MaxBytes int64
	// Spill takes the long lines of the states that are loaded. If it is nil, they stay in memory.
	Spill *Spill
	// unbound is set if the stream could not be given its life's subject.
	unbound bool
}

// NewStore names a fleet's store. It does no I/O.
func NewStore(conn *nats.Conn, fleet wire.Fleet, replicas int) Store {
	return Store{
		Stream: chain.Stream{
			Conn: conn, Name: fleet.LedgerStream(), Subject: wire.Endpoint("sys.ledger").Subject(fleet, ""),
		},
		Fleet: fleet, Replicas: replicas,
	}
}

// Create makes the stream of a new life. While restoring is set, no mesh opens it.
func (s Store) Create(ctx context.Context, life wire.Life, restoring bool) error {
	if err := s.CheckAlone(ctx); err != nil {
		return err
	}
	return s.createStream(ctx, s.config(life, restoring))
}

// Restored declares whole a life that was created as restoring.
func (s Store) Restored(ctx context.Context, life wire.Life) error {
	stream, err := s.JetStream().Stream(ctx, s.Name)
	if err != nil {
		return err
	}
	config := s.config(life, false)
	config.MaxBytes = stream.CachedInfo().Config.MaxBytes
	_, err = s.JetStream().UpdateStream(ctx, config)
	return err
}

// Replicate sets Replicas to what the ledger has. If wanted is more, and raise is
// set, it first raises the ledger and its checkpoints to that. It never lowers them.
func (s *Store) Replicate(ctx context.Context, wanted int, raise bool) error {
	for _, name := range []string{"OBJ_" + s.CheckpointBucket(), s.Name} {
		stream, err := s.JetStream().Stream(ctx, name)
		if errors.Is(err, jetstream.ErrStreamNotFound) {
			continue
		}
		if err != nil {
			return err
		}
		config := stream.CachedInfo().Config
		if raise && config.Replicas < wanted {
			config.Replicas = wanted
			if _, err := s.JetStream().UpdateStream(ctx, config); err != nil {
				return err
			}
		}
		s.Replicas = max(config.Replicas, wanted)
	}
	return nil
}

func (s Store) config(life wire.Life, restoring bool) jetstream.StreamConfig {
	config := s.Config()
	config.Description = "Muster: every fact of fleet " + string(s.Fleet)
	config.Storage, config.Replicas = jetstream.FileStorage, s.Replicas
	config.Duplicates = 100 * time.Millisecond // Frames carry no message id.
	config.Metadata = map[string]string{metaFormat: strconv.Itoa(FirstFormat), metaLife: string(life)}
	if restoring {
		config.Metadata[metaRestoring] = "true"
	}
	s.addLifeSubject(&config)
	return config
}

// Put appends a frame at its Seq; see [chain.Stream.Append].
func (s Store) Put(ctx context.Context, frame *Frame, stuck func(error) error) error {
	stream := s.Stream
	if !s.unbound {
		stream.Subject = s.lifeSubject(frame.Life)
	}
	buffer := quick.Borrow()
	defer quick.Return(buffer)
	msg, err := frame.messageIn(buffer)
	if err == nil {
		err = stream.Append(ctx, msg, headerTerm, stuck)
	}
	if errors.Is(err, chain.ErrMisplaced) {
		return damaged("the ledger's store is damaged: %v", err)
	}
	return err
}

// Messages yields those from seq through last, which must have been stored, in
// batches that start small. It ends with [ErrTrimmed] at a hole.
func (s Store) Messages(ctx context.Context, seq, last uint64) iter.Seq2[chain.Message, error] {
	return func(yield func(chain.Message, error) bool) {
		for batch := uint64(4); seq <= last; batch = min(4*batch, 1024) {
			found, err := s.Fetch(ctx, seq, int(min(batch, last-seq+1)))
			if err == nil && len(found) == 0 {
				err = fmt.Errorf("%w: frame %d", errAbsent, seq)
			}
			if err != nil {
				yield(chain.Message{}, err)
				return
			}
			for _, msg := range found {
				if msg.Seq != seq {
					yield(chain.Message{}, fmt.Errorf("%w: %d to %d", ErrTrimmed, seq, msg.Seq-1))
					return
				}
				seq++
				if !yield(msg, nil) {
					return
				}
			}
		}
	}
}

var errAbsent = errors.New("no server has it")

// Frames is [Store.Messages], decoded.
func (s Store) Frames(ctx context.Context, seq, last uint64) iter.Seq2[*Frame, error] {
	return func(yield func(*Frame, error) bool) {
		for msg, err := range s.Messages(ctx, seq, last) {
			var frame *Frame
			if err == nil {
				frame, err = ParseFrame(msg)
			}
			if !yield(frame, err) || err != nil {
				return
			}
		}
	}
}

// Search returns the first frame from seq through last whose header satisfies
// past, or last+1. Once past holds, it must hold for every later frame.
func (s Store) Search(ctx context.Context, seq, last uint64, past func(*Frame) bool) (uint64, error) {
	for end := last + 1; seq < end; {
		middle, found := seq+(end-seq)/2, true
		for msg, err := range s.Messages(ctx, middle, end-1) {
			var frame *Frame
			if err == nil {
				frame, err = ParseHeader(msg)
			}
			if err != nil {
				return 0, err
			}
			if frame.Term != "" {
				found = past(frame)
				break
			}
		}
		if found {
			end = middle
		} else {
			seq = middle + 1
		}
	}
	return seq, nil
}

// Recall returns the facts of an earlier request, or the first limit of them.
// They are the run of facts that share its time, since no two requests do.
func (s Store) Recall(ctx context.Context, answer Answer, last uint64, limit int) ([]*Entry, error) {
	var facts []*Entry
	for frame, err := range s.Frames(ctx, answer.Seq, last) {
		if errors.Is(err, ErrTrimmed) {
			err = wire.Errorf(wire.CodeConflict,
				"this request was applied, but its result has been trimmed from the ledger")
		}
		if err != nil {
			return nil, err
		}
		for _, e := range frame.Entries {
			if len(facts) == limit || len(facts) > 0 && !e.At.Equal(facts[0].At) {
				return facts, nil
			}
			if e.N >= answer.N {
				facts = append(facts, e)
			}
		}
		if len(frame.Entries) == 0 {
			break
		}
	}
	return facts, nil
}
