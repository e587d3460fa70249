//go:build unix

package notify

import (
	"net/http"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

// choosy answers with a status to each body that has some word, and keeps the notifications that it accepts.
type choosy struct {
	*receiver
	mu       sync.Mutex
	word     string
	accepted []delivery
}

func newChoosy(t *testing.T, status int, word string) *choosy {
	c := &choosy{word: word}
	c.receiver = newReceiver(t, func(w http.ResponseWriter, _ *http.Request) {
		c.mu.Lock()
		defer c.mu.Unlock()
		all := c.all()
		if last := all[len(all)-1]; strings.Contains(last.body, c.word) {
			w.WriteHeader(status)
		} else {
			c.accepted = append(c.accepted, last)
		}
	})
	return c
}

func (c *choosy) refuse(word string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.word = word
}

func (c *choosy) told() (names []wire.Agent, setAside int) {
	c.mu.Lock()
	defer c.mu.Unlock()
	for _, d := range c.accepted {
		names = append(names, agents(d)...)
		setAside += d.Data.SetAside
	}
	slices.Sort(names)
	return names, setAside
}

func TestAlarmThatAWebhookRefusesIsSetAsideVisiblyAndItsCompanionsGoOn(t *testing.T) {
	t.Parallel()
	ops := newChoosy(t, http.StatusBadRequest, "poison")
	f := start(t, ops.as("ops"))
	standby := rig.Must(mesh.Start(mesh.Config{Server: f.URL, Services: []wire.Service{wire.ServiceEdges}}))(t)
	defer standby.Stop() //nolint:errcheck // It is only there for its meter.
	meter := standby.NewMeter()
	rig.Until(t, "the meter follows", func() bool { return meter.Read(t.Context()).Census != nil })
	f.Mesh.StopService(t, wire.ServiceNotify) // So that they are one notification.
	for _, agent := range []wire.Agent{"poison1", "alice", "bob", "poison2"} {
		f.fail(agent)
	}
	f.Mesh.StartService(t, wire.ServiceNotify)
	rig.Until(t, "the receiver hears that it refused two", func() bool {
		_, setAside := ops.told()
		return setAside == 2
	})
	f.fail("carol")
	rig.Until(t, "a later alarm comes", func() bool { names, _ := ops.told(); return len(names) == 3 })
	names, _ := ops.told()
	rig.Same(t, "what it accepted", names, []wire.Agent{"alice", "bob", "carol"})
	rig.Until(t, "the meter counts them", func() bool { return meter.Read(t.Context()).SetAside == 2 })
	rig.Check(t, standby.Stop())

	f.Mesh.Restart(t)
	f.awaitDelivered("ops")
	aside := rig.Must(f.NotifyStatus(t.Context()))(t).Webhooks[0].SetAside
	rig.Same(t, "notifications and alarms set aside", []int{aside.Notifications, aside.Alarms}, []int{2, 2})
	expect(t, 0, `webhook "ops" refused 2 notification(s)`, "status", "--server", f.URL)
	expect(t, 0, "agent_session_failed of poison1 (HTTP 400 Bad Request)", "notify", "ls", "--server", f.URL)
	expect(t, 0, "ops refused agent_session_failed of poison2", "log", "--server", f.URL)
}

func TestWebhookThatTakesNothingLosesNothingWhateverItAnswers(t *testing.T) {
	t.Parallel()
	receivers := map[wire.WebhookName]*choosy{}
	var webhooks []mesh.Webhook
	for _, status := range []int{400, 401, 403, 404, 408, 413, 422, 429, 500} {
		name := wire.WebhookName(strings.ToLower(strings.ReplaceAll(http.StatusText(status), " ", "_")))
		receivers[name] = newChoosy(t, status, "fleet")
		webhooks = append(webhooks, receivers[name].as(name))
	}
	f := start(t, webhooks...)
	for i, agent := range []wire.Agent{"alice", "bob"} {
		f.fail(agent)
		for name := range receivers {
			f.awaitWebhook(name, "it fails", func(w wire.WebhookStatus) bool {
				return w.Failures > i && w.Backlog == i+1
			})
		}
	}
	f.Mesh.Stop(t)
	for _, receiver := range receivers {
		receiver.refuse("nothing at all")
	}
	f.Mesh.Restart(t)
	for name, receiver := range receivers {
		f.awaitDelivered(name)
		names, setAside := receiver.told()
		rig.Same(t, string(name), names, []wire.Agent{"alice", "bob"})
		rig.Same(t, "set aside", setAside, 0)
	}
}
