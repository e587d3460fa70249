//go:build unix

package notify

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

const routingKey = "0123456789abcdef0123456789abcdef"

// pager keeps incidents as PagerDuty's Events API says that it does.
type pager struct {
	*fleet
	// loseReplies has it take each event, and answer that it failed.
	loseReplies atomic.Bool

	mu     sync.Mutex
	open   map[string]bool
	opened int
}

func startPager(t *testing.T) *pager {
	p := &pager{open: map[string]bool{}}
	server := httptest.NewServer(p)
	t.Cleanup(server.Close)
	p.fleet = start(t, mesh.Webhook{Name: "pager", URL: server.URL, Format: "pagerduty", RoutingKey: routingKey})
	return p
}

func (p *pager) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	var event struct {
		Routing string `json:"routing_key"`
		Action  string `json:"event_action"`
		Key     string `json:"dedup_key"`
	}
	body, err := io.ReadAll(r.Body)
	if err != nil || wire.Unmarshal(body, &event) != nil || event.Routing != routingKey {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	switch {
	case event.Action == "resolve":
		delete(p.open, event.Key)
	case event.Action == "trigger" && !p.open[event.Key]:
		p.open[event.Key] = true
		p.opened++
	}
	if p.loseReplies.Load() {
		w.WriteHeader(http.StatusBadGateway)
		return
	}
	w.WriteHeader(http.StatusAccepted)
}

// has waits until so many incidents are open, of so many that there have been.
func (p *pager) has(open, ever int) {
	p.T.Helper()
	rig.Eventually(p.T, fmt.Sprintf("%d of %d incidents are open", open, ever), func() error {
		p.mu.Lock()
		defer p.mu.Unlock()
		if len(p.open) != open || p.opened != ever {
			return fmt.Errorf("of %d, these are: %v", p.opened, p.open)
		}
		return nil
	})
}

// ask raises an alarm that stands until answer is called.
func (p *pager) ask(agent wire.Agent) (answer func()) {
	mail := p.Session(agent).Mail()
	sent := rig.Must(mail.Send(p.Ctx, wire.Draft{ToOperator: true, Text: "May I?"}))(p.T)
	return func() { rig.Must(mail.Close(p.Ctx, sent.Message.ID.Ref()))(p.T) }
}

func TestAClearedAlarmResolvesItsOwnIncidentWhateverIsMuted(t *testing.T) {
	t.Parallel()
	p := startPager(t)
	first, second := p.ask("alice"), p.ask("alice")
	p.fail("bob") // Nothing clears this one.
	p.has(3, 3)
	first()
	p.has(2, 3)
	p.Shell().OK("mute", "1h")
	muted := p.ask("carol")
	muted()
	second()
	p.has(1, 3)
	p.awaitDelivered("pager")
	seen := string(rig.Encode(t, p.Facts())) + p.Shell().OK("notify", "ls", "--json")
	rig.Same(t, "the routing key is shown", strings.Contains(seen, routingKey), false)
}

func TestWhatIsClearedWhileNotifyIsDownIsResolvedAndWhatCameAndWentPagesNobody(t *testing.T) {
	t.Parallel()
	p := startPager(t)
	early, late := p.ask("alice"), p.ask("bob")
	p.has(2, 2)
	p.Mesh.StopService(t, wire.ServiceNotify)
	early()
	p.ask("carol")()
	p.Mesh.StartService(t, wire.ServiceNotify)
	p.has(1, 2)
	p.FailOver(wire.ServiceNotify)
	late()
	p.has(0, 2)
}

func TestAnIncidentIsResolvedThoughItsAlarmIsNoLongerAmongTheRecent(t *testing.T) {
	rig.Long(t, "it raises over a thousand alarms")
	t.Parallel()
	p := startPager(t)
	answer := p.ask("alice")
	p.has(1, 1)
	p.Shell().OK("mute", "1h")
	p.Mesh.StopService(t, wire.ServiceNotify)
	for i := range wire.MaxListLimit {
		p.fail(wire.Agent(fmt.Sprint("a", i)))
	}
	answer()
	p.Mesh.StartService(t, wire.ServiceNotify)
	p.has(0, 1)
}

func TestAnIncidentThatWasOpenedUnseenIsResolved(t *testing.T) {
	t.Parallel()
	p := startPager(t)
	p.loseReplies.Store(true)
	answer := p.ask("alice")
	p.has(1, 1)
	p.Mesh.StopService(t, wire.ServiceNotify)
	answer()
	p.loseReplies.Store(false)
	p.Mesh.StartService(t, wire.ServiceNotify)
	p.has(0, 1)
}

func TestATestLeavesNoIncidentOpenEvenIfItSeemedToFail(t *testing.T) {
	t.Parallel()
	p := startPager(t)
	p.Shell().OK("notify", "test", "pager")
	p.has(0, 1)
	p.awaitDelivered("pager")
	p.loseReplies.Store(true)
	p.Shell().Fails(1, "502", "notify", "test", "pager")
	p.has(0, 2)
}
