package start

import (
	"cmp"
	"context"
	"errors"
	"io/fs"
	"log/slog"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/bridge"
	"github.com/muster/muster/services/bridge/herdr"
	"github.com/muster/muster/services/bridge/synadia"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/exit"
)

func bridgeCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{Use: "bridge", Short: "Put agents that know nothing of Muster on the roster"}
	cmd.AddCommand(synadiaCommand(g), herdrCommand(g))
	return cmd
}

// bridging makes cmd run a bridge until it is interrupted.
func bridging(g *base.Globals, cmd *cobra.Command, run func(context.Context, bridge.Config) error) *cobra.Command {
	cmd.Args = base.ExactArgs(0)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		client, err := g.Config()
		if err != nil {
			return err
		}
		outliveReaders(cmd)
		return base.UntilInterrupted(cmd.Context(), func(ctx context.Context) error {
			return run(ctx, bridge.Config{
				Mesh:  bridge.Server{URLs: client.Server, Creds: client.Creds, Access: client.Access},
				Fleet: client.Fleet, Log: base.TextLog(cmd.ErrOrStderr(), slog.LevelInfo),
			})
		})
	}
	return cmd
}

func synadiaCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "synadia",
		Short: "Give a session to each instance that speaks the Synadia Agent Protocol",
		Long: "Give a session to each instance that speaks the Synadia Agent Protocol.\n\n" +
			"The protocol has no goodbye, " +
			"so an instance that misses three heartbeats is signed out without an alarm.\n" +
			"With any --agents flag, none of the mesh's credentials or TLS files are used for the agents' NATS.\n\n" +
			"It follows up to 20,000 instances. Each is shown as idle, since the protocol reports no status.\n" +
			"Silence counts only while the agents' NATS answers. An instance that you kill or retire stays off\n" +
			"the roster for as long as it runs under that name.",
		Example: "  muster bridge synadia\n  muster bridge synadia --agents-server nats://agents.example:4222 " +
			"--agents-creds agents.creds",
	}
	var agents link.Target
	flags := cmd.Flags()
	alarm := flags.Bool("alarm", false, "end a silent instance as abandoned, with an alarm")
	owners := flags.StringSlice("owner", nil, "bridge only the agents whose subjects have this `owner`; repeatable")
	saved := flags.String("agents-context", "", "as --context, a `name` for the agents' NATS")
	flags.StringVar(&agents.Server, "agents-server", "", "`URL`s of the agents' NATS (default: the mesh's)")
	flags.StringVar(&agents.Creds, "agents-creds", "", "credentials `file` for the agents' NATS")
	flags.StringVar(&agents.CA, "agents-tls-ca", "", "as --tls-ca, a `file` for the agents' NATS")
	flags.StringVar(&agents.Cert, "agents-tls-cert", "", "as --tls-cert, a `file` for the agents' NATS")
	flags.StringVar(&agents.Key, "agents-tls-key", "", "as --tls-key, a `file` for the agents' NATS")
	flags.BoolVar(&agents.TLSFirst, "agents-tlsfirst", false, "as --tlsfirst, for the agents' NATS")
	flags.StringVar(&agents.InboxPrefix, "agents-inbox-prefix", "",
		"as --inbox-prefix, a `prefix` for the agents' NATS")
	return bridging(g, cmd, func(ctx context.Context, config bridge.Config) error {
		fromContext, err := link.ReadContext(*saved)
		if err != nil {
			return err
		}
		server := config.Mesh
		if agents != (link.Target{}) || *saved != "" {
			own := link.Merge(agents, fromContext)
			server = bridge.Server{
				URLs: cmp.Or(own.Server, config.Mesh.URLs), Creds: own.Creds, Access: muster.Access(own.Access),
			}
		}
		err = synadia.Run(ctx, synadia.Config{Config: config, Agents: server, Owners: *owners, Alarm: *alarm})
		_, unreadable := errors.AsType[*fs.PathError](err)
		if errors.Is(err, synadia.ErrUnreachable) && !unreadable && !link.Refused(err) &&
			!errors.Is(err, wire.CodeInvalid) {
			return exit.Error{Code: exit.NoMesh, Err: err}
		}
		return err
	})
}

func herdrCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "herdr",
		Short: "Mirror a Herdr's agents, with their status and who spawned and prompted whom",
		Long: `Mirror a Herdr's agents, with their status and who spawned and prompted whom.

It asks Herdr twice a second, so a briefer status may be missed. An agent that leaves
is signed out without an alarm. The bridge waits for Herdr, and reconnects by itself.`,
		Example: "  muster bridge herdr\n  muster bridge herdr --socket ~/.config/herdr/sessions/work/herdr.sock",
	}
	socket := cmd.Flags().String("socket", "",
		"Herdr's socket `file`, which $XDG_CONFIG_HOME and $HERDR_SESSION move as they do for Herdr "+
			"(default $HERDR_SOCKET_PATH, then ~/.config/herdr/herdr.sock)")
	linger := 15 * time.Second
	base.ParsedFlag(cmd, &linger, "linger",
		"`duration` for which sessions outlast a socket that does not answer (default "+units.Duration(linger)+")",
		units.ParseDuration)
	return bridging(g, cmd, func(ctx context.Context, config bridge.Config) (err error) {
		if *socket == "" {
			*socket, err = herdr.DefaultSocket()
			if err != nil {
				return err
			}
		}
		return herdr.Run(ctx, herdr.Config{Config: config, Socket: *socket, Linger: linger})
	})
}
