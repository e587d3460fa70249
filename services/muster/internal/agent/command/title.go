package command

import (
	"strings"
	"unicode"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/shell"
	"github.com/muster/muster/services/muster/internal/text"
)

// Title returns a command line as a session's title, which everyone can read.
func Title(args []string) string {
	line := strings.ToValidUTF8(shell.Line(text.Redact(args)...), string(unicode.ReplacementChar))
	return wire.CutText(line, wire.MaxTitleBytes)
}
