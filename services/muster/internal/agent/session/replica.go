package session

import (
	"cmp"
	"context"
	"fmt"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// ReplicaLabel has the number of the replica that a session is.
const ReplicaLabel = "replica"

// AllPlaces covers the places of every agent.
const AllPlaces wire.Resource = "replica"

// Place returns the resource whose holder is that replica of an agent.
func Place(agent wire.Agent, number int) wire.Resource {
	return wire.Resource(fmt.Sprintf("%s/%d", Places(agent), number))
}

// Places returns the resource that covers all those of an agent.
func Places(agent wire.Agent) wire.Resource { return AllPlaces + "/" + wire.Resource(agent) }

// Replica is the part of a process that a host runs. Each of its sessions holds its place.
type Replica interface {
	// Labels are added to those of each session.
	Labels() map[string]string
	// Place is the resource that Enter takes, which nothing else in the process may release.
	Place() wire.Resource
	// Enter is given each new session before any use is made of it. After an error that session is closed.
	Enter(context.Context, *muster.Session) error
	// LastNote, unless it is empty, is stored as the last session's note before that signs out.
	LastNote() string
	// Wanted ends when the process is told to stop.
	Wanted() context.Context
}

// Kept returns those resources, and the process's place if it has one.
func (c Config) Kept(resources []wire.Resource) []wire.Resource {
	if c.Replica == nil {
		return resources
	}
	return append([]wire.Resource{c.Replica.Place()}, resources...)
}

// enter closes a new session that a replica cannot use.
func (k *Keeper) enter(ctx context.Context, session *muster.Session) error {
	if k.Replica == nil {
		return nil
	}
	err := k.Replica.Enter(ctx, session)
	if err != nil {
		ctx, cancel := context.WithTimeout(context.WithoutCancel(ctx), k.Timeout)
		defer cancel()
		_ = session.Close(ctx) // Failing that, it is abandoned.
	}
	return err
}

// reportEnding has a replica that ended by itself wait out an outage to sign out. Hosts would otherwise take it for
// dead, and run its command again.
func (k *Keeper) reportEnding(ctx context.Context, end Ending) {
	if k.Replica == nil || k.Client == nil || k.Session == nil || cmp.Or(ctx.Err(), k.Replica.Wanted().Err()) != nil {
		return
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(k.Replica.Wanted(), cancel)()
	// After a failure it is tried once more, and that tells of it.
	_ = link.Retry(ctx, func(ctx context.Context) error { return k.signOut(ctx, end) })
}

// storeLastNote waits until a replica's is stored, after any earlier status, or until ctx ends.
func (k *Keeper) storeLastNote(ctx context.Context) {
	if k.Replica == nil || k.Replica.LastNote() == "" {
		return
	}
	k.Report(Status{Value: wire.StatusDone, Note: k.Replica.LastNote()})
	k.status.mu.Lock()
	stored := k.status.done
	k.status.mu.Unlock()
	select {
	case <-stored:
	case <-ctx.Done():
	}
}
