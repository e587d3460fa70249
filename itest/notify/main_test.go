//go:build unix

package notify

import (
	"context"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"
	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh"
)

var secret = "whsec_" + strings.Repeat("c2VjcmV0", 5)

func TestMain(m *testing.M) { rig.Main(m) }

// expect runs the binary, and wants that exit code and those words in what it prints.
func expect(t testing.TB, code int, words string, args ...string) string {
	t.Helper()
	return rig.NewShell(t).Prints(code, words, append(args, "--timeout", "40s")...)
}

// delivery is one request that a receiver got.
type delivery struct {
	wire.Notification
	id, body string
	at       time.Time
}

// receiver verifies each request with the library of Standard Webhooks.
type receiver struct {
	t      *testing.T
	url    string
	mu     sync.Mutex
	answer http.HandlerFunc
	got    []delivery
}

func newReceiver(t *testing.T, answer http.HandlerFunc) *receiver {
	r, verifier := &receiver{t: t, answer: answer}, rig.Must(standardwebhooks.NewWebhook(secret))(t)
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil {
			return
		}
		d := delivery{id: request.Header.Get("webhook-id"), body: string(body), at: time.Now()}
		if err := verifier.Verify(body, request.Header); err != nil || wire.Unmarshal(body, &d.Notification) != nil {
			t.Errorf("a bad notification (%v): %s", err, body)
		}
		r.mu.Lock()
		answer := r.answer
		r.got = append(r.got, d)
		r.mu.Unlock()
		if answer != nil {
			answer(w, request)
		}
	}))
	t.Cleanup(server.Close)
	r.url = server.URL + "/private-path"
	return r
}

func failing(w http.ResponseWriter, request *http.Request) {
	http.Error(w, request.URL.Path, http.StatusInternalServerError)
}

func (r *receiver) mend() {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.answer = nil
}

func (r *receiver) as(name wire.WebhookName) mesh.Webhook {
	return mesh.Webhook{Name: name, URL: r.url, Secrets: []string{secret}}
}

func (r *receiver) all() []delivery {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Clone(r.got)
}

// nth waits for a request. The first is 1.
func (r *receiver) nth(n int) delivery {
	r.t.Helper()
	rig.Until(r.t, fmt.Sprint("request ", n, " comes"), func() bool { return len(r.all()) >= n })
	return r.all()[n-1]
}

type fleet struct {
	*rig.Fleet
	// config is what the next restart uses.
	config *mesh.Config
}

func start(t *testing.T, webhooks ...mesh.Webhook) *fleet {
	t.Helper()
	return startWith(t, func(c *mesh.Config) { c.Webhooks = webhooks })
}

func startWith(t *testing.T, option mustertest.Option) *fleet {
	t.Helper()
	f := &fleet{}
	f.Fleet = rig.Start(t, func(c *mesh.Config) { f.config, c.NotifyQuiet = c, 50*time.Millisecond }, option)
	return f
}

// fail raises an alarm.
func (f *fleet) fail(agent wire.Agent) {
	f.T.Helper()
	rig.Check(f.T, failAs(f.T.Context(), f.Client, agent))
}

func failAs(ctx context.Context, client *muster.Client, agent wire.Agent) error {
	session, err := client.Open(ctx, muster.SessionConfig{Agent: agent})
	if err != nil {
		return err
	}
	return session.Exit(ctx, 1, "")
}

// crowd opens sessions that never beat, of so many agents.
func (f *fleet) crowd(sessions, agents int) {
	f.T.Helper()
	var group errgroup.Group
	group.SetLimit(200)
	for i := range sessions {
		group.Go(func() error {
			subject := wire.SessionOpen.Subject(wire.DefaultFleet, wire.Agent(fmt.Sprint("a", i%agents)))
			_, err := link.Ask[wire.SessionReply](f.T.Context(), f.Conn, subject,
				[]byte(`{"interval_ms":200}`), rig.Patience)
			return err
		})
	}
	rig.Check(f.T, group.Wait())
}

func (f *fleet) status() wire.FleetStatus { return rig.Must(f.Status(f.T.Context()))(f.T) }

func (f *fleet) awaitWebhook(name wire.WebhookName, what string, holds func(wire.WebhookStatus) bool) {
	f.T.Helper()
	rig.Until(f.T, what, func() bool {
		return slices.ContainsFunc(rig.Must(f.NotifyStatus(f.T.Context()))(f.T).Webhooks,
			func(w wire.WebhookStatus) bool { return w.Name == name && holds(w) })
	})
}

func (f *fleet) awaitDelivered(name wire.WebhookName) {
	f.T.Helper()
	f.awaitWebhook(name, "all is delivered", func(w wire.WebhookStatus) bool {
		return w.Backlog == 0 && !w.LastSuccess.IsZero()
	})
}

func agents(d delivery) (names []wire.Agent) {
	for _, alarm := range d.Data.Sample {
		names = append(names, alarm.Agent)
	}
	return names
}
