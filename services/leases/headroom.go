package leases

import (
	"sync/atomic"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

// headroom keeps the last sixth of a ledger's max_bytes for the keeper. A trim has to be
// recorded first, so a ledger that a burst had filled could never be trimmed.
type headroom struct {
	// decided counts the bytes of this term's facts, whether or not they are stored yet.
	decided atomic.Int64
	// ceiling is the count at which requests are turned away. It is nil if the ledger has no limit.
	ceiling atomic.Pointer[int64]
}

// measure takes what JetStream said of the ledger once it had at least that many of this term's bytes.
func (h *headroom) measure(info *jetstream.StreamInfo, written uint64) {
	if info.Config.MaxBytes <= 0 {
		h.ceiling.Store(nil)
		return
	}
	left := info.Config.MaxBytes/6*5 - int64(info.State.Bytes)
	h.ceiling.Store(new(int64(written) + left))
}

func (h *headroom) spent() bool {
	ceiling := h.ceiling.Load()
	return ceiling != nil && h.decided.Load() > *ceiling
}

// guard returns job, changed to refuse its request if there is no room when its turn comes.
func (h *headroom) guard(asker role.Asker, job func()) func() {
	return func() {
		if !h.spent() {
			job()
			return
		}
		asker.Refuse(wire.Errorf(wire.CodeOverloaded,
			"the ledger is near the max_bytes of its stream, and must be trimmed first; "+
				"if that lasts, see the log of leases, and raise max_bytes on the ledger and the checkpoints"))
	}
}
