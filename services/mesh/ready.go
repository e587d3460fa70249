package mesh

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
	"github.com/muster/muster/pkg/wire/link"
)

// Ready waits until every service of the fleet is being served, here or
// elsewhere, and its views are current.
func (m *Mesh) Ready(ctx context.Context) error {
	for delays := link.Backoff(200 * time.Millisecond); ; {
		err := m.served(ctx)
		if err == nil {
			return nil
		}
		select {
		case <-m.ctx.Done():
			return context.Cause(m.ctx)
		case <-ctx.Done():
			return fmt.Errorf("the mesh is not ready: %w", errors.Join(ctx.Err(), err))
		case <-time.After(delays.NextBackOff()):
		}
	}
}

// served returns what keeps the mesh from being ready, if anything does.
func (m *Mesh) served(ctx context.Context) error {
	subject := wire.QueryStatus.Subject(m.config.Fleet, "")
	status, err := link.Ask[wire.FleetStatus](ctx, m.conn, subject, nil, time.Second)
	if err != nil {
		return err
	}
	for _, service := range wire.Services() {
		if !status.Roles[service].Live {
			return fmt.Errorf("no copy of %s is serving", service)
		}
	}
	if status.Stale {
		return errors.New("its views are stale")
	}
	for _, service := range wire.Services() {
		if own := endpoints.Of(service); len(own) > 0 { // A service subscribes only after it takes its role.
			if err := m.knock(ctx, own[0].Name); err != nil {
				return fmt.Errorf("%s does not answer: %w", service, err)
			}
		}
	}
	return nil
}

// knock reports whether an endpoint answers. It sends what is not JSON, which every endpoint refuses undecided.
func (m *Mesh) knock(ctx context.Context, endpoint wire.Endpoint) error {
	_, err := link.Ask[struct{}](ctx, m.conn, endpoint.Subject(m.config.Fleet, "_"), []byte("?"), time.Second)
	if errors.Is(err, wire.CodeInvalid) {
		return nil
	}
	return err
}
