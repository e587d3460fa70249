//go:build unix

package compat

import (
	"context"
	"fmt"
	"net/http"
	"net/http/httptest"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/console"
	"github.com/muster/muster/services/mesh"
)

func TestConsoleShowsAReleasedMeshAndSaysWhatNeedsTheUpgrade(t *testing.T) {
	t.Parallel()
	old := released(t)
	url := rig.StartNATS(t, 1, "")[0].URL
	release := serve(t, old, "--server", url)
	f := connect(t, url, wire.DefaultFleet, nil)
	f.add("gated", `"gate":true`)
	f.add("running")
	f.take("running")
	handler := console.New(console.Config{
		Guard: mesh.HTTPGuard{Locked: func() bool { return false }},
		Connect: func(ctx context.Context) (*muster.Client, error) {
			return muster.Connect(ctx, muster.Config{Server: url, Fleet: f.name})
		},
	})
	t.Cleanup(handler.Close)
	answers := func(path string, status int, parts ...string) {
		t.Helper()
		var body string
		rig.Eventually(t, path+" is answered", func() error {
			reply := httptest.NewRecorder()
			request := httptest.NewRequestWithContext(t.Context(), http.MethodGet, "http://localhost/api/"+path, nil)
			handler.ServeHTTP(reply, request)
			body = reply.Body.String()
			if reply.Code != status {
				return fmt.Errorf("%d %s", reply.Code, body)
			}
			return nil
		})
		rig.Says(t, body, parts...)
	}
	const whole = `"missing":[]`
	answers("attention", http.StatusOK, whole, `"upgraded":false`)
	answers("overview", http.StatusOK, whole, `"gate_waiting":1`)
	answers("agent?name=running", http.StatusOK, whole, `"title":"running"`)
	answers("items?q=any&state=waiting&for=gate", http.StatusOK, `"basic":true`, `"title":"gated"`)
	answers("item?id=gated", http.StatusOK, whole, `"decide":true`, `"skip":false`, `"pause":false`, `"edit":false`)
	answers("budgets", http.StatusOK)
	newer := []string{"goals", "goal?id=gated", "output?id=running", "queues", "schedules", "expectations", "channels"}
	for _, path := range newer {
		answers(path, http.StatusConflict, "until every copy of the mesh is upgraded")
	}

	serve(t, today(), "--server", url)
	stop(t, release.Process)
	for _, path := range newer {
		answers(path, http.StatusOK)
	}
}
