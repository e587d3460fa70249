//go:build unix

package chaos_test

import (
	"encoding/base64"
	"fmt"
	"io"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

const (
	// hangUp stands for the status of a request that is read and never answered.
	hangUp = 0
	// unwelcome begins the names of the agents whose alarms the receiver refuses.
	unwelcome = "unwelcome-"
)

// startReceiver serves a webhook on loopback, and returns the file that names it. It fails its
// first request, and then one in three until the faults are over. It never fails two in a row,
// since the wait before a retry doubles. Some bodies it always refuses.
func (r *run) startReceiver() (file string) {
	secret := "whsec_" + base64.StdEncoding.EncodeToString([]byte("the secret of a chaos run's webhook"))
	verifier, err := standardwebhooks.NewWebhook(secret)
	if err != nil {
		r.t.Fatal(err)
	}
	random := rand.New(rand.NewPCG(r.evidence.Seed, 1<<32)) // It is used under the evidence's lock.
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, request *http.Request) {
		body, err := io.ReadAll(request.Body)
		if err != nil { // The sender was killed.
			return
		}
		post := check.Post{At: r.now(), ID: request.Header.Get("Webhook-Id"), Body: string(body), Status: http.StatusOK}
		post.Signed = verifier.Verify(body, request.Header) == nil
		r.record(func(e *check.Evidence) {
			switch {
			case len(e.Posts) == 0:
				post.Status = http.StatusServiceUnavailable
			case strings.Contains(post.Body, unwelcome):
				post.Status = http.StatusBadRequest
			case e.Posts[len(e.Posts)-1].Status == http.StatusOK && !r.closing.Load() && random.IntN(3) == 0:
				post.Status = oneOf(random, http.StatusServiceUnavailable, hangUp)
			}
			e.Posts = append(e.Posts, post)
		})
		if post.Status == hangUp {
			panic(http.ErrAbortHandler)
		}
		w.WriteHeader(post.Status)
	}))
	r.t.Cleanup(server.Close)
	file = filepath.Join(r.t.TempDir(), "webhooks")
	variables := fmt.Appendf(nil, "MUSTER_WEBHOOK_URL=%s\nMUSTER_WEBHOOK_SECRET=%s\n", server.URL, secret)
	if err := os.WriteFile(file, variables, 0o600); err != nil {
		r.t.Fatal(err)
	}
	return file
}

// crashAnew returns a part that crashes as a new agent each time, which no window holds back, so that
// every fault finds notifications under way. The receiver refuses the first alarm, and one in twenty after it.
func crashAnew() part {
	turn := 0
	return func(c *client) bool {
		prefix := "crasher-"
		if turn%20 == 0 {
			prefix = unwelcome
		}
		c.agent = wire.Agent(fmt.Sprint(prefix, turn))
		turn++
		crash(c)
		c.sleep(between(c.random, 0, 600*time.Millisecond))
		return true
	}
}

// notifying is what the ledger shows of alarms on their way to the webhook.
type notifying struct {
	// outbox is nil until notify knows the webhook.
	outbox *ledger.Outbox
	// news is the last fact that the webhook must be told of.
	news wire.Fence
	// windows are those that have held alarms back, and are yet to be summed up.
	windows map[wire.Key]bool
}

func (n *notifying) learn(f wire.Fact) error {
	switch {
	case f.Type == wire.FactAlarmSuppressed:
		n.windows[f.Key] = true
	case f.Type == wire.FactAlarmRaised || f.Type == wire.FactAlarmSummarized:
		n.news = f.N
		delete(n.windows, f.Key)
	case f.Key.Kind() == ledger.KindWebhook:
		n.outbox = &ledger.Outbox{}
		return wire.Unmarshal(f.State, n.outbox)
	}
	return nil
}

// done reports whether notify has nothing left to send or to commit.
func (n *notifying) done() bool {
	box := n.outbox
	return box != nil && len(n.windows) == 0 && box.Read.N >= n.news &&
		box.Sending == nil && box.Waiting.Count+box.Waiting.Repeats+box.Waiting.SetAside == 0
}

// stuck reports whether notify needs the receiver to accept something, to tell whether a refused body is at fault.
func (n *notifying) stuck() bool {
	box := n.outbox
	inDoubt := func(p *ledger.Parcel) bool {
		return p != nil && p.Refusal != nil && !p.Refusal.OfWhole && p.Refusal.Accepted == box.Accepted
	}
	return box != nil && box.Read.N >= n.news && (inDoubt(box.Sending) || slices.ContainsFunc(box.Queued, inDoubt))
}

// allNotified reports whether the webhook has been told everything. It raises an alarm if that would help.
// Nobody else may be polling the watcher.
func (c *client) allNotified() bool {
	if !c.watcher.poll(0) {
		return false
	}
	if c.watcher.notifying.stuck() {
		crash(c)
	}
	return c.watcher.notifying.done()
}
