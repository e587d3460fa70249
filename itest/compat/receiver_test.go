//go:build unix

package compat

import (
	"io"
	"maps"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
)

const (
	webhookName   = "ops"
	webhookSecret = "whsec_MDEyMzQ1Njc4OWFiY2RlZjAxMjM0NTY3ODlhYmNkZWY="
	notifyQuiet   = 20 * time.Millisecond
)

// receiver is a webhook's far end. At first it answers 503.
type receiver struct {
	url string

	mu     sync.Mutex
	status int
	// turnedAway is the id of the last notification of alarms that it refused.
	turnedAway string
	offered    []wire.Agent
	delivered  map[string]wire.AlarmSummary
}

func newReceiver(t *testing.T) *receiver {
	r := &receiver{status: http.StatusServiceUnavailable, delivered: map[string]wire.AlarmSummary{}}
	server := httptest.NewServer(r)
	t.Cleanup(server.Close)
	r.url = server.URL
	return r
}

func (r *receiver) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	var notification wire.Notification
	body, err := io.ReadAll(request.Body)
	if err != nil || wire.Unmarshal(body, &notification) != nil {
		w.WriteHeader(http.StatusBadRequest)
		return
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	id := request.Header.Get("webhook-id")
	w.WriteHeader(r.status)
	for _, alarm := range notification.Data.Sample {
		r.offered = append(r.offered, alarm.Agent)
	}
	if r.status == http.StatusOK {
		r.delivered[id] = notification.Data
		return
	}
	if notification.Type == wire.NotificationRaised {
		r.turnedAway = id
	}
}

func (r *receiver) answer(status int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.status = status
}

func (r *receiver) lastTurnedAway() string {
	r.mu.Lock()
	defer r.mu.Unlock()
	return r.turnedAway
}

// notifications returns what was delivered, by id.
func (r *receiver) notifications() map[string]wire.AlarmSummary {
	r.mu.Lock()
	defer r.mu.Unlock()
	return maps.Clone(r.delivered)
}

// total adds up the alarms that it was told of, and those that it was told were muted.
func (r *receiver) total() (alarms, muted int) {
	for _, summary := range r.notifications() {
		alarms += summary.Count
		muted += summary.Muted
	}
	return alarms, muted
}

// wasOffered reports whether any notification, accepted or not, named an alarm of the agent.
func (r *receiver) wasOffered(agent wire.Agent) bool {
	r.mu.Lock()
	defer r.mu.Unlock()
	return slices.Contains(r.offered, agent)
}

// wasToldOf reports whether a delivered notification names an alarm of the agent.
func (r *receiver) wasToldOf(agent wire.Agent) bool {
	for _, summary := range r.notifications() {
		if slices.ContainsFunc(summary.Sample, func(a wire.Alarm) bool { return a.Agent == agent }) {
			return true
		}
	}
	return false
}

func (r *receiver) config() []mesh.Webhook {
	return []mesh.Webhook{{Name: webhookName, URL: r.url, Format: "standard", Secrets: []string{webhookSecret}}}
}

// flags returns those with which up or serve sends to it.
func (r *receiver) flags(t *testing.T) []string {
	file := filepath.Join(t.TempDir(), "webhooks")
	variables := "MUSTER_WEBHOOK_OPS_URL=" + r.url + "\nMUSTER_WEBHOOK_OPS_SECRET=" + webhookSecret + "\n"
	rig.Check(t, os.WriteFile(file, []byte(variables), 0o600))
	return []string{"--webhooks", file, "--notify-quiet", notifyQuiet.String()}
}
