package fleetfile

import (
	"strings"
	"testing"

	"github.com/pelletier/go-toml/v2"
	"pgregory.net/rapid"
)

func TestKeysMayRepeatExactlyWhereTheLibrarysDecoderLetsThem(t *testing.T) {
	key := rapid.StringMatching(`[ab](\.[ab]){0,2}`)
	shape := rapid.SampledFrom([]string{"[K]", "[[K]]", "K = 1", "K = {}", "K = { a.b = 1, b = 2 }", "K = [{ a = 1 }]"})
	line := rapid.Custom(func(t *rapid.T) string {
		return strings.Replace(shape.Draw(t, "shape"), "K", key.Draw(t, "key"), 1)
	})
	rapid.Check(t, func(t *rapid.T) {
		text := []byte(strings.Join(rapid.SliceOfN(line, 1, 5).Draw(t, "lines"), "\n"))
		var found mistakes
		parse(text, &found)
		if err := toml.Unmarshal(text, new(map[string]any)); (err == nil) != (found.err() == nil) {
			t.Fatalf("the library says %v, and parse %v, of\n%s", err, found.err(), text)
		}
	})
}

func FuzzParseGivesADocumentOrAMistake(f *testing.F) {
	f.Add(sample(f, "full.toml"))
	for _, file := range notTOML {
		f.Add(file.text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		var found mistakes
		if root := parse([]byte(text), &found); root == nil && found.err() == nil {
			t.Fatal("it gave neither a document nor a mistake")
		}
	})
}
