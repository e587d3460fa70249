package start

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/runner"
)

const runHelp = `Run a command in a session, which is on the roster for as long as the command runs.

The command gets the terminal and signals, and its exit code is passed on. It is
stopped, with everything it started, if the session is killed or the lease is lost.
A lease keeps two commands from overlapping, not from running one after the other.

With --detach it runs on a terminal of its own, and this returns once it has
started. See it with attach and logs, and stop it with retire.

Exit codes besides the command's own:
  64  usage        75  the lease is held           77       frozen or denied
  69  no mesh      76  Muster stopped the command  126/127  it could not start`

const runExamples = `  muster run --agent alice -- ./agent.sh
  muster run --agent deployer --lease deploy/prod --wait 5m -- make deploy
  muster run --agent alice --detach --restart -- ./agent.sh`

// runFlags are the flags of run, as typed.
type runFlags struct {
	agent                           string
	leases                          []string
	wait                            runWait
	interval, lifetime, stopTimeout time.Duration
	detach, restart, json           bool
}

func runCommand(g *base.Globals) *cobra.Command {
	var f runFlags
	cmd := &cobra.Command{
		Use:     "run [flags] -- COMMAND [ARG...]",
		Short:   "Run a command in a session",
		Long:    runHelp,
		Example: runExamples,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 0 {
				return errors.New("no command to run; put it after --, as in: muster run --agent alice -- sleep 60")
			}
			return nil
		},
		RunE: func(cmd *cobra.Command, args []string) error {
			config, err := f.config(g, args)
			if err != nil {
				return exit.Error{Code: exit.Usage, Err: err}
			}
			if f.detach {
				return base.RunDetached(cmd, config, f.json)
			}
			return runner.Run(cmd.Context(), config)
		},
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // Whatever follows the command's name is the command's.
	flags.StringVar(&f.agent, "agent", "", "the agent's `name` (default $MUSTER_AGENT)")
	flags.StringArrayVar(&f.leases, "lease", nil, "hold this `resource` while the command runs; repeat for several")
	flags.Var(&f.wait, "wait", "wait for the mesh and the lease for this long, or \"forever\"")
	flags.DurationVar(&f.interval, "interval", 0, "time between beats (default: the fleet's)")
	flags.DurationVar(&f.lifetime, "lifetime", 0, "time until the session expires (default: the fleet's)")
	flags.DurationVar(&f.stopTimeout, "stop-timeout", 10*time.Second, "time between TERM and KILL")
	flags.BoolVarP(&f.detach, "detach", "d", false, "run in the background, on a terminal of its own")
	flags.BoolVar(&f.restart, "restart", false, "start the command again after a crash, a lapsed lease or a freeze")
	flags.BoolVar(&f.json, "json", false, "with --detach, print the session as JSON")
	return cmd
}

// config checks everything that can be checked without a mesh.
func (f runFlags) config(g *base.Globals, args []string) (runner.Config, error) {
	config := runner.Config{
		Args: args, Timeout: g.Timeout, Wait: time.Duration(f.wait),
		Interval: f.interval, Lifetime: f.lifetime, StopTimeout: f.stopTimeout, Restart: f.restart,
	}
	name := cmp.Or(f.agent, os.Getenv("MUSTER_AGENT"))
	if name == "" {
		return config, errors.New("name the agent with --agent NAME, or set MUSTER_AGENT")
	}
	var err error
	if config.Agent, err = wire.ParseAgent(name); err != nil {
		return config, err
	}
	if config.Mesh, err = g.Config(); err != nil {
		return config, err
	}
	for _, path := range f.leases {
		resource, err := wire.ParseResource(path)
		if err != nil {
			return config, err
		}
		config.Resources = append(config.Resources, resource)
	}
	switch {
	case f.interval != 0 && (f.interval < wire.MinInterval || f.interval > wire.MaxInterval):
		return config, fmt.Errorf("--interval must be from %v to %v, not %v", wire.MinInterval, wire.MaxInterval, f.interval)
	case f.lifetime != 0 && (f.lifetime < wire.MinLifetime || f.lifetime > wire.MaxLifetime):
		return config, fmt.Errorf("--lifetime must be from %v to %v, not %v", wire.MinLifetime, wire.MaxLifetime, f.lifetime)
	case f.json && !f.detach:
		return config, errors.New("--json needs --detach; without it, the output is the command's")
	case f.stopTimeout < 0:
		return config, errors.New("--stop-timeout must not be negative; 0 kills at once")
	}
	return config, nil
}

// runWait is the value of --wait.
type runWait time.Duration

func (*runWait) Type() string { return "duration" }

func (w *runWait) String() string {
	if *w == 0 {
		return "0" // The one spelling that help does not show as a default.
	}
	return time.Duration(*w).String()
}

func (w *runWait) Set(value string) error {
	d, err := time.ParseDuration(value)
	if value == "forever" {
		d, err = runner.Forever, nil
	}
	if err != nil || d < 0 {
		return errors.New(`give a duration such as 30s, or "forever"`)
	}
	*w = runWait(min(d, runner.Forever))
	return nil
}
