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
	"time"

	standardwebhooks "github.com/standard-webhooks/standard-webhooks/libraries/go"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// hangUp stands for the status of a request that is read and never answered.
const hangUp = 0

// startReceiver serves a webhook on loopback, and returns the file that names it. It fails its
// first request, and then one in three until the faults are over. It never fails two in a row,
// since the wait before a retry doubles.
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
			first := len(e.Posts) == 0
			if first || e.Posts[len(e.Posts)-1].Status == http.StatusOK && !r.closing.Load() && random.IntN(3) == 0 {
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

// allNotified reports whether notify has had nothing to send, twice running.
// The first answer may come before it has read the last alarm.
func (c *client) allNotified() bool {
	for range 2 {
		webhooks := c.try(check.Call{Endpoint: wire.QueryNotify}).Reply.Webhooks
		if len(webhooks) != 1 || webhooks[0].Backlog > 0 {
			return false
		}
	}
	return true
}

// crashAnew crashes as an agent that has raised no alarm yet, so that every fault finds notifications under way.
func crashAnew(c *client) bool {
	c.agent = wire.Agent(fmt.Sprint("crasher-", c.values.Add(1)))
	crash(c)
	c.sleep(between(c.random, 0, 600*time.Millisecond))
	return true
}
