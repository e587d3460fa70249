package host

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/detach/runs"
)

const (
	// dyingTime is how long the processes of a replica that was killed are given to be gone.
	dyingTime = time.Second
	// killedCode is a shell's for a process that died by KILL.
	killedCode = 137
)

func onThisMachine(holder wire.Session) bool {
	hostname, _ := os.Hostname() // As in the label.
	return holder.Labels["host"] == hostname
}

// reclaim ends the sessions of replicas that have died on this machine, so that their places, leases and items are
// free without a grace. It reports whether there were any. Whatever it fails to end is abandoned as usual.
func (w *watcher) reclaim(ctx context.Context, held map[int]wire.Session) (ended bool) {
	var local []*runs.Run
	dying, cancel := context.WithTimeout(ctx, dyingTime)
	defer cancel()
	for _, holder := range held {
		if !onThisMachine(holder) {
			continue
		}
		if local == nil {
			local, _ = runs.List() // With no records, nothing is proved.
		}
		i := slices.IndexFunc(local, func(r *runs.Run) bool { return r.Seat != "" && r.Seat == holder.Seat })
		if i >= 0 && !local[i].Running() && awaitGone(dying, local[i]) && w.closeDead(ctx, holder) == nil {
			w.reclaimed[holder.ID], ended = true, true
		}
	}
	return ended
}

func awaitGone(ctx context.Context, run *runs.Run) bool {
	for !run.Gone() {
		if !link.Sleep(ctx, 10*time.Millisecond) {
			return false
		}
	}
	return true
}

// closeDead gives an exit code, so that there is an alarm and its item counts a crash, as if it had been abandoned.
func (w *watcher) closeDead(ctx context.Context, dead wire.Session) error {
	body, err := wire.Marshal(wire.CloseRequest{Session: dead.ID, ExitCode: new(killedCode), Note: diedNote})
	if err != nil {
		return err
	}
	_, err = link.Ask[struct{}](ctx, w.conn, wire.SessionClose.Subject(w.mesh.Fleet, w.agent), body, w.timeout)
	return err
}
