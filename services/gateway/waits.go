package gateway

import (
	"context"
	"sync"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nuid"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
)

// request is one message to the mesh.
type request struct {
	endpoint wire.Endpoint
	agent    wire.Agent
	body     []byte
	// caller names whose share of the mesh it takes, if it has no agent.
	caller string
	// wait is for how long the mesh may rightly keep it.
	wait time.Duration
	// withdrawal is set for a wait that may be granted something. It ends that wait, and gives nothing back:
	// the caller may be asking again elsewhere, and be told of the grant there.
	withdrawal *request
}

// newRequest leaves a body as it is, unless HTTP needs it otherwise. One that is malformed is the mesh's to refuse.
func newRequest(who *caller, to route, body []byte) request {
	r := request{endpoint: to.entry.Name, agent: to.agent, body: body, caller: who.name()}
	if !mayWait[r.endpoint] {
		return r
	}
	var timing struct {
		Wait wire.Millis `json:"wait_ms"`
	}
	parsed := to.entry.NewRequest()
	if wire.Unmarshal(body, &timing) != nil || wire.ParseRequest(body, parsed) != nil {
		return r
	}
	r.wait = timing.Wait.Duration()
	switch asked := parsed.(type) {
	case *wire.ChangesRequest:
		asked.Follow = false // A request has one reply here.
		r.body = encode(asked)
	case *wire.AcquireRequest:
		cancel := wire.CancelRequest{ResourcesRequest: asked.ResourcesRequest, WaitOnly: true}
		cancel.RequestID = "" // Under the acquire's own, a repeat of that would be refused.
		r.withdrawal = &request{endpoint: wire.LeaseCancel, agent: r.agent, body: encode(&cancel)}
	case *wire.TakeRequest:
		r.withdrawByRepeat(asked, &asked.RequestID, &asked.Wait)
	case *wire.TakeMonitorRequest:
		r.withdrawByRepeat(asked, &asked.RequestID, &asked.Wait)
	case *wire.ReceiveRequest:
		r.withdrawByRepeat(asked, &asked.RequestID, &asked.Wait)
	}
	return r
}

// withdrawByRepeat is for a wait that a repeat with no wait ends, by using up its id. So it must have one.
func (r *request) withdrawByRepeat(asked wire.Request, id *wire.RequestID, wait *wire.Millis) {
	if *wait == 0 {
		return
	}
	if *id == "" {
		*id = wire.RequestID(nuid.Next())
		r.body = encode(asked)
	}
	*wait = 0
	r.withdrawal = &request{endpoint: r.endpoint, agent: r.agent, body: encode(asked)}
}

func encode(request wire.Request) []byte {
	body, _ := wire.Marshal(request) // It was decoded from JSON.
	return body
}

// mayWait has the endpoints whose requests have a wait_ms.
var mayWait = func() map[wire.Endpoint]bool {
	found := map[wire.Endpoint]bool{}
	for _, entry := range endpoints.OverHTTP() {
		_, found[entry.Name] = fieldKinds(entry.Request)["wait_ms"]
	}
	return found
}()

// waits counts the callers of each wait that could be withdrawn. One whose connection went dark asks again on
// another before the first is seen to close, and must not lose its place when that is.
type waits struct {
	mu      sync.Mutex
	callers map[waitKey]int
}

// waitKey is the same for a request and its repeats.
type waitKey struct {
	agent      wire.Agent
	withdrawal string
}

// add returns how many callers the wait has now.
func (w *waits) add(key waitKey, callers int) int {
	w.mu.Lock()
	defer w.mu.Unlock()
	if w.callers == nil {
		w.callers = map[waitKey]int{}
	}
	w.callers[key] += callers
	left := w.callers[key]
	if left == 0 {
		delete(w.callers, key)
	}
	return left
}

// askUntilLeft is ask, but withdraws a wait that nobody is there for any longer.
func (g *Gateway) askUntilLeft(ctx context.Context, r request) (*nats.Msg, error) {
	if r.withdrawal == nil || r.wait == 0 {
		return g.ask(ctx, r)
	}
	key := waitKey{r.agent, string(r.withdrawal.body)}
	g.waits.add(key, 1)
	msg, err := g.ask(ctx, r)
	if last := g.waits.add(key, -1) == 0; last && err != nil && ctx.Err() != nil {
		// If this is lost too, the wait still ends when its time is up.
		_, _ = g.ask(g.ctx, *r.withdrawal)
	}
	return msg, err
}
