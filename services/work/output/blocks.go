package output

import (
	"context"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/wire"
)

const (
	blockBytes = 32 << 10
	// ringBlocks has one for the block that is being filled.
	ringBlocks   = wire.KeptOutputBytes/blockBytes + 1
	headerOffset = "Muster-Offset"
)

// block is output that crosses no multiple of blockBytes. The zero value is one that is not there.
type block struct {
	offset int64
	data   []byte
	seq    uint64
	at     time.Time
}

func (b block) end() int64 { return b.offset + int64(len(b.data)) }

// nextBlock returns where the block after that offset's begins.
func nextBlock(offset int64) int64 { return offset - offset%blockBytes + blockBytes }

// ring is one attempt's blocks.
type ring struct {
	js     jetstream.JetStream
	stream jetstream.Stream
	prefix string
}

func (s *Store) ring(stream jetstream.Stream, source Source) ring {
	return ring{s.account.JetStream, stream, fmt.Sprintf("%s%s.%d.", s.prefix(), source.Item, source.Fence)}
}

func (r ring) all() string { return r.prefix + "*" }

func (r ring) subject(offset int64) string { return fmt.Sprint(r.prefix, offset/blockBytes%ringBlocks) }

// last asks the stream's leader, so it has all that was acknowledged.
func (r ring) last(ctx context.Context, subject string) (block, error) {
	msg, err := r.stream.GetLastMsgForSubject(ctx, subject)
	if errors.Is(err, jetstream.ErrMsgNotFound) {
		return block{}, nil
	}
	if err != nil {
		return block{}, err
	}
	offset, err := strconv.ParseInt(msg.Header.Get(headerOffset), 10, 64)
	return block{offset: offset, data: msg.Data, seq: msg.Sequence, at: msg.Time}, err
}

// write stores whatever of data lies beyond what is stored.
func (r ring) write(ctx context.Context, offset int64, data []byte) error {
	head, err := r.last(ctx, r.all())
	if err != nil {
		return err
	}
	for end := offset + int64(len(data)); head.end() < end; {
		from := max(offset, head.end())
		next := block{offset: from, data: data[from-offset : min(end, nextBlock(from))-offset]}
		if from == head.end() && from%blockBytes != 0 {
			next = block{offset: head.offset, data: append(head.data, next.data...)}
		}
		ack, err := r.js.PublishMsg(ctx, &nats.Msg{
			Subject: r.subject(from), Data: next.data,
			Header: nats.Header{headerOffset: {strconv.FormatInt(next.offset, 10)}},
		}, jetstream.WithExpectLastSequenceForSubject(head.seq, r.all()))
		if err != nil {
			return err
		}
		next.seq = ack.Sequence
		head = next
	}
	return nil
}

// read returns the first unbroken run of what is kept from an offset on, up to head and at most a reply's worth.
func (r ring) read(ctx context.Context, offset int64, head block) (run block, err error) {
	run.offset = max(offset, head.end()-wire.KeptOutputBytes)
	for at := run.offset; at < head.end() && len(run.data) < wire.MaxOutputPartBytes; at = nextBlock(at) {
		found := head
		if nextBlock(at) < head.end() {
			found, err = r.last(ctx, r.subject(at))
		}
		if err != nil {
			return block{}, err
		}
		from := max(at, found.offset)
		if from >= min(found.end(), nextBlock(at)) { // It was left out, or is gone.
			continue
		}
		if len(run.data) == 0 {
			run.offset = from
		}
		if from != run.end() {
			break
		}
		run.data = append(run.data, found.data[from-found.offset:]...)
	}
	run.data = run.data[:min(len(run.data), wire.MaxOutputPartBytes)]
	return run, nil
}
