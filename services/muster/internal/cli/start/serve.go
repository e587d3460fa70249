package start

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
	"github.com/muster/muster/services/muster/internal/cli/base"
)

func serveCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "serve [SERVICE...]",
		Short: "Run services on a NATS that you already have",
		Long: fmt.Sprintf("Run services on a NATS that you already have, which needs JetStream.\n\n"+
			"The services are %v; the default is all.\nRun any number of copies, in any order: one of each serves, "+
			"and the rest stand by.", wire.Services()),
	}
	h := newHosting(cmd, "off")
	cmd.Flags().IntVar(&h.config.Replicas, "replicas", 0,
		"how many servers of a cluster store the fleet (default: as it has, or 1)")
	cmd.Flags().StringSliceVar(&h.config.Monitors, "nats-monitor", nil,
		"monitoring `URL` of each NATS server, so that status can check that it syncs every write")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		client, err := g.Config()
		if err != nil {
			return err
		}
		h.config.Fleet = client.Fleet
		h.config.Server = client.Server
		h.config.Creds = client.Creds
		h.config.Access = client.Access
		for _, name := range args {
			h.config.Services = append(h.config.Services, wire.Service(strings.ToLower(name)))
		}
		return h.run(func(*mesh.Mesh) { fmt.Fprintf(cmd.OutOrStdout(), "Fleet %q is up\n", client.Fleet) })
	}
	return cmd
}
