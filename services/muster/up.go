package main

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh"
	"github.com/muster/muster/services/muster/internal/units"
)

func upCommand(g *globals) *cobra.Command {
	cmd := &cobra.Command{Use: "up", Short: "Run a whole mesh, on an embedded NATS server", Args: cobra.NoArgs}
	h := newHosting(cmd, "127.0.0.1:4280")
	flags := cmd.Flags()
	flags.StringVar(&h.config.Data, "data", "", "`directory` for the fleet's data (default ~/.muster)")
	flags.StringVar(&h.config.Listen, "listen", "127.0.0.1:4222", "`HOST:PORT` for clients; port 0 picks a free one")
	flags.Func("max-store", "`size` that the data may reach, such as 10GiB (default: three quarters of the free disk)", func(value string) (err error) {
		h.config.MaxStore, err = units.ParseSize(value)
		return err
	})
	insecure := flags.Bool("insecure", false, "listen beyond loopback, where anyone who connects is an operator")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := g.config()
		if err != nil {
			return err
		}
		if host, _, err := net.SplitHostPort(h.config.Listen); err == nil && !*insecure && host != "localhost" && !net.ParseIP(host).IsLoopback() {
			return wire.Errorf(wire.CodeInvalid, "anyone who can reach %q could act as any agent or as the operator; listen on 127.0.0.1, or pass --insecure", h.config.Listen)
		}
		if h.config.Data == "" {
			home, err := os.UserHomeDir()
			if err != nil {
				return fmt.Errorf("%w; name a directory with --data", err)
			}
			h.config.Data = filepath.Join(home, ".muster")
		}
		h.config.Fleet = client.Fleet
		return h.run(func(hosted *mesh.Mesh) {
			var where strings.Builder
			if hosted.URL() != nats.DefaultURL {
				where.WriteString(" --server " + hosted.URL())
			}
			if client.Fleet != wire.DefaultFleet {
				where.WriteString(" --fleet " + string(client.Fleet))
			}
			fmt.Fprintf(cmd.OutOrStdout(), "Fleet %q is up at %s, with its data in %s\n", client.Fleet, hosted.URL(), h.config.Data)
			fmt.Fprintf(cmd.OutOrStdout(), "Add an agent:  muster run%s --agent alice -- sleep 1000\nSee it:        muster ls%[1]s\n", where.String())
		})
	}
	return cmd
}
