package leases

import (
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

// headroom keeps the end of a ledger's max_bytes free. The last eighth is the keeper's: a trim has to be
// recorded first, so a ledger that a burst had filled could never be trimmed. From five sixths
// until there, only what is urgent may write, so that sweeps, kills and takeovers go on.
type headroom struct {
	// decided counts the bytes of this term's facts, whether or not they are stored yet.
	decided atomic.Int64
	// ceilings is nil if the ledger has no limit.
	ceilings atomic.Pointer[ceilings]
}

// ceilings are the counts of bytes at which requests are turned away.
type ceilings struct{ ordinary, urgent int64 }

var errNoRoom = wire.Errorf(wire.CodeOverloaded,
	"the ledger is near the max_bytes of its stream, and must be trimmed first; "+
		"if that lasts, see the log of leases, and raise max_bytes on the ledger and the checkpoints")

// measure takes what JetStream said of the ledger once it had at least that many of this term's bytes.
func (h *headroom) measure(info *jetstream.StreamInfo, written uint64) {
	limit := info.Config.MaxBytes
	if limit <= 0 {
		h.ceilings.Store(nil)
		return
	}
	base := int64(written) - int64(info.State.Bytes)
	h.ceilings.Store(&ceilings{ordinary: base + limit/6*5, urgent: base + limit/8*7})
}

func (h *headroom) spent(urgent bool) bool {
	c := h.ceilings.Load()
	if c == nil {
		return false
	}
	if urgent {
		return h.decided.Load() > c.urgent
	}
	return h.decided.Load() > c.ordinary
}

// guard returns job, changed to refuse its request if there is no room when its turn comes.
func (h *headroom) guard(asker rpc.Asker, urgent bool, job func()) func() {
	return func() {
		if h.spent(urgent) {
			asker.Refuse(errNoRoom)
			return
		}
		job()
	}
}
