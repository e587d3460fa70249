package silence

import (
	"flag"
	"maps"
	"os"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

func none(func(*ledger.Entry) bool) {}

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line may still choose another.
	os.Exit(m.Run())
}

// lapsesAfter returns the listening time at which a session with a grace of 1 s
// lapses, if gaps and beats come at the given listening times.
func lapsesAfter(gaps, beats map[int64]bool) int64 {
	clock := NewClock(none)
	clock.Set(&wire.Session{Serial: 1, Grace: 1000})
	clock.Apply(&Digest{Through: 1})
	for now := int64(0); ; now += 100 {
		if beats[now] {
			clock.Apply(&Digest{Through: 1, Heard: []wire.Fence{1}})
		}
		clock.Apply(&Digest{Through: 1, Gap: gaps[now]})
		if clock.HasLapsed(1) {
			return now
		}
		clock.Apply(&Digest{Through: 1, Listened: 100, Stamp: 100})
	}
}

func TestSilenceIsGracePlusAtMostOneReprieve(t *testing.T) {
	for name, c := range map[string]struct {
		gaps, beats map[int64]bool
		want        int64
	}{
		"silent from its start":      {want: 1000},
		"a beat starts it again":     {beats: map[int64]bool{900: true}, want: 1900},
		"a late beat does not count": {beats: map[int64]bool{1000: true}, want: 1000},
		"a gap":                      {gaps: map[int64]bool{500: true}, want: 6000},
		"many gaps":                  {gaps: map[int64]bool{500: true, 3000: true, 5900: true}, want: 6000},
		"a beat uses up the reprieve": {
			gaps: map[int64]bool{500: true}, beats: map[int64]bool{2000: true}, want: 3000,
		},
		"a new silence has a new one": {
			gaps: map[int64]bool{500: true, 2500: true}, beats: map[int64]bool{2000: true}, want: 8000,
		},
		"a late gap does not bring it": {gaps: map[int64]bool{1000: true}, want: 1000},
	} {
		if got := lapsesAfter(c.gaps, c.beats); got != c.want {
			t.Errorf("%s: lapsed at %d, want %d", name, got, c.want)
		}
	}
}

// A reader that joins at any summary must lapse each session at the same digest as its writer.
func TestAReaderOfASummaryAgreesWithItsWriter(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		writer, reader := NewClock(none), NewClock(none)
		var opened wire.Fence
		var unsummarised []wire.Fence
		joinAt := rapid.IntRange(0, 20).Draw(t, "join")
		for step := range 60 {
			if rapid.Bool().Draw(t, "open") {
				opened++
				session := &wire.Session{Serial: opened, Grace: wire.Millis(rapid.IntRange(400, 3000).Draw(t, "grace"))}
				writer.Set(session)
				reader.Set(session)
			}
			listened := wire.Millis(rapid.IntRange(0, 500).Draw(t, "listened"))
			d := Digest{
				Through: opened, Listened: listened, Stamp: listened + 1,
				Gap: rapid.IntRange(0, 15).Draw(t, "gap") == 9,
			}
			for _, serial := range rapid.SliceOfN(rapid.Uint64Range(0, uint64(opened)), 0, 4).Draw(t, "heard") {
				d.Heard = append(d.Heard, wire.Fence(serial))
			}
			if step == joinAt {
				unsummarised = writer.Serials()
			}
			part := unsummarised[:min(3, len(unsummarised))]
			unsummarised = unsummarised[len(part):]
			rows := writer.Rows(part)
			writer.Apply(&d)
			if step == joinAt-1 { // So that it has judged its sessions already, by less than the writer knows.
				reader.Apply(&d)
			}
			if step < joinAt {
				continue
			}
			d.Summary = &Summary{Rows: rows}
			reader.Apply(&d)
			listed := map[wire.Fence]bool{}
			for track := range reader.Lapsed() {
				listed[track.Session.Serial] = true
			}
			for serial := opened; serial > 0 && len(unsummarised) == 0; serial-- {
				if listed[serial] != writer.HasLapsed(serial) {
					t.Fatalf("at step %d, session %d is listed as lapsed: %v", step, serial, listed[serial])
				}
				if got, want := reader.HasLapsed(serial), writer.HasLapsed(serial); got != want {
					t.Fatalf("at step %d, session %d has lapsed for the reader: %v, for the writer: %v", step,
						serial, got, want)
				}
			}
		}
	})
}

func TestTracksAgreeWithAMap(t *testing.T) {
	rapid.Check(t, func(t *rapid.T) {
		var held tracks
		want := map[wire.Fence]*wire.Session{}
		serial := rapid.Map(rapid.Uint64Range(1, 40), func(n uint64) wire.Fence { return wire.Fence(n) })
		for _, toggled := range rapid.SliceOfN(serial, 0, 200).Draw(t, "toggled") {
			if want[toggled] == nil {
				want[toggled] = &wire.Session{Serial: toggled}
				held.add(Track{Session: want[toggled]})
			} else {
				delete(want, toggled)
				at, _ := held.find(toggled)
				held.remove(at)
			}
		}
		var heard Serials
		text, _ := Serials(rapid.SliceOf(serial).Draw(t, "heard")).MarshalText()
		if err := heard.UnmarshalText(text); err != nil {
			t.Fatal(err)
		}
		var found, got []*wire.Session
		for _, serial := range heard {
			if want[serial] != nil {
				found = append(found, want[serial])
			}
		}
		for _, track := range held.each(heard) {
			got = append(got, track.Session)
		}
		all := map[wire.Fence]*wire.Session{}
		for at, track := range held.each(held.serials) {
			all[held.serials[at]] = track.Session
		}
		if !maps.Equal(all, want) || !slices.Equal(got, found) {
			t.Fatalf("it holds %v, want %v", held.serials, slices.Sorted(maps.Keys(want)))
		}
	})
}

func TestSerialsSurviveEncodingInAnyOrder(t *testing.T) {
	want, got := Serials{1, 2, wire.MaxFence, 7, 7}, Serials{}
	text, _ := want.MarshalText()
	if err := got.UnmarshalText(text); err != nil || !slices.Equal(got, want) {
		t.Errorf("read %v (%v), want %v", got, err, want)
	}
	if got.UnmarshalText([]byte("gA==")) == nil {
		t.Error("half a serial was accepted")
	}
}
