package base

import (
	"errors"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/detach"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/render"
)

// AgentFlags are those of run and of every server.
type AgentFlags struct {
	Detach, JSON bool

	agent   string
	session session.Config
	program command.Program
}

// AddAgentFlags gives them to cmd. Without --wait it waits that long, which is 0 or [session.Forever].
func AddAgentFlags(cmd *cobra.Command, wait time.Duration) *AgentFlags {
	f := &AgentFlags{session: session.Config{Wait: wait}, program: command.Program{StopTimeout: 10 * time.Second}}
	waitUsage := "wait for the mesh for this `duration` (default forever)"
	if wait == 0 {
		waitUsage = "wait for the mesh and the lease for this `duration`, or \"forever\""
	}
	flags := cmd.Flags()
	flags.SetInterspersed(false) // Whatever follows the command's name is the command's.
	flags.StringVar(&f.agent, "agent", "", agentUsage)
	ParsedFlag(cmd, &f.session.Wait, "wait", waitUsage, ParseWait)
	ParsedFlag(cmd, &f.session.Interval, "interval", "`duration` between beats (default: the fleet's)",
		zeroOrWithin(wire.MinInterval, wire.MaxInterval))
	ParsedFlag(cmd, &f.session.Lifetime, "lifetime", "`duration` of each session (default: the fleet's)",
		zeroOrWithin(wire.MinLifetime, wire.MaxLifetime))
	ParsedFlag(cmd, &f.program.StopTimeout, "stop-timeout", "`duration` between TERM and KILL (default 10s)",
		units.ParseDuration)
	flags.BoolVarP(&f.Detach, "detach", "d", false, "run in the background, on a terminal of its own")
	flags.BoolVar(&f.session.Restart, "restart", false, "start again after a crash, a lapsed lease or a freeze")
	flags.BoolVar(&f.JSON, "json", false, "with --detach, print the session as JSON")
	return f
}

func zeroOrWithin(least, most time.Duration) func(string) (time.Duration, error) {
	return func(s string) (time.Duration, error) {
		if d, err := units.ParseDuration(s); err == nil && d == 0 {
			return 0, nil
		}
		return DurationWithin(least, most)(s)
	}
}

// Describe returns what the parsed flags and a command line name.
func (f *AgentFlags) Describe(g *Globals, args []string) (config session.Config, program command.Program, err error) {
	config, program = f.session, f.program
	config.Timeout, program.Args = g.Timeout, args
	config.Agent, err = agentNamed(f.agent)
	if err == nil {
		config.Mesh, err = g.Config()
	}
	if err != nil {
		return config, program, exit.Error{Code: exit.Usage, Err: err}
	}
	return config, program, nil
}

// CheckJSON refuses --json where there would be nothing for it to print.
func (f *AgentFlags) CheckJSON() error {
	if f.JSON && !f.Detach {
		return UsageError("--json needs --detach; without it, the output is the command's")
	}
	return nil
}

// Start does the work. With --detach, it starts a supervisor, in which it is called again to do that.
func (f *AgentFlags) Start(cmd *cobra.Command, config session.Config, work func(session.Supervisor) error) error {
	if !f.Detach {
		return work(nil)
	}
	if err := command.CheckSystem(); err != nil {
		return err
	}
	if detach.IsSupervisor() {
		return detach.Supervise(config, work)
	}
	started, err := detach.Launch()
	if refusal, ok := errors.AsType[*wire.Error](err); ok && f.JSON {
		return errors.Join(err, render.JSON(cmd.OutOrStdout(), wire.Refusal{Error: refusal}))
	} else if err != nil {
		return err
	}
	in := &Invocation{JSON: f.JSON, Out: cmd.OutOrStdout()}
	return PrintReply(in, wire.SessionReply{Session: started}, func(screen *render.Screen, _ wire.SessionReply) {
		screen.Line("Started %s in session %s. See it with: muster attach %[1]s", started.Agent, started.ID.Short())
	})
}
