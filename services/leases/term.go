package leases

import (
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/internal/rpc"
	"github.com/muster/muster/services/leases/rules"
)

const (
	// maxQueued and maxQueuedBytes bound the requests that wait to be decided.
	maxQueued      = 1 << 15
	maxQueuedBytes = 64 << 20
	// maxQueueTime is far less than a request id is remembered, so no late copy outlives its receipt.
	maxQueueTime = 30 * time.Second
	tickEvery    = 100 * time.Millisecond
	// emptyTickEvery is for a fleet with no sessions.
	emptyTickEvery = 250 * time.Millisecond
	// maxTurn is how long costly requests may keep the loop from its frames and its urgent jobs.
	maxTurn = 5 * time.Millisecond
)

// term is one spell as the active copy. Its loop alone touches the state and what follows it.
type term struct {
	role.Env
	ctx     context.Context
	fail    context.CancelCauseFunc
	tasks   sync.WaitGroup
	fence   wire.Fence
	started time.Time

	// urgent goes first, and is never shed.
	urgent   chan func()
	normal   *rpc.Queue[func()]
	recalls  chan struct{}
	writer   *writer
	renewals *renewals
	headroom headroom

	state      *rules.State
	line       *line
	changed    []*ledger.Entry
	deferred   []func()
	lastForget time.Time
}

// serve contends for the role, and calls won if its first frame is stored.
func serve(ctx context.Context, s Service, won func()) error {
	from, feed := s.Mirror.Subscribe()
	feed.Close() // From here on we write the ledger, or stop.
	t := &term{
		Env: s.Env, started: time.Now(), lastForget: time.Now(), recalls: make(chan struct{}, maxRecalls),
		urgent: make(chan func(), maxQueued), normal: rpc.NewQueue[func()](maxQueued, maxQueuedBytes),
		writer: newWriter(s.Env, from.Position, uuid.NewString()[:13]), renewals: &renewals{},
	}
	t.state, t.line = rules.Load(from), newLine(t)
	t.state.FrameBytes, t.state.Awaited = t.writer.frameBytes, t.line.awaited
	if s.Mirror.Position().Seq != from.Seq {
		return role.ErrDeposed // Somebody is writing.
	}
	defer t.tasks.Wait()
	ctx, server, err := rpc.Start(ctx, s.Env)
	defer server.Close()
	t.ctx, t.fail = context.WithCancelCause(ctx)
	defer t.fail(nil)
	if err == nil {
		t.fence, err = t.decide(ledger.Receipt{}).TakeOver(s.Instance, s.Initial)
	}
	if err == nil && s.Local.HasKeys {
		err = t.decide(ledger.Receipt{}).RevokeAllTokens()
	}
	if err != nil {
		return err
	}
	// Whatever we are asked is answered after this first frame, so only if we win.
	t.writer.after(rpc.Asker{}, func() {
		s.Log.Debug("took its role", "fence", t.fence)
		won()
		t.tasks.Go(t.serveLocally)
		t.tasks.Go(t.keepLedger)
	})
	t.serveAgents(server)
	t.serveOperators(server)
	t.serveTokens(server)
	t.serveRoles(server)
	server.Listen()
	t.tasks.Go(func() { t.fail(t.writer.run(t.ctx)) })
	t.loop()
	return context.Cause(t.ctx)
}

func (t *term) loop() {
	ticker := time.NewTimer(tickEvery)
	defer ticker.Stop()
	for {
		t.writer.flush(t.state.Now())
		normal := t.normal.Ready()
		if t.writer.backedUp() {
			normal = nil
		}
		select {
		case <-t.ctx.Done():
			return
		case <-t.writer.stored:
			t.writer.advance()
		case <-ticker.C:
			t.tick()
			ticker.Reset(link.UntilTick(t.tickPeriod()))
		case job := <-t.urgent:
			job()
		case <-normal:
		}
		// All that has arrived shares the next frame.
		t.wake()
		for range len(t.urgent) {
			(<-t.urgent)()
			t.wake()
		}
		for i, start := 0, time.Now(); normal != nil && i < 256 && time.Since(start) < maxTurn; i++ {
			job, ok := t.normal.Pop()
			if !ok {
				break
			}
			job()
			t.wake()
		}
	}
}

// wake lets the line react to the last job, before any other can take what it freed.
func (t *term) wake() {
	for len(t.changed) > 0 || len(t.deferred) > 0 {
		changed, deferred := t.changed, t.deferred
		t.changed, t.deferred = nil, nil
		t.line.react(changed)
		for _, job := range deferred {
			job()
		}
	}
}

// later runs job after the present decision is finished, and before the next request.
func (t *term) later(job func()) { t.deferred = append(t.deferred, job) }

func (t *term) decide(receipt ledger.Receipt) *rules.Decision {
	return t.state.Decide(t.Now(), receipt, t.sink)
}

func (t *term) sink(entries []*ledger.Entry) uint64 {
	if !t.line.empty() {
		t.changed = append(t.changed, entries...)
	}
	t.headroom.decided.Add(int64(ledger.Size(entries)))
	return t.writer.add(entries, t.state.Now())
}

func (t *term) tickPeriod() time.Duration {
	period := tickEvery
	t.Mirror.Read(func(state *ledger.State) {
		if state.Count(wire.KindSession) == 0 {
			period = emptyTickEvery
		}
	})
	return period
}

func (t *term) tick() {
	if t.Mirror.Position().Seq > t.writer.lastSent() {
		t.fail(role.ErrDeposed)
		return
	}
	t.renewals.tick(t.Backstage.IsConnected())
	t.line.dropLapsedItems()
	d := t.decide(ledger.Receipt{})
	err := d.WarnExpiring()
	if err == nil {
		err = d.SummarizeAlarms()
	}
	if err == nil && time.Since(t.lastForget) > t.state.ForgetEvery() {
		t.lastForget = time.Now()
		err = d.Forget()
	}
	if err == nil {
		var resumed bool
		resumed, err = d.Resume(time.Since(t.started))
		if resumed {
			t.line.retryAll()
		}
	}
	if err != nil {
		t.fail(err)
	}
}

// post runs job in the loop, ahead of agents' requests.
func (t *term) post(job func()) {
	select {
	case t.urgent <- job:
	case <-t.ctx.Done():
	}
}

// admit queues a request for the loop, or refuses it.
func (t *term) admit(asker rpc.Asker, urgent bool, job func()) {
	if err := t.writer.blocked.Load(); err != nil {
		asker.Refuse(err)
		return
	}
	job = t.headroom.guard(asker, urgent, job)
	if urgent {
		t.post(job)
		return
	}
	shed := func() {
		asker.Refuse(wire.Errorf(wire.CodeOverloaded,
			"too many requests are waiting; this one was not applied, so try again shortly"))
	}
	arrived := time.Now()
	if !t.normal.Push(asker, func() {
		if time.Since(arrived) > maxQueueTime {
			shed()
		} else {
			job()
		}
	}) {
		shed()
	}
}

// answer replies once all that has been decided so far is stored.
func answer[Reply any](t *term, asker rpc.Asker, reply Reply, err error) {
	if asker.Listening() {
		t.writer.after(asker, func() { rpc.Answer(asker, reply, err) })
	}
}
