package output

import (
	"context"
	"errors"
	"sync"
	"sync/atomic"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/account"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// patience bounds JetStream's part in one request, and openPatience the making of the stream.
	patience, openPatience = 2 * time.Second, 10 * time.Second
	// refusedFor is how long it takes JetStream at its word that there can be no stream.
	refusedFor = time.Minute
	// maxWriters bounds the writes in flight, which share a disk with the ledger's.
	maxWriters = 4
	// maxBlocks bounds the memory that the servers and the sweep need for small outputs.
	maxBlocks = 200_000
)

// Store is one term's use of the stream. It is safe for concurrent use.
type Store struct {
	env     role.Env
	account account.Account
	writers chan struct{}
	// writes tells those who wait that there may be more. Attempts share its counters, by their fences.
	writes [256]atomic.Uint64

	opening sync.Mutex
	stream  jetstream.Stream // Nil until it is found or made.
	// refusal is why there could be none, when that was last tried.
	refusal   error
	refusedAt time.Time

	mu sync.Mutex
	// kept has the attempts that may have something in the stream.
	kept map[Source]struct{}
}

// Source is an attempt. Its fence tells it from one of the same number that a restore has undone.
type Source struct {
	Item  wire.ItemID
	Fence wire.Fence
}

// New does no I/O. The store uses the agents' connection, so that a flood of output delays no frame.
func New(env role.Env) *Store {
	js, _ := jetstream.New(env.Conn) // It fails only on bad options.
	return &Store{
		env: env, account: account.Account{JetStream: js, Fleet: env.Fleet(), Replicas: env.Mirror.Store.Replicas},
		writers: make(chan struct{}, maxWriters), kept: map[Source]struct{}{},
	}
}

// item returns one as the ledger has it, or nil.
func (s *Store) item(id wire.ItemID) (item *wire.Item) {
	s.env.Mirror.Read(func(state *ledger.State) {
		item = ledger.As[wire.Item](state.Get(wire.KindItem.Key(string(id))))
	})
	return item
}

// attempt returns one as the ledger has it, or nil.
func (s *Store) attempt(source Source) *wire.Attempt {
	if item := s.item(source.Item); item != nil {
		for i := range item.Attempts {
			if item.Attempts[i].Fence == source.Fence {
				return &item.Attempts[i]
			}
		}
	}
	return nil
}

func (s *Store) prefix() string { return wire.Endpoint("sys.output.").Subject(s.env.Fleet(), "") }

// open returns the stream. Unless it is to make that, it may fail with [jetstream.ErrStreamNotFound].
func (s *Store) open(ctx context.Context, create bool) (jetstream.Stream, error) {
	s.opening.Lock()
	defer s.opening.Unlock()
	if s.stream != nil {
		return s.stream, nil
	}
	if s.refusal != nil && time.Since(s.refusedAt) < refusedFor {
		return nil, s.refusal
	}
	stream, err := s.find(ctx, create)
	if err != nil {
		return nil, s.explain(err)
	}
	s.stream = stream
	return stream, nil
}

func (s *Store) find(ctx context.Context, create bool) (jetstream.Stream, error) {
	ctx, cancel := context.WithTimeout(ctx, openPatience)
	defer cancel()
	name := s.env.Fleet().OutputStream()
	if err := link.Probe(s.env.Conn, "$JS.API.STREAM.INFO."+name); err != nil { // A denied request only times out.
		return nil, err
	}
	stream, err := s.account.JetStream.Stream(ctx, name)
	if err == nil {
		return s.account.SettleOutput(ctx, stream)
	}
	if !create || !errors.Is(err, jetstream.ErrStreamNotFound) {
		return nil, err
	}
	return s.account.AllocateOutput(ctx, jetstream.StreamConfig{
		Name: name, Description: "Muster: what the attempts of fleet " + string(s.env.Fleet()) + " have printed",
		Subjects: []string{s.prefix() + ">"}, Storage: jetstream.FileStorage, Replicas: s.account.Replicas,
		MaxMsgsPerSubject: 1, MaxMsgs: maxBlocks, Discard: jetstream.DiscardOld,
	})
}

// explain turns a failure that waiting will not mend into a refusal, and logs the first. The caller holds opening.
func (s *Store) explain(err error) error {
	var refusal error
	switch {
	case errors.Is(err, nats.ErrPermissionViolation):
		refusal = wire.Errorf(wire.CodeFull, "the mesh keeps no output, since its credentials may not use stream %s; "+
			"issue them again, or apply: muster creds permissions --service", s.env.Fleet().OutputStream())
	case account.Refused(err), errors.Is(err, account.ErrNoRoomForOutput):
		refusal = wire.Errorf(wire.CodeFull, "the mesh keeps no output, since stream %s cannot be made (%v); "+
			"allow its NATS account more disk, and one more stream", s.env.Fleet().OutputStream(), err)
	default:
		return err
	}
	if s.refusal == nil {
		s.env.Log.Warn(refusal.Error())
	}
	s.refusal, s.refusedAt = refusal, time.Now()
	return refusal
}

// notice has the stream made again if err says that somebody has deleted it, and returns err.
func (s *Store) notice(err error) error {
	if errors.Is(err, jetstream.ErrStreamNotFound) {
		s.opening.Lock()
		defer s.opening.Unlock()
		s.stream = nil
	}
	return err
}
