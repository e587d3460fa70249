package mesh

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/account"
	"github.com/muster/muster/pkg/ledger/restore"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

// RestoreOptions are the choices in declaring a new life.
type RestoreOptions struct {
	// Force allows replacing a fleet that loads without damage.
	Force bool
	// Hold is how long the new life grants no lease. It defaults to the longest grace known of.
	Hold *time.Duration
	// Save is a new file for what is replaced. It defaults to one in the data
	// directory, or else in the working directory.
	Save string
}

// Restored describes a new life.
type Restored struct {
	Life wire.Life `json:"life"`
	From wire.Life `json:"from"`
	// First is the number of its first fact, and so below every fence that it will grant.
	First wire.Fence  `json:"first"`
	Hold  wire.Millis `json:"hold_ms"`
	// Ended counts the sessions that were live, and Counts what was carried over.
	Ended  int         `json:"ended"`
	Counts wire.Counts `json:"counts"`
	// Paused counts the schedules, of which it pauses all.
	Paused int `json:"paused,omitzero"`
	// Replaced is the backup that was made of what the store held, if it held anything.
	Replaced *Saved `json:"replaced,omitzero"`
	// Damage is why that could not be resumed, and Losses what its backup lacks.
	Damage string   `json:"damage,omitzero"`
	Losses []string `json:"losses"`
}

// Restore declares a new life of a fleet from a backup. No mesh may be serving
// it. Nothing is removed until the backup has been read whole, and what is
// replaced has been saved.
func Restore(ctx context.Context, config Config, file string, options RestoreOptions) (Restored, error) {
	backup, err := readBackup(file, nil) // Every fact is about to be in a frame in memory.
	if err != nil {
		return Restored{}, err
	}
	v, err := openOffline(config, toRestore)
	if err != nil {
		return Restored{}, err
	}
	defer v.close()
	old, err := v.outgoing(ctx, options.Force)
	if damage, ok := errors.AsType[*ledger.Damage](err); errors.Is(err, ledger.ErrNoFleet) || ok && damage.Unfinished {
		old, err = outgoing{}, nil
	}
	if err != nil {
		return Restored{}, err
	}
	return v.replace(ctx, old, backup, file, options)
}

// Repair is [Restore] from what can still be read of a damaged fleet, which it first saves as a backup.
func Repair(ctx context.Context, config Config, options RestoreOptions) (Restored, error) {
	v, err := openOffline(config, toRepair)
	if err != nil {
		return Restored{}, err
	}
	defer v.close()
	old, err := v.outgoing(ctx, options.Force)
	if err != nil {
		return Restored{}, err
	}
	return v.replace(ctx, old, old.State, "", options)
}

// outgoing is the life that is about to be replaced. Its State is nil if there is none.
type outgoing struct {
	restore.Salvaged
	damage string
}

// outgoing reads what the store holds, or says why it must not be replaced.
func (v *offlineStore) outgoing(ctx context.Context, force bool) (outgoing, error) {
	if err := v.checkUnserved(ctx); err != nil {
		return outgoing{}, err
	}
	state, err := v.load(ctx, 0)
	damage, damaged := errors.AsType[*ledger.Damage](err)
	if err != nil && !damaged {
		return outgoing{}, err
	}
	if served := v.checkUnserved(ctx); served != nil { // The first server may have been cut off from the mesh.
		return outgoing{}, served
	}
	if err == nil && !force {
		return outgoing{}, wire.Errorf(wire.CodeConflict,
			"fleet %q loads without damage, up to fact %d of life %s; to replace it all the same, pass --force, "+
				"which saves it to a file first", v.config.Fleet, state.N, state.Life)
	}
	if !damaged || damage.Newer || damage.Unfinished {
		return outgoing{Salvaged: restore.Salvaged{State: state}}, err
	}
	salvaged, err := restore.Salvage(ctx, v.store, v.head.saved)
	if err != nil {
		return outgoing{}, fmt.Errorf("read what is left of the fleet: %w", err)
	}
	return outgoing{Salvaged: *salvaged, damage: damage.Cause}, nil
}

