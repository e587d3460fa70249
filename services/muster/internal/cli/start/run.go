package start

import (
	"cmp"
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/run"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/cli/base"
)

const runHelp = `Run a command in a session, which is on the roster for as long as the command runs.

The command gets the terminal and signals, and its exit code is passed on. It is
stopped, with everything it started, if the session is killed or the lease is lost.
A lease keeps two commands from overlapping, not from running one after the other.
With --slots N, that many may hold it, and each finds its own number from 0 in
MUSTER_SLOT. With --shared, any number of readers may.

With --detach it runs on a terminal of its own, and this returns once it has
started. See it with attach and logs, and stop it with retire.

The command gets MUSTER_AGENT, and MUSTER_FENCE if it has a lease. MUSTER_SESSION
is its first session. MUSTER_SEAT stays right when that is replaced, so nested
commands go by it. The variables of a surrounding item, monitor or message are unset.

INT, TERM, HUP and QUIT go to the command's process group, and USR1 and USR2 to the
command alone. No KILL follows them. A failure raises no alarm after TERM, or within
10s of INT, HUP or QUIT. --lifetime includes any wait for the lease.

Exit codes besides the command's own:
  64  usage        75  the lease is held           77       frozen or denied
  69  no mesh      76  Muster stopped the command  126/127  it could not start`

const runExamples = `  muster run --agent alice -- ./agent.sh
  muster run --agent deployer --lease deploy/prod --wait 5m -- make deploy
  muster run --agent trainer --lease gpu --slots 4 --wait forever -- ./train.sh
  muster run --agent alice --detach --restart -- ./agent.sh`

func runCommand(g *base.Globals) *cobra.Command {
	var resources []wire.Resource
	var sharing wire.Sharing
	cmd := &cobra.Command{
		Use:     "run [flags] -- COMMAND [ARG...]",
		Short:   "Run a command in a session",
		Long:    runHelp,
		Example: runExamples,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("no command to run; put it after --, as in: muster run --agent alice -- sleep 60")
			}
			return base.CheckSharing(sharing, len(resources))
		},
	}
	var stall time.Duration
	flags := base.AddAgentFlags(cmd, 0)
	base.ParsedFlag(cmd, &stall, "stall", "raise an alarm after this `duration` with no output, status or hook event",
		base.DurationWithin(wire.MinStall, wire.MaxLifetime))
	base.LeaseFlag(cmd, &resources)
	base.SharingFlags(cmd, &sharing)
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, program, err := flags.Describe(g, args)
		if err := cmp.Or(err, flags.CheckJSON()); err != nil {
			return err
		}
		config.Stall = stall
		// A server keeps itself running. In a session under the run's, it would be restarted after a kill.
		if (flags.Detach || config.Restart) && len(resources) == 0 && stall == 0 {
			if server := g.WrappedServer(cmd, flags, args); server != nil {
				return flags.Start(cmd, config, server)
			}
		}
		return flags.Start(cmd, config, func(supervisor session.Supervisor) error {
			config.Supervisor = supervisor
			return run.Run(cmd.Context(),
				run.Config{Config: config, Program: program, Resources: resources, Sharing: sharing})
		})
	}
	return cmd
}
