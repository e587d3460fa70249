package base

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/serving"
	"github.com/muster/muster/services/muster/internal/units"
)

// ServingFlags gives cmd the flags that every server takes. Once they are parsed,
// the function returns the server that they and the command line describe.
func ServingFlags(g *Globals, cmd *cobra.Command) func(args []string) (serving.Config, error) {
	config := serving.Config{StopTimeout: 10 * time.Second}
	cmd.Flags().SetInterspersed(false) // Whatever follows the command's name is the command's.
	agent := AgentFlag(cmd)
	ParsedFlag(cmd, &config.Interval, "interval", "`duration` between beats (default: the fleet's)", DurationWithin(wire.MinInterval, wire.MaxInterval))
	ParsedFlag(cmd, &config.Lifetime, "lifetime", "`duration` of each session (default: the fleet's)", DurationWithin(wire.MinLifetime, wire.MaxLifetime))
	ParsedFlag(cmd, &config.StopTimeout, "stop-timeout", "`duration` between TERM and KILL (default 10s)", units.ParseDuration)
	return func(args []string) (_ serving.Config, err error) {
		if config.Args, config.Timeout = args, g.Timeout; len(args) == 0 {
			return config, UsageError("no command to run; put it after --, as in: %s --agent NAME -- ./script.sh", cmd.CommandPath())
		}
		if config.Agent, err = agent(); err != nil {
			return config, err
		}
		config.Mesh, err = g.Config()
		return config, err
	}
}

// AgentFlag gives cmd --agent. Once flags are parsed, the function returns that or the surrounding agent.
func AgentFlag(cmd *cobra.Command) func() (wire.Agent, error) {
	given := cmd.Flags().String("agent", "", "the agent's `name` (default $MUSTER_AGENT)")
	return func() (wire.Agent, error) {
		name := cmp.Or(*given, os.Getenv("MUSTER_AGENT"))
		if name == "" {
			return "", UsageError("name the agent with --agent NAME, or set MUSTER_AGENT")
		}
		return wire.ParseAgent(name)
	}
}

// DurationWithin returns a parser of the durations from least to most.
func DurationWithin(least, most time.Duration) func(string) (time.Duration, error) {
	return func(s string) (time.Duration, error) {
		d, err := units.ParseDuration(s)
		if err == nil && (d < least || d > most) {
			err = errors.New("give a duration from " + units.Duration(least) + " to " + units.Duration(most))
		}
		return d, err
	}
}

func UsageError(format string, args ...any) error {
	return exit.Error{Code: exit.Usage, Err: fmt.Errorf(format, args...)}
}
