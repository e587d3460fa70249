package session

import (
	"context"
	"fmt"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// ReplicaLabel has the number of the replica that a session is.
const ReplicaLabel = "replica"

// Place returns the resource whose holder is that replica of an agent.
func Place(agent wire.Agent, number int) wire.Resource {
	return wire.Resource(fmt.Sprintf("replica/%s/%d", agent, number))
}

// Replica is the part of a process that a host runs. Each of its sessions holds its place.
type Replica interface {
	// Labels are added to those of each session.
	Labels() map[string]string
	// Place is the resource that Enter takes, which nothing else in the process may release.
	Place() wire.Resource
	// Enter is given each new session before any use is made of it. After an error that session is closed.
	Enter(context.Context, *muster.Session) error
	// Leave is given the session that is about to be the last to sign out.
	Leave(context.Context, *muster.Session)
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
