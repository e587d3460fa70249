package itemfile

import (
	"errors"
	"reflect"
	"strings"
	"unicode"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/muster/muster/pkg/wire"
)

// column is a field of a spec, as a table has it.
type column struct {
	name string
	// read turns a cell into a value to encode as JSON.
	read func(cell string) (any, error)
}

// columns come from the spec's type, so that a new field is a column at once.
var columns, columnsByFoldedName = specColumns()

func specColumns() (all []*column, byFoldedName map[string]*column) {
	byFoldedName = map[string]*column{}
	for field := range reflect.TypeFor[wire.ItemSpec]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		column := &column{name: name, read: readerOf(field.Type)}
		all = append(all, column)
		byFoldedName[fold(name)] = column
	}
	return all, byFoldedName
}

func columnNamed(name string) *column { return columnsByFoldedName[fold(name)] }

func columnNames() string {
	names := make([]string, len(columns))
	for i, column := range columns {
		names[i] = column.name
	}
	return strings.Join(names, ", ")
}

// fold makes "Max failures", "max-failures" and "MaxFailures" alike.
func fold(name string) string {
	return strings.Map(func(r rune) rune {
		if isBlank(r) || r == '-' || r == '_' {
			return -1
		}
		return unicode.ToLower(r)
	}, name)
}

func readerOf(t reflect.Type) func(string) (any, error) {
	if t == reflect.TypeFor[[]wire.ItemLease]() {
		return readLeases
	}
	switch t.Kind() {
	case reflect.Pointer:
		return readerOf(t.Elem())
	case reflect.Bool:
		return readBool
	case reflect.Int, reflect.Int64:
		return readNumber
	case reflect.Slice:
		return readList
	default: // Decoding refuses text for a field of any other kind.
		return readText
	}
}

// readText drops the spaces around a cell, unless it has several lines, whose indentation may matter.
func readText(cell string) (any, error) {
	if strings.Contains(trim(cell), "\n") {
		return cell, nil
	}
	return trim(cell), nil
}

// readBool knows the words of spreadsheets in English, German, French, Spanish, Portuguese, Italian and Dutch.
func readBool(cell string) (any, error) {
	switch strings.ToLower(trim(cell)) {
	case "true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero", "verdadeiro", "vero", "waar":
		return true, nil
	case "false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso", "onwaar":
		return false, nil
	}
	return nil, errors.New("write true or false")
}

func readNumber(cell string) (any, error) { return WholeNumber(trim(cell)) }

func readList(cell string) (any, error) {
	cell = trim(cell)
	if strings.HasPrefix(cell, "[") {
		if !jsontext.Value(cell).IsValid() {
			return nil, errors.New(`it is not a JSON array; write ["a","b"] or a|b`)
		}
		return jsontext.Value(cell), nil
	}
	entries := strings.Split(cell, "|")
	for i := range entries {
		entries[i] = trim(entries[i])
		if entries[i] == "" {
			return nil, errors.New("an entry is empty; write a|b, or [] for none")
		}
	}
	return entries, nil
}

// readLeases refuses other separators. The mesh reports a prerequisite "a, b" as missing, but would grant a lease
// of that name, which guards nothing.
func readLeases(cell string) (any, error) {
	list, err := readList(cell)
	entries, _ := list.([]string)
	for _, entry := range entries {
		if strings.ContainsAny(entry, ",;") || strings.ContainsFunc(entry, unicode.IsSpace) {
			return nil, errors.New(`separate resources with |, or write a JSON array such as ["a b","c"]`)
		}
	}
	return list, err
}
