package base

import (
	"io"
	"log/slog"

	"github.com/muster/muster/pkg/wire/units"
)

// TextLog returns a log for people to read.
func TextLog(out io.Writer, least slog.Level) *slog.Logger {
	return slog.New(slog.NewTextHandler(out, &slog.HandlerOptions{Level: least, ReplaceAttr: units.LogAttr}))
}
