//go:build unix

package compat

import (
	"context"
	"path/filepath"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestReleasedScriptWorksWithEitherBinaryOnEitherMesh(t *testing.T) {
	t.Parallel()
	script := rig.Must(filepath.Abs("testdata/script.sh"))(t)
	versions := map[string]version{"released": released(t), "today's": today()}
	for clientName, client := range versions {
		for meshName, host := range versions {
			t.Run(clientName+" binary on "+meshName+" mesh", func(t *testing.T) {
				t.Parallel()
				listen := rig.FreeAddr(t)
				host.start(t, "up", "--http=off", "--listen", listen, "--data", t.TempDir())
				f := connect(t, "nats://"+listen, wire.DefaultFleet, nil)
				printed := output(t, t.TempDir(), 0, "bash", script, filepath.Dir(string(client)), f.url)
				rig.Says(t, printed, "all is as released")
			})
		}
	}
}

func TestTodaysWorkLoopWorksOnTheReleasedMesh(t *testing.T) {
	t.Parallel()
	listen := rig.FreeAddr(t)
	released(t).start(t, "up", "--http=off", "--listen", listen, "--data", t.TempDir())
	client := rig.Must(connect(t, "nats://"+listen, wire.DefaultFleet, nil).client(""))(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	rig.Must(client.AddItems(ctx, wire.Order{}, wire.ItemSpec{Title: "a"}, wire.ItemSpec{Title: "b"}))(t)
	session := rig.Must(client.Open(ctx, muster.SessionConfig{Agent: "worker"}))(t)
	rig.Is(t, session.Work(ctx, "", func(_ context.Context, a *muster.Attempt) error {
		if a.Info().Item.Title == "b" || a.Info().Attempt.Number > 1 {
			cancel()
		}
		return nil
	}), context.Canceled)
	rig.Same(t, "done", rig.Must(client.Status(t.Context()))(t).Work.Done, 2)
}

func TestTodaysWatchWorksOnTheReleasedMesh(t *testing.T) {
	t.Parallel()
	listen := rig.FreeAddr(t)
	released(t).start(t, "up", "--http=off", "--listen", listen, "--data", t.TempDir())
	client := rig.Must(connect(t, "nats://"+listen, wire.DefaultFleet, nil).client(""))(t)
	sessions := make(chan int, 100)
	go func() {
		defer close(sessions)
		for view, err := range client.Watch(rig.Context(t)) {
			if err == nil {
				sessions <- len(view.Sessions())
			}
		}
	}()
	for want := range 5 {
		for got := -1; got != want; {
			var watching bool
			if got, watching = <-sessions; !watching {
				t.Fatalf("the watch ended before it saw %d sessions", want)
			}
		}
		rig.Must(client.Open(t.Context(), muster.SessionConfig{Agent: "worker"}))(t)
	}
}
