package logpipe

import (
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/text"
)

// Say tells the user something on standard error. It does not wait for a reader who has stalled.
func Say(format string, args ...any) {
	fmt.Fprintln(Stderr, "muster:", text.Safe(units.Localize(fmt.Sprintf(format, args...), time.Local)))
}
