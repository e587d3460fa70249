package sdk

import (
	"context"
	"fmt"
	"go/build"
	"iter"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestAWatchKeepsAnExactViewAcrossReconnectsAndSaysWhenItIsStale(t *testing.T) {
	t.Parallel()
	mesh := mustertest.Start(t)
	direct := mesh.Client(t)
	client, relay := proxied(t, mesh)
	churn := func(round int) { // Each session is large, so that the roster takes several pages.
		labels := map[string]string{
			"a": strings.Repeat("x", 4000), "b": strings.Repeat("y", 4000), "c": strings.Repeat("z", 4000),
		}
		parent := open(t, direct, "parent", time.Hour)
		for i := range 50 {
			child := rig.Must(direct.Open(t.Context(), muster.SessionConfig{
				Agent: "child", Interval: time.Hour, Parent: parent.ID(), Labels: labels,
			}))(t)
			rig.Must(child.Acquire(t.Context(), wire.Resource(fmt.Sprint(round, "/", i))))(t)
		}
		rig.Must(parent.TakeClaims(t.Context(), wire.Resource(fmt.Sprint("claim", round))))(t)
		if round%2 == 0 {
			rig.Must(direct.Kill(t.Context(), wire.KillRequest{Session: parent.ID()}))(t)
		}
	}
	churn(0)
	ctx, cancel := context.WithTimeout(t.Context(), rig.Patience)
	defer cancel()
	next, stop := iter.Pull2(client.Watch(ctx))
	defer stop()
	var last wire.Fence
	until := func(done func(*muster.View) bool) *muster.View {
		for {
			view, err, ok := next()
			if !ok || err != nil || view.Reset && last != 0 {
				t.Fatalf("the watch ended or started again: %v", err)
			}
			for _, fact := range view.Facts {
				if last != 0 && fact.N != last+1 {
					t.Fatalf("fact %d came after %d", fact.N, last)
				}
				last = fact.N
			}
			if done(view) {
				return view
			}
		}
	}
	first := until(func(*muster.View) bool { return true })
	churn(1)
	until(func(v *muster.View) bool { return len(v.Claims()) == 2 })
	relay.Cut()
	churn(2)
	until(func(v *muster.View) bool { return v.Stale })
	mesh.Restart(t)
	relay.Heal()
	got := until(func(v *muster.View) bool {
		return !v.Stale && v.Cursor == rig.Must(direct.Status(t.Context()))(t).Cursor && len(v.Edges()) == 50
	})
	want := rig.Must(direct.View(t.Context()))(t)
	if len(got.Sessions()) != 151 || !reflect.DeepEqual(got.Sessions(), want.Sessions()) ||
		!reflect.DeepEqual(got.Edges(), want.Edges()) ||
		!reflect.DeepEqual(got.Leases(), want.Leases()) || !reflect.DeepEqual(got.Claims(), want.Claims()) {
		t.Errorf("the watch has %d sessions, and differs from a fresh view of %d", len(got.Sessions()),
			len(want.Sessions()))
	}
	if len(first.Sessions()) != 50 {
		t.Errorf("the first view now has %d sessions; it had 50", len(first.Sessions()))
	}
}

func TestTheSDKDoesNotLinkTheServer(t *testing.T) {
	t.Parallel()
	seen := map[string]bool{}
	var visit func(path string)
	visit = func(path string) {
		if seen[path] {
			return
		}
		seen[path] = true
		if strings.Contains(path, "nats-server") {
			t.Errorf("the SDK imports %s", path)
		}
		if ours, ok := strings.CutPrefix(path, "github.com/muster/muster/"); ok {
			for _, imported := range rig.Must(build.ImportDir("../../"+ours, 0))(t).Imports {
				visit(imported)
			}
		}
	}
	visit("github.com/muster/muster/pkg/muster")
	if !seen["github.com/nats-io/nats.go"] {
		t.Error("the walk did not reach the NATS client")
	}
}
