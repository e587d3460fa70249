package session

import (
	"context"
	"errors"
	"os"
	"sync"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

// leastWait keeps a very short Wait from being mistaken for a missing mesh.
const leastWait = time.Second

// Beginning returns a context for all that must come before the process can begin.
func (k *Keeper) Beginning(ctx context.Context) (context.Context, context.CancelFunc) {
	if k.Wait == 0 {
		return context.WithTimeout(ctx, k.Timeout)
	}
	return context.WithTimeout(ctx, max(k.Wait, leastWait))
}

// Connect connects, unless it has. With a Wait, it waits for a NATS server for as long as ctx lasts.
func (k *Keeper) Connect(ctx context.Context) error {
	if k.Client != nil {
		return nil
	}
	if k.Wait == 0 {
		return k.dial(ctx)
	}
	var waiting sync.Once
	return link.Retry(ctx, func(ctx context.Context) error {
		err := k.dial(ctx)
		if errors.Is(err, muster.ErrUnavailable) {
			waiting.Do(func() { k.Say("waiting for the mesh: %v", err) })
		}
		return err
	})
}

// dial outlasts ctx by a moment, so that its error names what is wrong with the server.
func (k *Keeper) dial(ctx context.Context) (err error) {
	ctx, release := link.Linger(ctx, k.linger)
	defer release()
	ctx, cancel := context.WithTimeout(ctx, k.Timeout)
	defer cancel()
	k.Client, err = muster.Connect(ctx, k.Mesh)
	return err
}

// Disconnect closes the connection, if there is one.
func (k *Keeper) Disconnect() {
	if k.Client != nil {
		k.Client.Close()
		k.Client = nil
	}
}

// surrounding returns the session that this process was started in, if any. When the seat cannot be
// followed, the inherited id still places the process in the tree, so that killing the tree reaches it.
func surrounding(ctx context.Context, client *muster.Client) wire.SessionID {
	limit := LookupTimeout
	if deadline, bounded := ctx.Deadline(); bounded {
		limit = min(limit, time.Until(deadline)/2)
	}
	ctx, cancel := context.WithTimeout(ctx, limit)
	defer cancel()
	actor, err := client.Surrounding(ctx)
	if err == nil {
		return actor.ID()
	}
	inherited, invalid := wire.ParseSessionID(os.Getenv("MUSTER_SESSION"))
	if errors.Is(err, muster.ErrNoSession) || invalid != nil {
		return ""
	}
	return inherited
}
