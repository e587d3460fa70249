package ledger

import (
	"bufio"
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"iter"
	"maps"
	"slices"

	"github.com/klauspost/compress/s2"

	"github.com/muster/muster/pkg/wire"
)

// ReadImage reads what [Image.Write] wrote, to its very end. Without a spill file, long lines stay in memory.
func ReadImage(from io.Reader, spill *Spill) (*State, error) {
	in := bufio.NewReaderSize(s2.NewReader(from), 1<<20)
	var header imageHeader
	if err := readLine(in, &header); err != nil {
		return nil, err
	}
	if err := CheckFormat(header.Format); err != nil {
		return nil, err
	}
	s := NewState(header.Life)
	s.Position, s.spill = header.Position, spill
	maps.Copy(s.LastEnding, header.LastEnding)
	maps.Copy(s.LastByRole, header.LastByRole)
	if err := s.readSummaries(header); err != nil {
		return nil, err
	}
	if err := s.readFacts(in, header); err != nil {
		return nil, err
	}
	s.completeMarks()
	if err := s.receipts.read(in, header); err != nil {
		return nil, err
	}
	if _, err := in.ReadByte(); !errors.Is(err, io.EOF) {
		return nil, errors.Join(errors.New("it does not end where its header says"), err)
	}
	return s, nil
}

func (s *State) readSummaries(header imageHeader) error {
	for _, line := range header.Summaries {
		e, err := Decode(line)
		if err != nil {
			return err
		}
		if Summary(e) == nil {
			return fmt.Errorf("fact %d is out of place", e.N)
		}
		s.Summaries = append(s.Summaries, e)
	}
	return nil
}

func (s *State) readFacts(in *bufio.Reader, header imageHeader) error {
	read := 0
	for entries, err := range inParallel(lines(in, header.Live+header.Endings+header.Alarms, 256), s.decodeAll) {
		if err != nil {
			return err
		}
		for _, e := range entries {
			read++
			switch {
			case read <= header.Live:
				s.upsert(e)
			case read <= header.Live+header.Endings && As[wire.Session](e) != nil:
				s.Endings.Add(e)
			case As[wire.Alarm](e) != nil:
				s.Alarms = append(s.Alarms, e)
			default:
				return fmt.Errorf("fact %d is out of place", e.N)
			}
		}
	}
	return nil
}

func (s *State) decodeAll(facts [][]byte) ([]*Entry, error) {
	entries := make([]*Entry, len(facts))
	for i, fact := range facts {
		e, err := Decode(fact)
		if err != nil {
			return nil, err
		}
		e.putAway(s.spill)
		entries[i] = e
	}
	return entries, nil
}

// read sizes its maps before it fills them, since growing them would cost more than all the rest.
func (r *receipts) read(in *bufio.Reader, header imageHeader) error {
	var all []receiptLine
	var answers [generations]int
	for line, err := range inParallel(lines(in, header.Receipts, 1), func(data [][]byte) (line receiptLine, err error) {
		err = wire.Unmarshal(data[0], &line)
		return line, err
	}) {
		if err != nil {
			return err
		}
		if len(line.Answers)%32 != 0 || line.Age < 0 || line.Age >= generations {
			return errors.New("a line of receipts is broken")
		}
		all = append(all, line)
		answers[line.Age] += len(line.Answers) / 32
	}
	r.filling = header.ReceiptsFilling.Duration()
	for age, room := range answers {
		r.byAge[age] = newGeneration(room)
	}
	for _, line := range all {
		r.byAge[line.Age].load(line)
	}
	return nil
}

func (g generation) load(line receiptLine) {
	number := binary.BigEndian.Uint64
	for a := range slices.Chunk(line.Answers, 32) {
		g.answers[number(a)] = Answer{Sum: number(a[8:]), Seq: number(a[16:]), N: wire.Fence(number(a[24:]))}
	}
	maps.Copy(g.byAgent, line.ByAgent)
}

// lines yields the next count lines, so many at a time, or fewer if they are long.
func lines(in *bufio.Reader, count, atOnce int) iter.Seq2[[][]byte, error] {
	return func(yield func([][]byte, error) bool) {
		for count > 0 {
			var some [][]byte
			var err error
			for bytes := 0; count > 0 && len(some) < atOnce && bytes < MaxFrameBytes && err == nil; count-- {
				var line []byte
				line, err = nextLine(in)
				some, bytes = append(some, line), bytes+len(line)
			}
			if !yield(some, err) {
				return
			}
		}
	}
}

func nextLine(in *bufio.Reader) ([]byte, error) {
	data, err := in.ReadBytes('\n')
	if errors.Is(err, io.EOF) {
		err = io.ErrUnexpectedEOF
	}
	return data[:max(0, len(data)-1)], err
}

func readLine[T any](in *bufio.Reader, into *T) error {
	data, err := nextLine(in)
	if err != nil {
		return err
	}
	return wire.Unmarshal(data, into)
}
