package silence

import (
	"encoding/base64"
	"encoding/binary"
	"errors"
	"fmt"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/ledger/account"
	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

// HeaderDigest has a digest's fence and index, which tell it from every other.
const HeaderDigest = "Muster-Digest"

// StreamName names a fleet's stream of digests.
func StreamName(fleet wire.Fleet) string { return account.Digests.Stream(fleet) }

// Stream returns that stream.
func Stream(env role.Env) chain.Stream {
	return chain.Stream{
		Conn: env.Backstage, Name: StreamName(env.Fleet()),
		Subject: wire.Endpoint("sys.heard").Subject(env.Fleet(), ""),
	}
}

// Digest says who was heard in one period, and for how long presence listened.
// Sessions are named by their serials.
type Digest struct {
	Fence wire.Fence `json:"fence"`
	// Index counts a term's digests from 1. The message with 0 only shuts out the term before.
	Index uint64    `json:"index"`
	At    time.Time `json:"at"`
	// Through is the last fact that presence had read, and Seq its frame. A
	// session's silence starts with the first digest that covers its opening.
	Through wire.Fence `json:"through"`
	Seq     uint64     `json:"seq"`
	// Listened moves the clock. Stamp is how far past the clock's old reading
	// these beats count as heard; it is never before they were sent.
	Listened wire.Millis `json:"listened_ms"`
	Stamp    wire.Millis `json:"stamp_ms"`
	// Gap says that beats may have been missed.
	Gap     bool     `json:"gap,omitzero"`
	Heard   Serials  `json:"heard,omitempty"`
	Summary *Summary `json:"summary,omitzero"`
}

// Serials are sessions, best in rising order. They are encoded as the base64 of
// each one's difference from the last, as a varint, because every follower reads them all.
type Serials []wire.Fence

// MarshalText implements [encoding.TextMarshaler].
func (s Serials) MarshalText() ([]byte, error) {
	packed, last := make([]byte, 0, 2*len(s)), wire.Fence(0)
	for _, serial := range s {
		packed, last = binary.AppendVarint(packed, int64(serial-last)), serial
	}
	return base64.StdEncoding.AppendEncode(nil, packed), nil
}

// UnmarshalText implements [encoding.TextUnmarshaler].
func (s *Serials) UnmarshalText(text []byte) error {
	packed, err := base64.StdEncoding.AppendDecode(nil, text)
	*s = make(Serials, 0, len(packed))
	for last := wire.Fence(0); len(packed) > 0; {
		step, size := binary.Varint(packed)
		if size <= 0 {
			return errors.New("a serial is cut short")
		}
		last += wire.Fence(step)
		*s, packed = append(*s, last), packed[size:]
	}
	return err
}

// Summary is part of every session's silence, as it stood before the digest that
// carries it. A reader of all its parts needs no earlier digest.
type Summary struct {
	First bool  `json:"first,omitzero"`
	Last  bool  `json:"last,omitzero"`
	Rows  []Row `json:"rows"`
}

// Row is a session's serial, its silence in milliseconds, its flags, and its
// last beat in Unix milliseconds, or 0.
type Row [4]int64

const (
	flagReprieved = 1 << iota
	flagLapsed
)

// Message encodes the digest, to be stored at seq.
func (d *Digest) Message(seq uint64) chain.Message {
	data, _ := wire.Marshal(d) // It holds only numbers.
	return chain.Message{
		Seq: seq, Data: data, Header: nats.Header{HeaderDigest: {fmt.Sprintf("%d.%d", d.Fence, d.Index)}},
	}
}

// Parse decodes a digest, or returns nil for a message that is not one.
func Parse(msg chain.Message) *Digest {
	var d Digest
	if msg.Header.Get(HeaderDigest) == "" || wire.Unmarshal(msg.Data, &d) != nil {
		return nil
	}
	return &d
}
