package check

import (
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// NobodyIsPassedInLine checks P7's line: once a writer is known to wait, no reader that asks later is served before
// it, and one that waits is served after it. It judges writers whose only request was granted, since those kept their
// place throughout. A writer is known to wait once a plain request for a free part of its path has been refused.
func NobodyIsPassedInLine(e *Evidence) error {
	known, fences := map[wire.SessionID]time.Duration{}, map[wire.SessionID]wire.Fence{}
	for _, c := range e.Calls {
		switch {
		case c.Endpoint != wire.LeaseAcquire || !c.Sharing.Plain():
		case c.Behind != "" && c.Code == wire.CodeHeld && known[c.Behind] == 0:
			known[c.Behind] = c.To
		case c.Behind == "" && c.OK():
			fences[c.Session] = c.Reply.Lease.Fence
		}
	}
	var refused, served bool
	for _, c := range e.Calls {
		writer := fences[c.Behind]
		if writer == 0 || known[c.Behind] == 0 || c.From < known[c.Behind] {
			continue
		}
		if c.OK() && c.Reply.Lease.Fence < writer {
			return fmt.Errorf("lease %d passed the writer that waited for lease %d", c.Reply.Lease.Fence, writer)
		}
		refused, served = refused || c.Code == wire.CodeHeld, served || c.OK()
	}
	return need(refused && served, "readers behind a writer that waited for another reader")
}
