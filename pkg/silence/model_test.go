package silence

import (
	"maps"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

// plainSilence is one session's, on a clock that looks at every session after every digest.
type plainSilence struct {
	grace, silent              int64
	started, reprieved, lapsed bool
}

func (s *plainSilence) apply(d *Digest, serial wire.Fence) {
	if s.lapsed || !s.started && serial > d.Through {
		return
	}
	if !s.started {
		s.started, s.silent = true, -int64(d.Stamp)
	}
	if slices.Contains(d.Heard, serial) {
		s.silent, s.reprieved = min(s.silent, -int64(d.Stamp)), false
	}
	s.silent += int64(d.Listened)
	s.reprieved = s.reprieved || d.Gap
	allowed := s.grace
	if s.reprieved {
		allowed += Reprieve.Milliseconds()
	}
	s.lapsed = s.silent >= allowed
}

func TestSkippingBlocksLapsesEachSessionAtTheSameDigestAsLookingAtAll(t *testing.T) {
	const serials = 8 * blockSize
	for seed := range uint64(20) {
		random := rand.New(rand.NewPCG(seed, 0))
		anySerial := func() wire.Fence { return wire.Fence(1 + random.IntN(serials)) }
		clock, model := NewClock(none), map[wire.Fence]*plainSilence{}
		for step := range 400 {
			opening := step/100%2 == 0
			for range random.IntN(4) * random.IntN(20) {
				serial := anySerial()
				if !opening {
					clock.Remove(serial)
					delete(model, serial)
				} else if model[serial] == nil {
					model[serial] = &plainSilence{grace: 400 + random.Int64N(20_000)}
					clock.Set(&wire.Session{Serial: serial, Grace: wire.Millis(model[serial].grace)})
				}
			}
			if random.IntN(150) == 0 {
				clock.Forget()
				for _, s := range model {
					*s = plainSilence{grace: s.grace}
				}
			}
			wantLapsed(t, clock, model)
			listened := wire.Millis(random.IntN(500))
			d := &Digest{Through: anySerial(), Listened: listened, Stamp: listened + 1, Gap: random.IntN(30) == 0}
			for range random.IntN(30) {
				d.Heard = append(d.Heard, anySerial())
			}
			clock.Apply(d)
			for serial, s := range model {
				s.apply(d, serial)
			}
			wantLapsed(t, clock, model)
		}
	}
}

func wantLapsed(t *testing.T, clock *Clock, model map[wire.Fence]*plainSilence) {
	t.Helper()
	var got, want []wire.Fence
	for track := range clock.Lapsed() {
		got = append(got, track.Session.Serial)
	}
	for _, serial := range slices.Sorted(maps.Keys(model)) {
		if clock.HasLapsed(serial) != model[serial].lapsed {
			t.Fatalf("session %d should be %+v, and is %+v", serial, model[serial], clock.Track(serial))
		}
		if model[serial].lapsed {
			want = append(want, serial)
		}
	}
	if !slices.Equal(got, want) || clock.CountLapsed() != len(want) {
		t.Fatalf("%d have lapsed, which are %v, want %v", clock.CountLapsed(), got, want)
	}
}