func (v *offlineStore) checkUnserved(ctx context.Context) error {
	for _, endpoint := range []wire.Endpoint{role.Pulse, wire.QueryStatus} {
		_, err := ask[struct{}](ctx, v, endpoint)
		if errors.Is(err, context.DeadlineExceeded) { // Our server may not yet have heard that a copy on another left.
			_, err = ask[struct{}](ctx, v, endpoint)
		}
		// One that is subscribed but silent may be paused, and would come back.
		if !errors.Is(err, nats.ErrNoResponders) {
			return cmp.Or[error](ctx.Err(), wire.Errorf(wire.CodeConflict,
				"a mesh is serving fleet %q, or something else subscribes to its subjects; "+
					"stop every `muster serve` first, or stop `muster up` and give --data", v.config.Fleet))
		}
	}
	return nil
}

// replace saves old, and installs the life that follows from. File holds from, or is empty if that is old.
func (v *offlineStore) replace(
	ctx context.Context, old outgoing, from *ledger.State, file string, options RestoreOptions,
) (Restored, error) {
	terms := restore.Terms{
		Life: wire.Life(uuid.NewString()), Now: v.config.Now(), Above: v.head.saved.N, Hold: restore.Hold(from),
	}
	terms.FrameBytes = v.store.FrameBytes()
	done := Restored{
		Life: terms.Life, From: from.Life, Ended: from.Count(wire.KindSession), Damage: old.damage, Losses: old.Losses,
		Paused: from.Count(wire.KindSchedule),
	}
	if old.State != nil {
		terms.Above, terms.Hold = max(terms.Above, old.State.N), max(terms.Hold, restore.Hold(old.State))
		name := fmt.Sprintf("%s-%s-%.8s.backup", v.config.Fleet, terms.Now.UTC().Format("20060102T150405Z"), terms.Life)
		path := cmp.Or(options.Save, filepath.Join(v.config.Data, name))
		if _, err := os.Lstat(path); err == nil {
			return Restored{}, wire.Errorf(wire.CodeInvalid, "%s exists; give --save a new file", path)
		}
		saved, err := writeBackup(path, old.State, v.store.Spill)
		if err != nil {
			return Restored{}, fmt.Errorf(
				"%w\nNothing was changed. Name another place for what is replaced with --save", err)
		}
		saved.Confirmed = old.damage == ""
		done.Replaced, file = &saved, cmp.Or(file, path)
	}
	if options.Hold != nil {
		terms.Hold = wire.ToMillis(*options.Hold)
	}
	life, err := restore.Plan(from, terms)
	if err == nil {
		err = v.checkFit(ctx, life, old.State != nil)
	}
	if err != nil {
		return Restored{}, err
	}
	derived := []string{account.Digests.Stream(v.config.Fleet), account.Sessions.Stream(v.config.Fleet)}
	if err := life.Install(ctx, v.store, derived, v.head.save); err != nil {
		return Restored{}, fmt.Errorf("the restore did not finish: %w\nMend the cause, and run: muster restore %s",
			err, file)
	}
	done.First, done.Hold, done.Counts = life.Frames[0].First, terms.Hold, life.State.Counts()
	return done, nil
}

// checkFit sizes the store for a life, and writes nothing. JetStream has answered by now, so it asks again if
// a question finds nobody to answer it.
func (v *offlineStore) checkFit(ctx context.Context, life *restore.Life, replacing bool) (refusal error) {
	unanswered := v.outlast(ctx, func() error {
		refusal = v.store.Replicate(ctx, v.store.Replicas, false)
		if refusal == nil && v.store.Replicas > 1 && v.store.Conn.ConnectedClusterName() == "" {
			refusal = wire.Errorf(wire.CodeInvalid, "%d replicas need a NATS cluster of as many servers",
				v.store.Replicas)
		}
		if refusal == nil {
			refusal = v.makeRoom(ctx, life, replacing)
		}
		if errors.Is(refusal, nats.ErrNoResponders) {
			return refusal
		}
		return nil
	})
	return cmp.Or(unanswered, refusal)
}
