package ledger

import (
	"encoding/json"
	"flag"
	"os"
	"reflect"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/muster/muster/pkg/wire"
)

func TestMain(m *testing.M) {
	_ = flag.Set("rapid.seed", "1") // The command line may still choose another.
	os.Exit(m.Run())
}

// Fields are filled by reflection, so one that is added to a change and not to encode fails here.
func TestAFactIsEncodedAsTheLibraryWouldEncodeIt(t *testing.T) {
	text := rapid.OneOf(rapid.String(), rapid.SampledFrom([]string{"", "\xff", "<\"\\\n\u2028"}))
	rapid.Check(t, func(t *rapid.T) {
		l := &line{
			N: wire.Fence(rapid.Uint64().Draw(t, "n")), At: epoch.Add(time.Duration(rapid.Int64().Draw(t, "at"))),
		}
		fields := reflect.ValueOf(&l.Change).Elem()
		for i := range fields.NumField() {
			switch field, name := fields.Field(i), fields.Type().Field(i).Name; field.Kind() {
			case reflect.String:
				field.SetString(text.Draw(t, name))
			case reflect.Bool:
				field.SetBool(rapid.Bool().Draw(t, name))
			case reflect.Uint64:
				field.SetUint(rapid.Uint64().Draw(t, name))
			default:
				if name != "State" && name != "Receipt" && name != "Private" {
					t.Fatalf("this test does not fill %s", name)
				}
			}
		}
		l.State = Of(&wire.Session{
			Title: text.Draw(t, "title"), Labels: rapid.MapOf(rapid.String(), text).Draw(t, "labels"),
		})
		if rapid.Bool().Draw(t, "extras") {
			l.Receipt, l.Private = rapid.Make[Receipt]().Draw(t, "receipt"), json.RawMessage("{ \"text\":\n \"a\" }")
		}
		want, _ := wire.Marshal(l)
		if got, err := l.encode(); err != nil || string(got) != string(want) {
			t.Fatalf("encoded as %s (%v), want %s", got, err, want)
		}
	})
}
