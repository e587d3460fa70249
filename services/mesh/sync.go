package mesh

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/muster/muster/services/mesh/varz"
)

// syncWarnings names each server that may acknowledge a write before it is on
// disk. NATS shows that setting only to its system account and its monitoring port.
func (m *Mesh) syncWarnings(ctx context.Context) []string {
	if m.server != nil {
		return nil
	}
	if len(m.config.Monitors) == 0 {
		return []string{
			"NATS may not sync every write: set `sync_interval: always`, " +
				"and pass `muster serve --nats-monitor URL` for each server to confirm it",
		}
	}
	ctx, cancel := context.WithTimeout(ctx, 500*time.Millisecond)
	defer cancel()
	warnings := make([]string, len(m.config.Monitors))
	var asking sync.WaitGroup
	for i, monitor := range m.config.Monitors {
		asking.Go(func() {
			if server, err := varz.Read(ctx, monitor); err != nil {
				warnings[i] = fmt.Sprintf("cannot tell whether a server syncs every write: %v", err)
			} else if !server.JetStream.Config.SyncAlways {
				warnings[i] = fmt.Sprintf(
					"server %q does not sync every write, so a power cut can lose what it acknowledged; "+
						"set `sync_interval: always`", server.Name)
			}
		})
	}
	asking.Wait()
	return slices.DeleteFunc(warnings, func(warning string) bool { return warning == "" })
}
