package base

import (
	"os"
	"os/exec"
	"reflect"

	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/agent/jobs"
	"github.com/muster/muster/services/muster/internal/agent/session"
)

// server is a command that stays up to take jobs.
type server struct {
	cmd   *cobra.Command
	flags *AgentFlags
	loop  func(flags *AgentFlags, args []string) (jobs.Loop, error)
	// complete, if set, makes the command to run from the arguments.
	complete func(args []string) ([]string, error)
}

// ServerCommand makes cmd a server. Once flags are parsed, loop checks them and returns what it does.
func ServerCommand(g *Globals, cmd *cobra.Command, loop func(flags *AgentFlags, args []string) (jobs.Loop, error)) {
	s := &server{cmd: cmd, flags: AddAgentFlags(cmd, session.Forever), loop: loop}
	g.servers[cmd] = s
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		config, work, err := s.prepare(g, args)
		if err != nil {
			return err
		}
		return s.flags.Start(cmd, config, work)
	}
}

// CommandServer is [ServerCommand] for one that needs a command to run.
func CommandServer(g *Globals, cmd *cobra.Command, loop jobs.Loop) {
	ServerCommand(g, cmd, func(flags *AgentFlags, args []string) (jobs.Loop, error) {
		if len(args) == 0 {
			return nil, UsageError(
				"no command to run; put it after --, as in: %s --agent NAME -- ./script.sh", cmd.CommandPath())
		}
		return loop, flags.CheckJSON()
	})
}

// CompleteCommand has a server's command made from its arguments by complete, once its flags are parsed.
func (g *Globals) CompleteCommand(cmd *cobra.Command, complete func(args []string) ([]string, error)) {
	g.servers[cmd].complete = complete
}

func (s *server) prepare(g *Globals, args []string) (_ session.Config, _ func(session.Supervisor) error, err error) {
	if s.complete != nil {
		args, err = s.complete(args)
		if err != nil {
			return session.Config{}, nil, UsageError("%v", err)
		}
	}
	loop, err := s.loop(s.flags, args)
	if err != nil {
		return session.Config{}, nil, err
	}
	config, program, err := s.flags.Describe(g, args)
	return config, func(supervisor session.Supervisor) error {
		config.Supervisor = supervisor
		return jobs.Serve(s.cmd.Context(), jobs.Config{Config: config, Program: program}, loop)
	}, err
}

// WrappedServer returns the work of the server that a run's command line starts, if that is one of this very
// program's, with the run's agent and mesh. It has the run's flags unless it gives its own. Otherwise it is nil.
func (g *Globals) WrappedServer(run *cobra.Command, flags *AgentFlags, args []string) func(session.Supervisor) error {
	cmd, rest, err := run.Root().Find(args[1:])
	s := g.servers[cmd]
	if err != nil || s == nil || !isThisProgram(args[0]) {
		return nil
	}
	outer, _, _ := flags.Describe(g, args) // The run has checked them.
	*s.flags = *flags
	s.flags.Detach, s.flags.JSON = false, false
	s.flags.session.Lifetime = 0 // A run's stops no command, but a server's would stop its jobs.
	cmd.SetContext(run.Context())
	if cmd.ParseFlags(rest) != nil || s.flags.Detach {
		return nil
	}
	inner, work, err := s.prepare(g, cmd.Flags().Args())
	if err != nil || inner.Agent != outer.Agent || !reflect.DeepEqual(inner.Mesh, outer.Mesh) {
		return nil
	}
	return work
}

func isThisProgram(name string) bool {
	path, _ := exec.LookPath(name)
	self, _ := os.Executable()
	named, _ := os.Stat(path)
	running, _ := os.Stat(self)
	return os.SameFile(named, running) // It is false if either is missing.
}
