// Package chain appends to and reads a JetStream stream in which each message
// is stored only if its writer had seen the one before. It serves the mesh
// alone, and its API may change.
//
// Readers use no consumer. A stream republishes what it stores, and a reader
// that finds a hole fills it with a direct get, which any replica can answer.
// So a dead server stalls no reader, and no message is skipped unseen.
//
// A direct get returns only committed messages. A replica may lag, so only a leader that is in touch with a majority
// can show that a message is lost.
package chain

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const patience, silenceOfNoStream = time.Second, 5 * time.Second

var (
	// ErrOvertaken means that another writer's message took the place.
	ErrOvertaken = errors.New("another writer appended first")
	// ErrMisplaced means that the store acknowledged a message at the wrong place, so it is damaged.
	ErrMisplaced = errors.New("the store put a message at the wrong sequence")
)

// Stream names a chained stream.
type Stream struct {
	Conn    *nats.Conn
	Name    string
	Subject string
}

// Message is a stored message.
type Message struct {
	Seq    uint64
	Header nats.Header
	Data   []byte
}

// Config returns what a chained stream needs; the caller adds storage and replicas.
func (s Stream) Config() jetstream.StreamConfig {
	return jetstream.StreamConfig{
		Name:        s.Name,
		Subjects:    []string{s.Subject},
		Discard:     jetstream.DiscardNew,
		DenyDelete:  true,
		AllowDirect: true,
		RePublish:   &jetstream.RePublish{Source: s.Subject, Destination: s.Live()},
	}
}

// Live returns the subject on which messages appear once they are stored.
func (s Stream) Live() string { return s.Subject + ".stored" }

// Stored reads a message that came from [Stream.Live]. Its Seq is 0 if it did not.
func Stored(msg *nats.Msg) Message {
	seq, _ := strconv.ParseUint(msg.Header.Get(jetstream.SequenceHeader), 10, 64)
	return Message{Seq: seq, Header: msg.Header, Data: msg.Data}
}

// JetStream returns the API for managing the stream.
func (s Stream) JetStream() jetstream.JetStream {
	js, _ := jetstream.New(s.Conn) // It fails only on bad options.
	return js
}

// Info asks the stream's leader about it. A deposed leader may still answer, and so may a replica that has none.
func (s Stream) Info(ctx context.Context) (*jetstream.StreamInfo, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	stream, err := s.JetStream().Stream(ctx, s.Name)
	if err != nil {
		return nil, err
	}
	return stream.CachedInfo(), nil
}

// Purge drops the messages before seq, which must not be past the head.
func (s Stream) Purge(ctx context.Context, seq uint64) error {
	stream, err := s.JetStream().Stream(ctx, s.Name)
	if err != nil {
		return err
	}
	return stream.Purge(ctx, jetstream.WithPurgeSequence(seq))
}

// Append stores msg at exactly msg.Seq. The header named by mark must tell this
// writer's messages from any other's.
//
// Neither a timeout nor a refusal shows that an earlier send was not stored, so
// it resends until that place is filled. It reports each failure to stuck, and
// stops if that returns an error.
func (s Stream) Append(ctx context.Context, msg Message, mark string, stuck func(error) error) error {
	msg.Header.Set(jetstream.ExpectedLastSeqHeader, strconv.FormatUint(msg.Seq-1, 10))
	for delay := 5 * time.Millisecond; ; delay = min(2*delay, 200*time.Millisecond) {
		seq, err := s.Publish(ctx, msg)
		if err == nil && seq != msg.Seq {
			return fmt.Errorf("%w: %d, not %d", ErrMisplaced, seq, msg.Seq)
		}
		if err == nil {
			return nil
		}
		// After a timeout a read might wait on the same silent server. If the
		// place is filled, the next send is refused, and we read then.
		if !errors.Is(err, context.DeadlineExceeded) {
			if found, _ := s.Read(ctx, msg.Seq, 1); len(found) == 1 {
				if found[0].Seq != msg.Seq || found[0].Header.Get(mark) != msg.Header.Get(mark) {
					return ErrOvertaken
				}
				return nil
			}
		}
		if err := stuck(err); err != nil {
			return err
		}
		if !link.Sleep(ctx, delay) {
			return context.Cause(ctx)
		}
	}
}

// Publish sends msg once, and returns where it was stored.
func (s Stream) Publish(ctx context.Context, msg Message) (uint64, error) {
	ctx, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	return s.publish(ctx, msg)
}

// Taken reports whether any stream takes the subject. It asks with a message that every stream refuses.
// A mere subscriber is as silent as a distant stream is at first, so silence must last to count.
func (s Stream) Taken(ctx context.Context) (bool, error) {
	wait, cancel := context.WithTimeout(ctx, silenceOfNoStream)
	defer cancel()
	_, err := s.publish(wait, Message{Header: nats.Header{jetstream.ExpectedStreamHeader: {"-"}}})
	if _, refused := errors.AsType[*jetstream.APIError](err); refused {
		return true, nil
	}
	if errors.Is(err, nats.ErrNoResponders) || errors.Is(err, context.DeadlineExceeded) && ctx.Err() == nil {
		return false, nil
	}
	return false, err
}

func (s Stream) publish(ctx context.Context, msg Message) (uint64, error) {
	reply, err := s.Conn.RequestMsgWithContext(ctx, &nats.Msg{Subject: s.Subject, Header: msg.Header, Data: msg.Data})
	if err != nil {
		return 0, err
	}
	var ack struct {
		Seq   uint64              `json:"seq"`
		Error *jetstream.APIError `json:"error"`
	}
	if err := wire.Unmarshal(reply.Data, &ack); err != nil {
		return 0, err
	}
	if ack.Error != nil {
		return 0, ack.Error
	}
	return ack.Seq, nil
}
