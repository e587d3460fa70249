package gateway

import (
	"net/http"
	"net/http/httptest"
	"testing"
	"testing/synctest"
	"time"

	"github.com/muster/muster/services/internal/guard"
	"github.com/muster/muster/services/internal/rpc"
)

// offline returns a gateway for requests that it refuses before they would be sent.
func offline(t *testing.T) *Gateway {
	g := &Gateway{open: rpc.NewShare(maxOpen, maxOpenBytes)}
	g.callers = newCallers(t.Context(), guard.Rules{Locked: func() bool { return false }}, Tokens{})
	return g
}

// admitted counts the requests that get as far as the reading of their bodies, which have no type.
func admitted(t *testing.T, g *Gateway, path string, requests int) (n int) {
	request := httptest.NewRequest(http.MethodPost, "http://localhost/v1/"+path, nil)
	for range requests {
		response := httptest.NewRecorder()
		g.ServeHTTP(response, request)
		if response.Code == http.StatusUnsupportedMediaType {
			n++
		} else if response.Code != http.StatusTooManyRequests || response.Header().Get("Retry-After") == "" {
			t.Fatalf("got %d: %s", response.Code, response.Body)
		}
	}
	return n
}

func TestAFloodIsRefusedForItsOwnAgentAloneAndIsThenForgotten(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		g := offline(t)
		go g.callers.watch()
		if n := admitted(t, g, "agent/flood/work/add", 10_100); n != 10_000 {
			t.Errorf("%d of a burst were let in", n)
		}
		for _, path := range []string{"agent/flood/beat", "agent/other/work/add", "admin/agent/freeze"} {
			if admitted(t, g, path, 1) != 1 {
				t.Errorf("%s was refused", path)
			}
		}
		time.Sleep(time.Second)
		if n := admitted(t, g, "agent/flood/work/add", 5_100); n != 5_000 {
			t.Errorf("%d were let in a second later", n)
		}
		time.Sleep(3 * time.Second)
		if g.callers.review() {
			t.Error("it remembers a caller that has gone")
		}
	})
}

func TestAnAgentThatHasHalfOfTheOpenRequestsStillBeats(t *testing.T) {
	g := offline(t)
	for range 8192 {
		if !g.open.Take((&caller{}).asker(route{agent: "greedy"}, 0)) {
			t.Fatal("it was refused less than half")
		}
	}
	for path, want := range map[string]int{"greedy/work/take": 0, "greedy/beat": 1, "other/work/take": 1} {
		if got := admitted(t, g, "agent/"+path, 1); got != want {
			t.Errorf("%d of %s were let in", got, path)
		}
	}
}
