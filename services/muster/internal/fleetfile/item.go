package fleetfile

import (
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"
	"github.com/google/jsonschema-go/jsonschema"
	"github.com/pelletier/go-toml/v2/unstable"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/itemfile"
)

// itemField is a key of a schedule that sets a field of its item.
type itemField struct {
	key string
	// name is the field's in a plan, which may be another.
	name   string
	goType reflect.Type
}

// itemFields come from the spec's type, so that a new field is a key at once.
var itemFields = specFields()

// leaseKeys are those of a lease that is written as a table.
var leaseKeys = func() (keys []string) {
	for _, field := range jsonFields(reflect.TypeFor[wire.ItemLease]()) {
		keys = append(keys, field.key)
	}
	return keys
}()

func jsonFields(t reflect.Type) (all []itemField) {
	for _, field := range reflect.VisibleFields(t) {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); name != "" {
			all = append(all, itemField{key: name, name: name, goType: field.Type})
		}
	}
	return all
}

func specFields() (all []itemField) {
	for _, field := range jsonFields(reflect.TypeFor[wire.ItemSpec]()) {
		alias := field
		alias.key = strings.TrimSuffix(field.key, "_ms")
		switch {
		case field.name == "key": // The schedule gives each item its own.
			continue
		case field.isLeases():
			alias.key = "lease"
		}
		if alias.key != field.key {
			all = append(all, alias)
		}
		all = append(all, field)
	}
	return all
}

func (f itemField) isLeases() bool   { return f.goType == reflect.TypeFor[[]wire.ItemLease]() }
func (f itemField) isDuration() bool { return f.name == f.key+"_ms" }

// givenField is a field of an item as a plan would have it.
type givenField struct {
	name string
	json jsontext.Value
	from *value
}

// itemKeys have no schemas of their own; see [Schema].
func itemKeys() (keys []key[schedule]) {
	for _, field := range itemFields {
		keys = append(keys, key[schedule]{name: field.key, read: field.read})
	}
	return keys
}

// itemRules forbid a field under both of its keys.
func itemRules() (rules []*jsonschema.Schema) {
	for _, field := range itemFields {
		if field.key != field.name {
			rules = append(rules, &jsonschema.Schema{If: has(field.key), Then: lacks(field.name)})
		}
	}
	return rules
}

var anyMillis = millis(0)

func (f itemField) read(r *reader, v *value, into *schedule) {
	before := r.count()
	given := givenField{name: f.name, from: v}
	switch {
	case f.key != f.name && v.parent.get(f.name) != nil:
		r.refuse(v, "give either %s or %s, not both", f.key, f.name)
	case f.isDuration():
		given.json = strconv.AppendInt(nil, int64(anyMillis.read(r, v)), 10)
	case f.isLeases():
		given.json = r.leasesJSON(v)
	default:
		given.json = r.appendJSON(nil, v)
	}
	if r.count() == before {
		into.fields = append(into.fields, given)
	}
}

func (r *reader) leasesJSON(v *value) []byte {
	if v.kind != unstable.Array {
		v = &value{kind: unstable.Array, members: []*value{v}}
	}
	for _, lease := range v.members {
		if lease.kind == unstable.Table {
			r.refuseUnknown(lease, leaseKeys)
		} else {
			r.is(lease, unstable.String, `a resource in quotes, or a table such as { resource = "db" }`)
		}
	}
	return r.appendJSON(nil, v)
}

func (r *reader) appendJSON(out []byte, v *value) []byte {
	switch v.kind {
	case unstable.String:
		return appendString(out, v.text)
	case unstable.Bool:
		return append(out, v.text...)
	case unstable.Integer, unstable.Float:
		n, err := wholeNumber(v)
		r.check(v, err)
		return strconv.AppendInt(out, n, 10)
	case unstable.Array:
		return append(r.appendMembers(append(out, '['), v), ']')
	case unstable.Table:
		return append(r.appendMembers(append(out, '{'), v), '}')
	default:
		r.refuse(v, "no field is a date or time; if it is text, put it in quotes")
		return out
	}
}

func (r *reader) appendMembers(out []byte, v *value) []byte {
	for i, member := range v.members {
		if i > 0 {
			out = append(out, ',')
		}
		if v.kind == unstable.Table {
			out = append(appendString(out, member.name), ':')
		}
		out = r.appendJSON(out, member)
	}
	return out
}

func appendString(out []byte, text string) []byte {
	out, _ = jsontext.AppendQuote(out, text) // The file was seen to be UTF-8.
	return out
}

// decodeItem puts each mistake down to the field that is wrong by itself, or to the table if none is.
func (r *reader) decodeItem(table *value, title string, fields []givenField) wire.ItemSpec {
	spec, err := decodeFields(title, fields...)
	if err == nil {
		return spec
	}
	before := r.count()
	for _, field := range fields {
		_, err := decodeFields(title, field)
		r.check(field.from, err)
	}
	if r.count() == before {
		r.check(table, err)
	}
	return spec
}

func decodeFields(title string, fields ...givenField) (wire.ItemSpec, error) {
	if !slices.ContainsFunc(fields, func(f givenField) bool { return f.name == "title" }) {
		fields = append(slices.Clip(fields), givenField{name: "title", json: appendString(nil, title)})
	}
	object := []byte{'{'}
	for _, field := range fields {
		object = append(appendString(object, field.name), ':')
		object = append(append(object, field.json...), ',')
	}
	object[len(object)-1] = '}'
	return itemfile.Decode(object)
}
