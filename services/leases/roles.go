package leases

import (
	"sync"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
	"github.com/muster/muster/services/leases/rules"
)

// renewals is when each role's holder was last heard from. It is kept outside
// the loop, so that a busy or stuck writer deposes nobody.
type renewals struct {
	mu sync.Mutex
	// since is when we last began to listen; no holder is judged on time before it.
	since, ticked time.Time
	heard         map[wire.Service]renewal
}

type renewal struct {
	fence wire.Fence
	at    time.Time
	lag   uint64
}

func (r *renewals) tick(connected bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if !connected || time.Since(r.ticked) > role.Lapse/2 {
		r.since = time.Now()
	}
	r.ticked = time.Now()
}

func (r *renewals) renew(service wire.Service, fence wire.Fence, lag uint64) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.heard == nil {
		r.heard = map[wire.Service]renewal{}
	}
	if fence >= r.heard[service].fence {
		r.heard[service] = renewal{fence: fence, at: time.Now(), lag: lag}
	}
}

func (r *renewals) status(holder wire.Role) (status wire.RoleStatus, lapsed bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	heard := r.heard[holder.Service]
	live := heard.fence == holder.Fence && time.Since(heard.at) < role.Lapse
	listened := time.Since(r.ticked) < role.Lapse/2 && time.Since(r.since) >= role.Lapse
	return wire.RoleStatus{Role: holder, Live: live, Lag: heard.lag}, !live && listened
}

func (t *term) serveRoles(server *rpc.Server) {
	t.renewals.tick(true)
	rpc.Handle(server, role.Pulse, t.pulse)
	rpc.Handle(server, role.Renew, func(a rpc.Asker, c *role.Claimant) {
		head, err := t.renew(c)
		rpc.Answer(a, head, err)
	})
	rpc.Handle(server, role.Bid, func(a rpc.Asker, c *role.Claimant) { t.admit(a, true, func() { t.bid(a, c) }) })
	fenced(t, server, role.Barrier, true, func(*rules.Decision, *wire.StatusRequest) error { return nil })
	fenced(t, server, role.Resign, true, func(d *rules.Decision, c *role.Claimant) error {
		return d.ReleaseRole(c.Service, c.Fence)
	})
	fenced(t, server, role.Commit, false, (*rules.Decision).Commit)
	fenced(t, server, role.Statuses, false, (*rules.Decision).SetStatuses)
	rpc.Handle(server, role.Places, func(a rpc.Asker, r *role.PlacesRequest) {
		t.admit(a, true, func() {
			err := t.state.CheckRole(wire.ServiceWork, r.Fence)
			if err == nil {
				t.line.keepItems(r)
			}
			rpc.Answer(a, wire.EmptyReply{}, err) // It waits for no frame, so that a waiting item appends nothing.
		})
	})
	rpc.Handle(server, role.Line, func(a rpc.Asker, r *role.LineRequest) {
		t.admit(a, true, func() { rpc.Answer(a, t.line.report(r.Agent, t.Mirror.Store.PageBytes()), nil) })
	})
	rpc.Handle(server, wire.Sweep, func(a rpc.Asker, r *wire.SweepRequest) {
		t.admit(a, true, func() {
			reply, err := t.decide(ledger.Receipt{}).Sweep(r)
			if r.Brief {
				reply = wire.SessionsReply{Omitted: reply.Omitted + len(reply.Sessions)}
			}
			answer(t, a, reply, err)
		})
	})
}

// fenced serves a request of another service, and answers with the frame that settles it. It goes ahead
// in the queue, but unless it is urgent it has only the room of the agents' requests that it stands for.
func fenced[R any, P interface {
	*R
	wire.Request
}](t *term, server *rpc.Server, endpoint wire.Endpoint, urgent bool, rule func(*rules.Decision, P) error) {
	rpc.Handle(server, endpoint, func(a rpc.Asker, r P) {
		t.admit(a, true, t.headroom.guard(a, urgent, func() {
			d := t.decide(ledger.Receipt{})
			err := rule(d, r)
			answer(t, a, t.head(d), err)
		}))
	})
}

// serveLocally takes commits, barriers and renewals from the services in this process, until the term ends.
func (t *term) serveLocally() {
	withdraw := t.Local.Offer(role.Leases{Commit: t.queueLocal, Renew: t.renew})
	defer withdraw()
	<-t.ctx.Done()
}

// queueLocal leaves what it would have to refuse, or wait to queue, to come by NATS.
func (t *term) queueLocal(r *role.CommitRequest, done func(role.Head, error)) bool {
	if t.ctx.Err() != nil || t.writer.blocked.Load() != nil || t.headroom.spent(r == nil) {
		return false
	}
	select {
	case t.urgent <- func() { t.commitLocal(r, done) }:
		return true
	default:
		return false
	}
}

func (t *term) commitLocal(r *role.CommitRequest, done func(role.Head, error)) {
	if t.headroom.spent(r == nil) {
		done(role.Head{}, errNoRoom)
		return
	}
	d := t.decide(ledger.Receipt{})
	var err error
	if r != nil {
		err = d.Commit(r)
	}
	head := t.head(d)
	t.writer.after(rpc.Asker{}, func() { done(head, err) })
}

// head names the frame that the next answer will wait for.
func (t *term) head(d *rules.Decision) role.Head {
	return role.Head{Seq: t.writer.open(0).frame.Seq, At: d.Now}
}

func (t *term) bid(a rpc.Asker, c *role.Claimant) {
	if holder := t.state.Role(c.Service); holder != nil {
		// A refused bid appends nothing: were we deposed, it would only be made again.
		if _, lapsed := t.renewals.status(*holder); holder.Fence != c.Fence ||
			!lapsed && holder.Instance != c.Instance {
			a.Refuse(wire.Errorf(wire.CodeConflict, "role %q is held by %q", c.Service, holder.Instance))
			return
		}
	}
	d := t.decide(ledger.Receipt{})
	fence, err := d.GrantRole(c.Service, c.Instance)
	renew := func() { t.renewals.renew(c.Service, fence, 0) }
	renew()
	t.writer.after(rpc.Asker{}, renew) // The winner learns of its grant only then, however slow the frame is.
	answer(t, a, role.Grant{Head: t.head(d), Fence: fence}, err)
}

func (t *term) renew(c *role.Claimant) (role.Head, error) {
	holder, at := t.Mirror.Role(c.Service), t.Mirror.Position()
	if holder.Fence != c.Fence && at.N >= c.Fence {
		return role.Head{},
			wire.Errorf(wire.CodeStaleFence, "fence %d is not the current one of role %q", c.Fence, c.Service)
	}
	if holder.Fence == c.Fence {
		t.renewals.renew(c.Service, c.Fence, uint64(at.N-min(c.Read, at.N)))
	}
	return role.Head{Seq: at.Seq, At: at.At}, nil
}

func (t *term) pulse(a rpc.Asker, _ *wire.StatusRequest) {
	if !t.Reachable() {
		return // A standby that agents can reach should take over.
	}
	pulse := role.PulseReply{Roles: map[wire.Service]wire.RoleStatus{}, Stuck: t.writer.blocked.Load() != nil}
	t.Mirror.Read(func(s *ledger.State) {
		for e := range s.All(wire.KindRole) {
			status, _ := t.renewals.status(*ledger.As[wire.Role](e))
			status.Live = status.Live || status.Fence == t.fence
			pulse.Roles[status.Service] = status
		}
	})
	rpc.Answer(a, pulse, nil)
}
