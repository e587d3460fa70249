package console

import (
	"net/http"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

var errNotUpgraded = wire.Errorf(wire.CodeConflict, "this cannot be shown until every copy of the mesh is upgraded")

// hasGoals reports whether the mesh takes the questions that came with them. An older one refuses or ignores
// those. While no copy serves leases the mesh is away, and must not pass for an old one.
func hasGoals(status wire.FleetStatus) bool {
	leases, held := status.Roles[wire.ServiceLeases]
	return !held || leases.Format >= ledger.TeamsFormat
}

// upgraded is [hasGoals] of the last status that could be read.
func (w *watch) upgraded() (bool, error) {
	status, err := w.status()
	if status.Roles == nil {
		return false, err
	}
	return hasGoals(status), nil
}

// routeNewer is [route] for a question that an older mesh leaves unanswered, which would look like an outage.
func routeNewer[Reply any](c *Console, pattern string, answer func(*watch, *http.Request) (Reply, error)) {
	route(c, pattern, func(w *watch, r *http.Request) (reply Reply, _ error) {
		upgraded, err := w.upgraded()
		if err == nil && !upgraded {
			return reply, errNotUpgraded
		}
		return answer(w, r)
	})
}
