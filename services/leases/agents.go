package leases

import (
	"github.com/google/uuid"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
	"github.com/muster/muster/services/leases/rules"
)

func (t *term) serveAgents(server *rpc.Server) {
	rpc.Handle(server, wire.SessionOpen, t.open)
	rpc.Handle(server, wire.SessionClose, t.close)
	rpc.Handle(server, wire.LeaseAcquire, t.acquire)
	rpc.Handle(server, wire.LeaseCancel, t.cancel)
	rpc.Handle(server, wire.LeaseRelease, t.release)
	rpc.Handle(server, wire.ClaimTake, t.takeClaims)
	rpc.Handle(server, wire.ClaimDrop, t.dropClaims)
	rpc.Handle(server, wire.RecordPut, t.put)
	rpc.Handle(server, wire.RecordRemove, t.removeRecord)
	rpc.Handle(server, wire.AgentSessionKill, t.kill)
	rpc.Handle(server, wire.AgentSessionRetire, t.retire)
}

func (t *term) kill(a rpc.Asker, r *wire.AgentKillRequest) {
	submit(t, &mutation[wire.SessionsReply]{
		asker: a, endpoint: wire.AgentSessionKill, session: r.Session, recall: recallSessions,
		decide: func(d *rules.Decision) (wire.SessionsReply, error) { return d.KillDescendant(a.Agent, r) },
	}, r.RequestID, r)
}

func (t *term) retire(a rpc.Asker, r *wire.DescendantOrder) {
	submit(t, &mutation[wire.SessionsReply]{
		asker: a, endpoint: wire.AgentSessionRetire, session: r.Session, recall: recallSessions,
		decide: func(d *rules.Decision) (wire.SessionsReply, error) { return d.RetireDescendant(a.Agent, r) },
	}, r.RequestID, r)
}

func (t *term) open(a rpc.Asker, r *wire.OpenRequest) {
	// Ids that rise with time keep a busy roster's changes together in its index.
	id := wire.SessionID(uuid.Must(uuid.NewV7()).String())
	submit(t, &mutation[wire.SessionReply]{
		asker: a, endpoint: wire.SessionOpen,
		decide: func(d *rules.Decision) (wire.SessionReply, error) { return d.Open(a.Agent, id, r) },
		again:  func(d *rules.Decision, n wire.Fence) (wire.SessionReply, error) { return d.Reopen(a.Agent, n) },
	}, r.RequestID, r)
}

func (t *term) close(a rpc.Asker, r *wire.CloseRequest) {
	submit(t, &mutation[wire.SessionReply]{
		asker: a, endpoint: wire.SessionClose, frees: true,
		decide: func(d *rules.Decision) (wire.SessionReply, error) { return d.Close(a.Agent, r) },
		recall: func(facts []*ledger.Entry) wire.SessionReply {
			return wire.SessionReply{Session: first[wire.Session](facts)}
		},
	}, r.RequestID, r)
}

func (t *term) acquire(a rpc.Asker, r *wire.AcquireRequest) {
	m := &mutation[wire.LeaseReply]{
		asker: a, endpoint: wire.LeaseAcquire, session: r.Session,
		again: func(d *rules.Decision, n wire.Fence) (wire.LeaseReply, error) {
			return d.Reacquire(a.Agent, r, n)
		},
	}
	ask := newAsk(m, r)
	m.decide = func(d *rules.Decision) (wire.LeaseReply, error) { return t.line.acquire(d, ask) }
	submit(t, m, r.RequestID, wire.AcquireRequest{ResourcesRequest: r.ResourcesRequest, Sharing: r.Sharing})
}

func (t *term) cancel(a rpc.Asker, r *wire.CancelRequest) {
	submit(t, &mutation[wire.EmptyReply]{
		asker: a, endpoint: wire.LeaseCancel, session: r.Session,
		decide: func(d *rules.Decision) (wire.EmptyReply, error) {
			reply, err := d.Cancel(a.Agent, r)
			if err == nil {
				t.line.withdraw(&r.ResourcesRequest)
			}
			return reply, err
		},
		again: func(*rules.Decision, wire.Fence) (wire.EmptyReply, error) { return wire.EmptyReply{}, nil },
	}, r.RequestID, r)
}

func (t *term) release(a rpc.Asker, r *wire.ReleaseRequest) {
	submit(t, &mutation[wire.LeaseReply]{
		asker: a, endpoint: wire.LeaseRelease, session: r.Session, frees: true,
		decide: func(d *rules.Decision) (wire.LeaseReply, error) { return d.Release(a.Agent, r) },
		recall: func(facts []*ledger.Entry) wire.LeaseReply { return wire.LeaseReply{Lease: first[wire.Lease](facts)} },
	}, r.RequestID, r)
}

func (t *term) takeClaims(a rpc.Asker, r *wire.ResourcesRequest) {
	submit(t, &mutation[wire.ClaimsReply]{
		asker: a, endpoint: wire.ClaimTake, session: r.Session,
		decide: func(d *rules.Decision) (wire.ClaimsReply, error) { return d.TakeClaims(a.Agent, r) },
		again:  func(d *rules.Decision, _ wire.Fence) (wire.ClaimsReply, error) { return d.RetakeClaims(a.Agent, r) },
	}, r.RequestID, r)
}

func (t *term) dropClaims(a rpc.Asker, r *wire.ResourcesRequest) {
	submit(t, &mutation[wire.ClaimsReply]{
		asker: a, endpoint: wire.ClaimDrop, session: r.Session, recall: recallClaims,
		decide: func(d *rules.Decision) (wire.ClaimsReply, error) { return d.DropClaims(a.Agent, r) },
	}, r.RequestID, r)
}

func recallClaims(facts []*ledger.Entry) wire.ClaimsReply {
	return wire.ClaimsReply{Claims: states[wire.Claim](facts)}
}

func (t *term) put(a rpc.Asker, r *wire.PutRequest) {
	submit(t, &mutation[wire.RecordReply]{
		asker: a, endpoint: wire.RecordPut, session: r.Session, recall: recallRecord,
		decide: func(d *rules.Decision) (wire.RecordReply, error) { return d.Put(a.Agent, r) },
	}, r.RequestID, r)
}

func (t *term) removeRecord(a rpc.Asker, r *wire.RemoveRecordRequest) {
	submit(t, &mutation[wire.RecordReply]{
		asker: a, endpoint: wire.RecordRemove, session: r.Session, recall: recallRecord,
		decide: func(d *rules.Decision) (wire.RecordReply, error) { return d.RemoveRecord(a.Agent, r) },
	}, r.RequestID, r)
}

func recallRecord(facts []*ledger.Entry) wire.RecordReply {
	return wire.RecordReply{Record: first[wire.Record](facts)}
}
