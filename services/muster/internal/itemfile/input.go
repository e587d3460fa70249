package itemfile

import (
	"bytes"
	"io"
	"os"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// ReadBody returns the text of the file at path, or with "-" of stdin.
func ReadBody(path string, stdin io.Reader) (string, error) {
	source, err := read(path, stdin, wire.MaxItemBodyBytes)
	if err == nil && !utf8.Valid(source.text) {
		err = wire.Errorf(wire.CodeInvalid, "%s is not UTF-8 text; save it as UTF-8", source.name)
	}
	return string(source.text), err
}

// ReadText returns the file at path, which must not be "-", with no byte order mark, and with each line ended by LF
// alone. The caller checks that it is UTF-8.
func ReadText(path string, limit int64) ([]byte, error) {
	source, err := read(path, nil, limit)
	if err != nil {
		return nil, err
	}
	return []byte(lineEnds.Replace(string(source.text))), nil
}

// input is the text of a file, and whether that was decoded from UTF-16.
type input struct {
	name  string
	text  []byte
	utf16 bool
}

// read stops at the limit, so that an endless input is refused too.
func read(path string, from io.Reader, limit int64) (source input, err error) {
	source.name = "standard input"
	if path != "-" {
		file, err := os.Open(path)
		if err != nil {
			return source, err
		}
		defer func() { _ = file.Close() }()
		from, source.name = file, path
	}
	var raw bytes.Buffer
	decoded := transform.NewReader(io.TeeReader(from, &raw), unicode.BOMOverride(transform.Nop))
	source.text, err = io.ReadAll(io.LimitReader(decoded, limit+1))
	source.utf16 = bytes.HasPrefix(raw.Bytes(), []byte("\xff\xfe")) || bytes.HasPrefix(raw.Bytes(), []byte("\xfe\xff"))
	if int64(len(source.text)) > limit {
		return source, wire.Errorf(wire.CodeTooLarge, "%s is larger than %s, which is the limit",
			source.name, units.Size(limit))
	}
	return source, err
}
