package ansi

import (
	"bytes"
	"math/rand/v2"
	"strings"
	"testing"
	"unicode"
)

// queries all make some terminal type an answer.
var queries = []string{
	"\x05", "\x1bZ", "\x1b[c", "\x1b[>c", "\x1b[=0c", "\x1b[5n", "\x1b[6n", "\x1b[?6n", "\x1b[?996n", "\x1b[x",
	"\x1b[18t", "\x1b[21t",
	"\x1b[>q", "\x1b[?u", "\x1b[?4m", "\x1b[?2026$p", "\x1b[?1;1;0S", "\x1b[1;1;1;1;1;1*y", "\x1b[?2048h",
	"\x1b[1$u", "\x1b[?8g",
	"\x1b]11;?\a", "\x1b]52;c;?\x1b\\", "\x1bP$qm\x1b\\", "\x1bP+q544e\x1b\\", "\x1b_Ga=q;AAAA\x1b\\",
}

func TestNoQuerySurvivesAFilter(t *testing.T) {
	for _, query := range queries {
		for name, filter := range map[string]func([]byte) []byte{
			"Drawing": Drawing, "Muted": Muted, "Replay": new(Modes).Replay,
		} {
			if got := filter([]byte("a\x1b[1m" + query + "\x1b[2;3Hb\r\n")); string(got) != "a\x1b[1m\x1b[2;3Hb\r\n" {
				t.Errorf("%s of %q: %q", name, query, got)
			}
		}
	}
	for _, disguised := range []string{"\x9b6n", "\u009b6n", "\x1b[6\rn", "\x1b\x05[6n", "\x1b\x1b]0;x\a[6n"} {
		if got := string(Muted([]byte(disguised))); strings.ContainsAny(got, "\x1b\u009b") ||
			strings.Contains(got, "\x9b") {
			t.Errorf("%q became %q", disguised, got)
		}
	}
}

func TestReplayEndsInTheTerminalsPresentStateAndUndoLeavesIt(t *testing.T) {
	var modes Modes
	modes.Follow([]byte("\x1b[?1049;2004h\x1b[?25l\x1b[>1u\x1b[>3u\x1b[<u\x1b[>4;2m\x1b="))
	recent := []byte("\x1b[?1004hx\x1b[?1004l")
	modes.Follow(recent)
	replay := modes.Replay(recent)
	if want := "\x1b[?1049hx\x1b[?2004h\x1b[?25l\x1b=\x1b[>1u\x1b[>4;2m"; string(replay) != want {
		t.Errorf("got %q, want %q", replay, want)
	}
	var viewer Modes
	viewer.Follow(replay)
	viewer.Follow(viewer.Undo())
	if left := string(viewer.Replay(nil)); left != "\x1b[>4m" {
		t.Errorf("undoing left %q", left)
	}
}

func TestTextIsReadable(t *testing.T) {
	for stream, want := range map[string]string{
		"a\r\nb\r\n":                    "a\nb\n",
		"10%\r20%\r\n":                  "10%\n20%\n",
		"\x1b[1;1Hone\x1b[Ctwo\x1b[2Hé": "one two\né",
		"\x1b]0;never closed\nnext":     "\nnext",
		"a\tb\b\u202e\xff":              "a\tb\\b\\u202e\ufffd",
	} {
		if got := new(Texter).Text([]byte(stream)); string(got) != want {
			t.Errorf("%q gave %q, want %q", stream, got, want)
		}
	}
}

func TestWhereAStreamIsCutChangesNothing(t *testing.T) {
	parts := append([]string{
		"a", "語", "\r", "\n", "\x1b", "[", "]", "\\", "\a", "6", "n", "\x1b[31m", "\x1b[?1000h", "\xe8", "\u009b",
	}, queries...)
	random := rand.New(rand.NewPCG(1, 2))
	for range 2000 {
		var stream []byte
		for range 12 {
			stream = append(stream, parts[random.IntN(len(parts))]...)
		}
		stream = append(stream, "\nend"...)
		var cutter Cutter
		var texter Texter
		var whole, muted, text []byte
		for rest := stream; len(rest) > 0; {
			n := 1 + random.IntN(min(len(rest), 4))
			cut := cutter.Cut(rest[:n])
			whole = append(whole, cut...)
			muted = append(muted, Muted(cut)...)
			text = append(text, texter.Text(rest[:n])...)
			rest = rest[n:]
		}
		if !bytes.Equal(whole, stream) || !bytes.Equal(muted, Muted(stream)) ||
			!bytes.Equal(text, new(Texter).Text(stream)) {
			t.Fatalf("%q in parts gave %q, %q and %q", stream, whole, muted, text)
		}
		if bytes.ContainsFunc(text, func(r rune) bool { return r != '\n' && unicode.IsControl(r) }) {
			t.Fatalf("the text of %q is %q", stream, text)
		}
	}
}

func TestSequenceThatNeverEndsIsNotHeldForEver(t *testing.T) {
	for _, opening := range []string{"\x1b]", "\x1b["} {
		var cutter Cutter
		if got := cutter.Cut([]byte(opening + strings.Repeat("1", maxSequence))); len(got) != maxSequence+2 {
			t.Errorf("%q: %d bytes came through", opening, len(got))
		}
	}
}
