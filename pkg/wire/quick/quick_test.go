package quick

import (
	"math/rand/v2"
	"reflect"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// fill sets about half of a value's fields, whatever they are, so that one that is added later is tried too.
func fill(random *rand.Rand, v reflect.Value) {
	switch v.Kind() {
	case reflect.String:
		v.SetString([]string{"plain", "\"<é>\"\n\u2028", "\xff"}[random.IntN(3)])
	case reflect.Bool:
		v.SetBool(true)
	case reflect.Int, reflect.Int64:
		v.SetInt(random.Int64N(200) - 100)
	case reflect.Uint64:
		v.SetUint(random.Uint64())
	case reflect.Pointer:
		v.Set(reflect.New(v.Type().Elem()))
		fill(random, v.Elem())
	case reflect.Slice:
		size := random.IntN(3)
		v.Set(reflect.MakeSlice(v.Type(), size, size))
		for i := range size {
			fill(random, v.Index(i))
		}
	case reflect.Map:
		v.Set(reflect.ValueOf(map[string]string{"a": "b"}))
	default:
		if at, ok := v.Addr().Interface().(*time.Time); ok {
			zone := []*time.Location{time.UTC, time.FixedZone("", 3600)}[random.IntN(2)]
			*at = time.Date(random.IntN(10_500), 1, 2, 3, 4, 5, 1000*random.IntN(3), zone)
			return
		}
		for i := range v.NumField() {
			if random.IntN(2) == 0 {
				fill(random, v.Field(i))
			}
		}
	}
}

func TestAStateWrittenWithoutReflectionIsTheSameAsWithIt(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for _, kind := range []reflect.Type{
		reflect.TypeFor[wire.Session](), reflect.TypeFor[wire.Alarm](), reflect.TypeFor[wire.Item](),
		reflect.TypeFor[wire.SessionReply](), reflect.TypeFor[wire.Lease](), reflect.TypeFor[wire.LeaseReply](),
		reflect.TypeFor[wire.AddReply](), reflect.TypeFor[wire.TakeReply](), reflect.TypeFor[wire.CompleteReply](),
	} {
		written := 0
		for tries := 0; written < 500 && tries < 1_000_000; tries++ {
			state := reflect.New(kind)
			fill(random, state.Elem())
			got, ok := appendKnown(nil, state.Interface())
			if !ok {
				continue
			}
			written++
			if want, err := wire.Marshal(state.Interface()); err != nil || string(got) != string(want) {
				t.Fatalf("wrote\n%s\nwant (%v)\n%s", got, err, want)
			}
		}
		if written < 500 {
			t.Errorf("only %d of kind %v were written", written, kind)
		}
	}
}
