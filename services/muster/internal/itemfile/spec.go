package itemfile

import (
	"bytes"
	"errors"
	"fmt"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/muster/muster/pkg/wire"
)

var errNotUTF8 = invalidf("it is not UTF-8; save the file as UTF-8")

// written is a spec as a file has it. Its names are taken in any case, as those of flags are.
type written struct {
	wire.ItemSpec
	// Cap tells a 0 from none, which the wire does not.
	Cap      *int64 `json:"max_spend"`
	defaults *wire.ItemSpec
}

func (s *written) Check() error {
	if s.Cap != nil {
		if *s.Cap == 0 {
			return invalidf("max_spend is 0; give at least 1, or leave it out")
		}
		s.MaxSpend = *s.Cap
	}
	if s.Goal { // The defaults for attempts are not meant for it.
		s.Delay, s.Stall = unlessDefault(s.Delay, s.defaults.Delay), unlessDefault(s.Stall, s.defaults.Stall)
		if slices.Equal(s.Leases, s.defaults.Leases) {
			s.Leases = nil
		}
	}
	if queue, err := wire.ParseQueue(string(s.Queue)); err == nil {
		s.Queue = queue
	}
	if agent, err := wire.ParseAgent(string(s.Assignee)); err == nil {
		s.Assignee = agent
	}
	return s.ItemSpec.Check()
}

func unlessDefault(value, byDefault wire.Millis) wire.Millis {
	if value == byDefault {
		return 0
	}
	return value
}

// Decode reads and checks one item, as a line of a file with no defaults.
func Decode(object []byte) (wire.ItemSpec, error) { return parse(object, wire.ItemSpec{}) }

// parse decodes and checks one item, which must be a JSON object.
func parse(object []byte, defaults wire.ItemSpec) (wire.ItemSpec, error) {
	if !utf8.Valid(object) {
		return wire.ItemSpec{}, errNotUTF8
	}
	if len(object) <= wire.MaxBodyBytes { // A larger one is about to be refused.
		object = respell(object)
	}
	spec := written{ItemSpec: clone(defaults), defaults: &defaults}
	err := wire.ParseRequest(object, &spec)
	if refusal, ok := errors.AsType[*wire.Error](err); ok {
		if rest, whole := strings.CutPrefix(refusal.Message, "the request "); whole {
			refusal.Message = "it " + rest
		}
	}
	return spec.ItemSpec, err
}

// respell writes what only a file may say as the wire does: 2.0 as 2, and a resource alone as its lease.
// It leaves all else, mistakes included, to the decoding.
func respell(object []byte) []byte {
	var respelled []byte
	var copied int64
	decoder := jsontext.NewDecoder(bytes.NewBuffer(object))
	for {
		kind := decoder.PeekKind()
		if kind != '0' && kind != '"' {
			if _, err := decoder.ReadToken(); err != nil {
				return append(respelled, object[copied:]...)
			}
			continue
		}
		value, err := decoder.ReadValue()
		if err != nil {
			return object
		}
		end := decoder.InputOffset()
		start := end - int64(len(value))
		if kind == '0' {
			if number, err := WholeNumber(string(value)); err == nil {
				value = strconv.AppendInt(nil, number, 10)
			}
		} else if decoder.StackDepth() == 2 && decoder.StackPointer().Parent() == "/leases" {
			value = fmt.Appendf(nil, `{"resource":%s}`, []byte(value))
		}
		respelled = append(respelled, object[copied:start]...)
		respelled = append(respelled, value...)
		copied = end
	}
}

// clone gives a spec pointers and lists of its own, since decoding writes through them.
func clone(spec wire.ItemSpec) wire.ItemSpec {
	for _, field := range reflect.ValueOf(&spec).Elem().Fields() {
		switch {
		case field.IsZero():
		case field.Kind() == reflect.Pointer:
			own := reflect.New(field.Type().Elem())
			own.Elem().Set(field.Elem())
			field.Set(own)
		case field.Kind() == reflect.Slice:
			field.Set(reflect.AppendSlice(reflect.Zero(field.Type()), field))
		}
	}
	return spec
}

// checkDecoded is for a spec that was UTF-16, whose broken characters have all become U+FFFD.
// That would make different names alike, but does prose no harm.
func checkDecoded(spec wire.ItemSpec) error {
	spec.Title, spec.Body = "", ""
	if strings.ContainsRune(fmt.Sprint(spec), utf8.RuneError) {
		return invalidf("its key, revision, parent, prerequisites or leases have a broken character")
	}
	return nil
}
