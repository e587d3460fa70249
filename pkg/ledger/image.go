package ledger

import (
	"bufio"
	"cmp"
	"encoding/binary"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"time"

	"github.com/klauspost/compress/s2"

	"github.com/muster/muster/pkg/wire"
)

// Image is a whole state at one moment, ready to be written as a checkpoint or a backup.
//
// It is written as S2-compressed JSON lines: a header that counts the rest, then
// the live facts, the recent endings, the recent alarms and the receipts.
type Image struct {
	State    *State
	receipts *receipts
}

type imageHeader struct {
	Position
	LastEnding map[wire.Agent]Mark         `json:"last_ending"`
	LastByRole map[wire.Service]wire.Fence `json:"last_by_role"`
	// ReceiptsSince is for a reader that ages receipts by ledger time: it takes them all for new.
	ReceiptsSince   time.Time   `json:"receipts_since"`
	ReceiptsFilling wire.Millis `json:"receipts_filling_ms,omitzero"`
	Live            int         `json:"live"`
	Endings         int         `json:"endings"`
	Alarms          int         `json:"alarms"`
	Receipts        int         `json:"receipts"`
	// Summaries are here, rather than among the lines, so that a version which knows of none passes over them.
	Summaries []json.RawMessage `json:"summaries,omitempty"`
}

// receiptLine packs answers, since there may be millions: each is its id, sum,
// frame and fact, as big-endian 64-bit numbers.
type receiptLine struct {
	Age     int    `json:"age,omitzero"`
	Answers []byte `json:"answers,omitempty"`
	// ByAgent counts all of the generation's answers.
	ByAgent map[wire.Agent]int `json:"by_agent,omitempty"`
}

// Image captures the state, which must not have come from a feed.
func (s *State) Image() *Image { return &Image{State: s.clone(), receipts: s.receipts.clone()} }

func (r *receipts) lines() (lines []receiptLine) {
	for age, g := range r.byAge {
		packed := make([]byte, 0, 32*len(g.answers))
		for id, a := range g.answers {
			packed = pack(packed, id, a.Sum, a.Seq, uint64(a.N))
		}
		for part := range slices.Chunk(packed, 32*1024) {
			lines = append(lines, receiptLine{Age: age, Answers: part})
		}
		if len(g.byAgent) > 0 {
			lines = append(lines, receiptLine{Age: age, ByAgent: g.byAgent})
		}
	}
	return lines
}

func pack(packed []byte, numbers ...uint64) []byte {
	for _, n := range numbers {
		packed = binary.BigEndian.AppendUint64(packed, n)
	}
	return packed
}

// Write writes the image.
func (im *Image) Write(to io.Writer) error {
	s, receipts := im.State, im.receipts.lines()
	header := imageHeader{
		Position: s.Position, LastEnding: s.LastEnding, LastByRole: s.LastByRole,
		ReceiptsSince: s.At, ReceiptsFilling: wire.ToMillis(im.receipts.filling),
		Endings: len(s.Endings.order), Alarms: len(s.Alarms), Receipts: len(receipts),
	}
	for _, kind := range s.Kinds() {
		header.Live += s.Count(kind)
	}
	for _, e := range s.Summaries {
		line, err := e.Line()
		if err != nil {
			return err
		}
		header.Summaries = append(header.Summaries, line)
	}
	compressed := s2.NewWriter(to, s2.WriterConcurrency(1))
	out := bufio.NewWriter(compressed) // It keeps its first error for Flush.
	var failed error
	write := func(data []byte, err error) {
		failed = cmp.Or(failed, err)
		_, _ = out.Write(data)
		_ = out.WriteByte('\n')
	}
	write(wire.Marshal(header))
	for _, kind := range s.Kinds() {
		for e := range s.All(kind) {
			write(e.Line())
		}
	}
	for _, e := range slices.Concat(s.Endings.order, s.Alarms) {
		write(e.Line())
	}
	for _, line := range receipts {
		write(wire.Marshal(line))
	}
	return errors.Join(failed, out.Flush(), compressed.Close())
}
