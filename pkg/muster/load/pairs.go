package load

import (
	"context"
	"fmt"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// Pairs opens a session for each worker. The step that it returns acquires and
// releases that worker's own resource.
func Pairs(ctx context.Context, client *muster.Client, workers int) (step func(worker int) error, err error) {
	sessions := make([]*muster.Session, workers)
	err = Each(ctx, workers, func(i int) (err error) {
		sessions[i], err = client.Open(ctx, muster.SessionConfig{Agent: Agent(i)})
		return err
	})
	return func(worker int) error {
		lease, err := sessions[worker].Acquire(ctx, wire.Resource(fmt.Sprint("lock/", worker)))
		if err != nil {
			return err
		}
		return lease.Release(ctx)
	}, err
}
