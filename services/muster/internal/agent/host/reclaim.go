package host

import (
	"context"
	"os"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/detach/runs"
	"github.com/muster/muster/services/muster/internal/agent/session"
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
		switch {
		case i < 0 || local[i].Running():
		case !awaitGone(dying, local[i]):
			w.ask() // Until it has gone, or its session has.
		case w.closeDead(ctx, holder) == nil:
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

// awaitSurvivors waits for what an earlier copy of a replica has left running on this machine, as a command may if its
// guard was killed too. The mesh has freed that one's lease, which so keeps nothing out. It reports false if ctx ends.
func awaitSurvivors(ctx context.Context, config session.Config, number int) bool {
	local, _ := runs.List() // With no records, nothing is known.
	for _, run := range local {
		if !run.In(config.Mesh) || run.Agent != config.Agent || run.Replica == nil || *run.Replica != number {
			continue
		}
		for told := false; run.Outlived(); told = true {
			if !link.Sleep(ctx, dyingTime) {
				return false
			}
			if !told && run.Outlived() {
				config.Supervisor.Notice("waiting for the last copy's command, which still runs; to end it, use: " +
					"fuser -k " + run.LockPath())
			}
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
