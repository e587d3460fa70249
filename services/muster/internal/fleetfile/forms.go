package fleetfile

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/google/jsonschema-go/jsonschema"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/itemfile"
)

// form is one way to write a value: how it is read, and the schema that says the same.
type form[Value any] struct {
	schema jsonschema.Schema
	// read tells the reader of each mistake, and then returns a stand-in so that the reading can go on.
	read func(*reader, *value) Value
}

// is reports whether v is of a kind, and otherwise says what was wanted.
func (r *reader) is(v *value, kind unstable.Kind, wanted string) bool {
	if v.kind == kind {
		return true
	}
	subject := "it"
	if v.parent.kind == unstable.Array {
		subject = "each element"
	}
	r.refuse(v, "%s must be %s, not %s", subject, wanted, v.describe())
	return false
}

// parsed is the form of a string that means something. The errors of parse are shown, so env must not use them.
func parsed[Value any](schema jsonschema.Schema, wanted string, parse func(string) (Value, error)) form[Value] {
	schema.Type = "string"
	return form[Value]{schema, func(r *reader, v *value) (result Value) {
		if r.is(v, unstable.String, wanted) {
			var err error
			result, err = parse(v.text)
			r.check(v, err)
		}
		return result
	}}
}

var (
	anyText = parsed(jsonschema.Schema{}, "a string in quotes", checkText)
	text    = parsed(jsonschema.Schema{MinLength: new(1)}, "a string in quotes", func(s string) (string, error) {
		if s == "" {
			return "", errors.New("it must not be empty")
		}
		return checkText(s)
	})
	// path is absolute once it is read.
	path = form[string]{text.schema, func(r *reader, v *value) string {
		return within(r.dir, text.read(r, v))
	}}
	boolean = form[bool]{jsonschema.Schema{Type: "boolean"}, func(r *reader, v *value) bool {
		return r.is(v, unstable.Bool, "true or false") && v.text == "true"
	}}
)

// checkText refuses what no argument, variable or path can hold.
func checkText(s string) (string, error) {
	if strings.ContainsRune(s, 0) {
		return "", errors.New("it must not hold a NUL character")
	}
	return s, nil
}

const namePattern = `^[A-Za-z0-9][A-Za-z0-9_-]{0,63}$`

func name[Name ~string](parse func(string) (Name, error)) form[Name] {
	return parsed(jsonschema.Schema{Pattern: namePattern}, "a name in quotes", parse)
}

func choice[Word ~string](words ...Word) form[Word] {
	var schema jsonschema.Schema
	var quoted []string
	for _, word := range words {
		schema.Enum, quoted = append(schema.Enum, word), append(quoted, quote(string(word)))
	}
	wanted := strings.Join(quoted, " or ")
	return parsed(schema, wanted, func(s string) (Word, error) {
		if !slices.Contains(words, Word(s)) {
			return "", fmt.Errorf("it must be %s, not %s", wanted, quote(s))
		}
		return Word(s), nil
	})
}

func number[Number int | int64](least, most Number) form[Number] {
	schema := jsonschema.Schema{Type: "integer", Minimum: new(float64(least)), Maximum: new(float64(most))}
	return form[Number]{schema, func(r *reader, v *value) Number {
		if v.kind != unstable.Float && !r.is(v, unstable.Integer, "a whole number") {
			return 0
		}
		n, err := wholeNumber(v)
		if r.check(v, err) && (n < int64(least) || n > int64(most)) {
			r.refuse(v, "it must be from %d to %d, not %d", least, most, n)
			return least // What is worked out from it must not be refused too.
		}
		return Number(n)
	}}
}

// wholeNumber takes 2.0 and 1e6 too, as a schema and a plan do.
func wholeNumber(v *value) (int64, error) {
	if v.kind == unstable.Float {
		return itemfile.WholeNumber(strings.ReplaceAll(v.text, "_", ""))
	}
	n, err := strconv.ParseInt(v.text, 0, 64) // Go's spellings include TOML's, and the parser has refused the rest.
	if err != nil {
		return 0, errors.New("the number is too large")
	}
	return n, nil
}

const durationPattern = `^(0|[0-9]+d|([0-9]+d)?(([0-9]+\.?[0-9]*|\.[0-9]+)(ns|us|µs|ms|s|m|h))+)$`

func duration(least time.Duration) form[time.Duration] {
	const wanted = `a duration in quotes, such as "15m"`
	return parsed(jsonschema.Schema{Pattern: durationPattern}, wanted, func(s string) (time.Duration, error) {
		d, err := units.ParseDuration(s)
		switch {
		case err != nil:
			return 0, fmt.Errorf("%s is not a duration; %w", quote(s), err)
		case d < least || d > wire.MaxLifetime:
			return 0, fmt.Errorf("it must be from %s to %s, not %s", units.Duration(least),
				units.Duration(wire.MaxLifetime), quote(s))
		case d%time.Millisecond != 0:
			return 0, fmt.Errorf("it must be a whole number of milliseconds, not %s", quote(s))
		}
		return d, nil
	})
}

func millis(least time.Duration) form[wire.Millis] { return converted(duration(least), wire.ToMillis) }

// optional makes a form fit a field that is nil unless it is given.
func optional[Value any](f form[Value]) form[*Value] {
	return converted(f, func(v Value) *Value { return &v })
}

func converted[From, To any](f form[From], convert func(From) To) form[To] {
	return form[To]{f.schema, func(r *reader, v *value) To { return convert(f.read(r, v)) }}
}

func array[Value any](each form[Value], wanted string) form[[]Value] {
	return form[[]Value]{jsonschema.Schema{Type: "array", Items: &each.schema}, func(r *reader, v *value) []Value {
		if !r.is(v, unstable.Array, wanted) {
			return nil
		}
		var all []Value
		for _, member := range v.members {
			all = append(all, each.read(r, member))
		}
		return all
	}}
}

// oneOrMore is the form of an array whose brackets may be left out around a single element.
func oneOrMore[Value any](each form[Value]) form[[]Value] {
	several := array(each, "an array")
	return form[[]Value]{*oneOrArrayOf(&each.schema), func(r *reader, v *value) []Value {
		if v.kind == unstable.Array {
			return several.read(r, v)
		}
		return []Value{each.read(r, v)}
	}}
}

func oneOrArrayOf(each *jsonschema.Schema) *jsonschema.Schema {
	return &jsonschema.Schema{AnyOf: []*jsonschema.Schema{each, {Type: "array", Items: each}}}
}
