package quick

import "github.com/muster/muster/pkg/wire"

func (w *writer) lease(l *wire.Lease) {
	if l == nil || l.Item != "" || l.Attempt != 0 || !l.Plain() || l.Slot != nil {
		w.unusual = true
		return
	}
	w.unsigned(`{"fence":`, uint64(l.Fence))
	w.raw(`,"resources":[`)
	for n, resource := range l.Resources {
		w.flag(`,`, n > 0)
		text(w, "", resource)
	}
	text(w, `],"agent":`, l.Agent)
	text(w, `,"session":`, l.Session)
	w.time(`,"granted_at":`, l.GrantedAt)
	w.raw(`}`)
}

func (w *writer) leaseReply(r *wire.LeaseReply) {
	w.raw(`{"lease":`)
	w.lease(&r.Lease)
	w.raw(`}`)
}
