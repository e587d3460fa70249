package join

import (
	"cmp"
	"os"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/coding/socket"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/worktree"
)

const mcpHelp = `Serve the roster, leases, work, messages and channels as MCP tools, on standard input and output.

A coding agent starts this; see: muster setup. Its session opens as soon as there
is a mesh, and lasts as long as the agent's conversation. Under muster run it
opens none, and acts in the run's.`

func mcpCommand(g *base.Globals) *cobra.Command {
	var config session.Config
	var interval, lifetime wire.Millis
	cmd := &cobra.Command{
		Use: "mcp", Short: "Serve a coding agent's session as MCP tools", Long: mcpHelp, Args: base.ExactArgs(0),
	}
	base.ParsedFlag(cmd, &config.Agent, "agent",
		"the agent's `name` (default $MUSTER_AGENT, then the credential's, then one for this worktree)",
		wire.ParseAgent)
	base.ParsedFlag(cmd, &interval, "interval", "`duration` between beats (default: the fleet's)",
		base.MillisWithin(wire.MinInterval))
	base.ParsedFlag(cmd, &lifetime, "lifetime", "`duration` until the session is renewed (default: the fleet's)",
		base.MillisWithin(wire.MinLifetime))
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config.Interval, config.Lifetime, config.Timeout = interval.Duration(), lifetime.Duration(), g.Timeout
		dir, err := os.Getwd()
		if err != nil {
			return err
		}
		ctx, stop := command.Interruptible(cmd.Context())
		defer stop(nil)
		return socket.ServeMCP(ctx, func() (session.Config, error) { return complete(g, config, dir) }, dir,
			os.Stdin, os.Stdout)
	}
	return cmd
}

// complete fills in what the flags leave to the environment.
func complete(g *base.Globals, config session.Config, dir string) (_ session.Config, err error) {
	config.Mesh, err = g.Config()
	if err == nil && config.Agent == "" {
		config.Agent, err = wire.ParseAgent(cmp.Or(os.Getenv("MUSTER_AGENT"), credentialAgent(config.Mesh),
			string(worktree.Agent(dir))))
	}
	if err == nil && config.Interval > wire.MaxInterval {
		err = wire.Errorf(muster.ErrInvalid, "--interval must be at most %s", units.Duration(wire.MaxInterval))
	}
	if err != nil {
		return config, exit.Error{Code: exit.Usage, Err: err}
	}
	return config, nil
}

// credentialAgent returns the one agent that the credentials may act as, if they are an agent's.
func credentialAgent(mesh muster.Config) string {
	claims, err := link.ReadCreds(mesh.Creds)
	if err != nil {
		return "" // Connecting says what is wrong with them.
	}
	for _, allowed := range claims.Sub.Allow {
		name, ours := strings.CutPrefix(strings.TrimSuffix(allowed, ".>"), link.Inbox(mesh.Fleet, ""))
		if ours && wire.Agent(name).Check() == nil {
			return name
		}
	}
	return ""
}
