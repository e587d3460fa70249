package ledger

import (
	"bytes"
	"errors"
	"fmt"
	"strconv"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/wire"
)

const (
	// MaxFrameBytes bounds a frame's facts, and so the largest atomic change.
	MaxFrameBytes = 512 << 10

	headerFormat  = "Muster-Format"
	headerLife    = "Muster-Life"
	headerTerm    = "Muster-Term"
	headerFirst   = "Muster-First"
	headerTime    = "Muster-Time"
	headerElapsed = "Muster-Elapsed"
)

// Frame is one message of the ledger. One with no entries is a barrier.
type Frame struct {
	Seq  uint64
	Life wire.Life
	// Format is at least that of every frame before it. Zero stands for the first.
	Format int
	// Term tells one spell of one writer from every other. It is empty for a
	// message that no writer made, which readers skip.
	Term string
	// First is the number of its first fact, or of the next fact if it has none.
	First wire.Fence
	// At is ledger time: no fact in it is later, and no fact after it is earlier.
	At time.Time
	// Elapsed is the time since its writer's previous frame, on a clock that never steps. It is zero if unknown.
	Elapsed time.Duration
	Entries []*Entry
	// Before has, for each entry, its key's last fact until then, or nil. A mirror sets it in what it feeds.
	Before []*Entry
}

// Size returns how many bytes the entries take in a frame.
func Size(entries []*Entry) int {
	size := len(entries)
	for _, entry := range entries {
		size += entry.Size()
	}
	return size
}

// Message encodes the frame.
func (f *Frame) Message() (chain.Message, error) { return f.messageIn(new(bytes.Buffer)) }

func (f *Frame) messageIn(buffer *bytes.Buffer) (chain.Message, error) {
	buffer.Grow(Size(f.Entries))
	data := buffer.AvailableBuffer()
	for _, entry := range f.Entries {
		line, err := entry.Line()
		if err != nil {
			return chain.Message{}, err
		}
		data = append(append(data, line...), '\n')
	}
	header := nats.Header{
		headerFormat: {strconv.Itoa(f.format())},
		headerLife:   {string(f.Life)},
		headerTerm:   {f.Term},
		headerFirst:  {f.First.String()},
		headerTime:   {f.At.Format(time.RFC3339Nano)},
	}
	if f.Elapsed > 0 {
		header[headerElapsed] = []string{strconv.FormatInt(f.Elapsed.Nanoseconds(), 10)}
	}
	return chain.Message{Seq: f.Seq, Data: data, Header: header}, nil
}

// ParseHeader reads all of a frame but its entries.
func ParseHeader(msg chain.Message) (*Frame, error) {
	format := msg.Header.Get(headerFormat)
	if format == "" {
		return &Frame{Seq: msg.Seq}, nil
	}
	version, _ := strconv.Atoi(format)
	if err := CheckFormat(version); err != nil {
		return nil, err
	}
	first, badFirst := strconv.ParseUint(msg.Header.Get(headerFirst), 10, 63)
	at, badTime := time.Parse(time.RFC3339Nano, msg.Header.Get(headerTime))
	frame := &Frame{
		Seq: msg.Seq, Life: wire.Life(msg.Header.Get(headerLife)), Term: msg.Header.Get(headerTerm),
		First: wire.Fence(first), At: at, Format: version,
	}
	if errors.Join(badFirst, badTime) != nil || first == 0 || frame.Life == "" || frame.Term == "" {
		return nil, damaged("frame %d has broken headers", msg.Seq)
	}
	if elapsed, err := strconv.ParseUint(msg.Header.Get(headerElapsed), 10, 63); err == nil {
		frame.Elapsed = time.Duration(elapsed)
	}
	return frame, nil
}

// ParseFrame decodes a message. Its error is a [*Damage].
func ParseFrame(msg chain.Message) (*Frame, error) {
	frame, err := ParseHeader(msg)
	if err != nil || frame.Term == "" {
		return frame, err
	}
	for data := range bytes.Lines(msg.Data) {
		// A copy, or one live fact would keep its whole frame in memory.
		entry, err := Decode(bytes.Clone(bytes.TrimSuffix(data, []byte("\n"))))
		if want := frame.First + wire.Fence(len(frame.Entries)); err == nil && entry.N != want {
			err = fmt.Errorf("fact %d stands where %d should", entry.N, want)
		}
		if err != nil {
			return nil, damaged("frame %d is damaged: %v", msg.Seq, err)
		}
		frame.Entries = append(frame.Entries, entry)
	}
	return frame, nil
}
