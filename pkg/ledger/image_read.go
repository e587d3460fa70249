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

// ReadImage reads what [Image.Write] wrote, to its very end.
func ReadImage(from io.Reader) (*State, error) {
	in := bufio.NewReaderSize(s2.NewReader(from), 1<<20)
	var header imageHeader
	if err := readLine(in, &header); err != nil {
		return nil, err
	}
	if err := CheckFormat(header.Format); err != nil {
		return nil, err
	}
	s := NewState(header.Life)
	s.Position = header.Position
	maps.Copy(s.LastEnding, header.LastEnding)
	maps.Copy(s.LastByRole, header.LastByRole)
	if err := s.readSummaries(header); err != nil {
		return nil, err
	}
	if err := s.readFacts(in, header); err != nil {
		return nil, err
	}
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
	for entries, err := range inParallel(lines(in, header.Live+header.Endings+header.Alarms, 256), decodeAll) {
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

func decodeAll(facts [][]byte) (entries []*Entry, err error) {
	entries = make([]*Entry, len(facts))
	for i := 0; i < len(facts) && err == nil; i++ {
		entries[i], err = Decode(facts[i])
	}
	return entries, err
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

// lines yields the next count lines, so many at a time.
func lines(in *bufio.Reader, count, atOnce int) iter.Seq2[[][]byte, error] {
	return func(yield func([][]byte, error) bool) {
		for ; count > 0; count -= atOnce {
			var err error
			some := make([][]byte, min(count, atOnce))
			for i := 0; i < len(some) && err == nil; i++ {
				some[i], err = nextLine(in)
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
