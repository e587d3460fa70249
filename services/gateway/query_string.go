package gateway

import (
	"maps"
	"net/url"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json"
	"github.com/go-json-experiment/json/jsontext"

	"github.com/muster/muster/pkg/wire"
)

// bodyOfQuery returns the request that the fields in an address stand for. A list is given by repeating its field,
// or with commas. What is not of its field's type is sent as text, so that the mesh refuses it in its usual words.
func bodyOfQuery(raw string, request reflect.Type) ([]byte, error) {
	given, err := url.ParseQuery(raw)
	if err != nil {
		return nil, wire.Errorf(wire.CodeInvalid, "the address is malformed: %v", err)
	}
	kinds, fields := fieldKinds(request), map[string]jsontext.Value{}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		values := given[name]
		if kinds[name] != reflect.Slice && len(values) > 1 {
			return nil, wire.Errorf(wire.CodeInvalid, "field %q appears twice", wire.CutText(name, wire.MaxNameBytes))
		}
		fields[name], err = encodeField(kinds[name], values)
		if err != nil {
			return nil, errNotUTF8
		}
	}
	body, err := json.Marshal(fields, json.Deterministic(true))
	if err != nil {
		return nil, errNotUTF8
	}
	return body, nil
}

var errNotUTF8 = wire.Errorf(wire.CodeInvalid, "the fields in the address must be UTF-8")

func encodeField(kind reflect.Kind, values []string) (jsontext.Value, error) {
	switch kind {
	case reflect.Slice:
		return json.Marshal(strings.Split(strings.Join(values, ","), ","))
	case reflect.Bool:
		if truth, err := strconv.ParseBool(values[0]); err == nil {
			return json.Marshal(truth)
		}
	case reflect.Int, reflect.Int64, reflect.Uint64:
		if number, err := strconv.ParseInt(values[0], 10, 64); err == nil {
			return json.Marshal(number)
		}
	default:
	}
	return json.Marshal(values[0])
}

// fieldKinds returns the kind of each field of a struct, by its name in JSON.
func fieldKinds(t reflect.Type) map[string]reflect.Kind {
	kinds := map[string]reflect.Kind{}
	for _, field := range reflect.VisibleFields(t) {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		kinds[name] = field.Type.Kind()
		if kinds[name] == reflect.Pointer {
			kinds[name] = field.Type.Elem().Kind()
		}
	}
	return kinds
}
