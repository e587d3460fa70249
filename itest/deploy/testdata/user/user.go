// Package user is a program's own code, in a module of its own.
package user

import (
	"context"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// Deploy returns the fence under which it would have.
func Deploy(ctx context.Context, client *muster.Client) (wire.Fence, error) {
	session, err := client.Open(ctx, muster.SessionConfig{Agent: "deployer"})
	if err != nil {
		return 0, err
	}
	lease, err := session.Acquire(ctx, "deploy/prod")
	if err != nil {
		return 0, err
	}
	return lease.Fence(), nil
}
