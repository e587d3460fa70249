package start

import (
	"errors"
	"fmt"
	"io"
	"net"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/mesh"
	"github.com/muster/muster/services/mesh/access"
	"github.com/muster/muster/services/muster/internal/cli/base"
)

func upCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "up",
		Short: "Run a whole mesh, on an embedded NATS server",
		Long: `Run a whole mesh, on an embedded NATS server.

With -f it also applies a fleet file and hosts its agents, as apply and host do, and
again on HUP. It stops them before the mesh. With --auth, it issues their credentials.

Here --tls-cert and --tls-key are the server's own, and are not read from the environment.
With --tls-ca as well, it lets in only clients whose certificates that authority signed.`,
		Args: cobra.NoArgs,
	}
	h := newHosting(cmd, "127.0.0.1:4280")
	flags := cmd.Flags()
	data := base.DataFlag(cmd)
	flags.StringVar(&h.config.Listen, "listen", "127.0.0.1:4222", "`HOST:PORT` for clients; port 0 picks a free one")
	flags.Func("max-store", "`size` that the data may reach, such as 10GiB (default: three quarters of the free disk)",
		func(value string) (err error) {
			h.config.MaxStore, err = units.ParseSize(value)
			return err
		})
	flags.BoolVar(&h.config.Auth, "auth", false,
		"let in only the holders of credentials from \"muster creds issue\"; it then stays on for that data")
	insecure := flags.Bool("insecure", false,
		"listen beyond loopback without --auth, where anyone who connects is an operator")
	replicas := replicaFlags(cmd, g, "fleet `file` to apply, and whose agents to host")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if g.Context != "" {
			return base.UsageError("up starts a NATS of its own; for the one in a context, use: muster serve")
		}
		fleet, err := g.FleetName()
		if err == nil {
			h.config.Data, err = data()
		}
		if err != nil {
			return err
		}
		_, err = access.Open(h.config.Data)
		h.config.Fleet = fleet
		h.config.Access = g.Access
		h.config.Auth = h.config.Auth || !errors.Is(err, access.ErrNoKeys)
		host, _, malformed := net.SplitHostPort(h.config.Listen) // The mesh refuses that.
		exposed := malformed == nil && host != "localhost" && !net.ParseIP(host).IsLoopback()
		if exposed && !h.config.Auth && !*insecure {
			return wire.Errorf(wire.CodeInvalid,
				"anyone who can reach %q could act as any agent or as the operator; pass --auth, "+
					"or listen on 127.0.0.1, or pass --insecure", h.config.Listen)
		}
		if replicas.wanted() {
			h.replicas = replicas
			if err := replicas.begin(); err != nil {
				return err
			}
		} else if replicas.name != "" {
			return base.UsageError("--name is a host's, and needs -f FILE")
		}
		return h.run(func(hosted *mesh.Mesh) {
			if exposed && g.Access.Cert == "" {
				h.config.Log.Warn("traffic can be read and changed on the network; give --tls-cert and --tls-key")
			}
			welcome(cmd.OutOrStdout(), h.config, hosted.URL(), cmd.Flags().Changed("data"))
		})
	}
	return cmd
}

// welcome gives the first commands to try, ready to paste.
func welcome(out io.Writer, config mesh.Config, url string, namedData bool) {
	var server, fleet, data string
	if url != nats.DefaultURL {
		server = " --server " + url
	}
	if config.Fleet != wire.DefaultFleet {
		fleet = " --fleet " + string(config.Fleet)
	}
	if namedData {
		data = " --data " + config.Data
	}
	fmt.Fprintf(out, "Fleet %q is up at %s, with its data in %s\n", config.Fleet, url, config.Data)
	var alice, operator string
	if config.Auth {
		alice, operator = " --creds alice.creds", " --creds operator.creds"
		fmt.Fprintf(out, "Let them in:   muster creds issue%s%s --agent alice --out alice.creds\n", data, fleet)
		fmt.Fprintf(out, "               muster creds issue%s%s --operator --out operator.creds\n", data, fleet)
	}
	fmt.Fprintf(out, "Add an agent:  muster run%s%s%s --agent alice -- sleep 1000\n", server, fleet, alice)
	fmt.Fprintf(out, "See it:        muster ls%s%s%s\n", server, fleet, operator)
}
