package base

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/exit"
)

// Arguments are parsed before a command connects, so that wrong usage is
// reported as such whether or not there is a mesh.

// ExactArgs wants that many arguments, which the command's Use must name.
func ExactArgs(n int) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		switch {
		case len(args) < n:
			return fmt.Errorf("an argument is missing; usage: %s", cmd.UseLine())
		case len(args) > n:
			return fmt.Errorf("unexpected argument %q; usage: %s", args[n], cmd.UseLine())
		}
		return nil
	}
}

// OneArg wants one argument, and parses it.
func OneArg[Value any](into *Value, parse func(string) (Value, error)) cobra.PositionalArgs {
	return cobra.MatchAll(ExactArgs(1), func(_ *cobra.Command, args []string) (err error) {
		*into, err = parse(args[0])
		return err
	})
}

// OptionalArg is [OneArg] for one that may be left out.
func OptionalArg[Value any](into *Value, parse func(string) (Value, error)) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		if len(args) == 0 {
			return nil
		}
		return OneArg(into, parse)(cmd, args)
	}
}

// ResourceArgs wants one resource or more.
func ResourceArgs(into *[]wire.Resource) cobra.PositionalArgs {
	return func(cmd *cobra.Command, args []string) error {
		for _, arg := range args {
			resource, err := wire.ParseResource(arg)
			if err != nil {
				return err
			}
			*into = append(*into, resource)
		}
		return ExactArgs(max(1, len(args)))(cmd, args)
	}
}

// ParsedFlag adds a flag that leaves into as it is unless it is given.
func ParsedFlag[Value any](cmd *cobra.Command, into *Value, name, usage string, parse func(string) (Value, error)) {
	cmd.Flags().Func(name, usage, func(value string) (err error) {
		*into, err = parse(value)
		return err
	})
}

// AgentFilterFlag adds the --agent of a list.
func AgentFilterFlag(cmd *cobra.Command, into *wire.Agent) {
	ParsedFlag(cmd, into, "agent", "show only the agent of this `name`", wire.ParseAgent)
}

// OrderFlags adds what is recorded with an operator's request.
func OrderFlags(cmd *cobra.Command, order *wire.Order) {
	cmd.Flags().StringVar(&order.Note, "note", "", "`text` that says why, for the record")
	cmd.Flags().StringVar(&order.By, "by", UserName(), "`name` of who is asking, for the record")
}

// IfMatchFlag lets an order name what its giver saw. The etag is the one that the command shownBy prints.
func IfMatchFlag(cmd *cobra.Command, into *wire.ETag, thing, shownBy string) {
	usage := fmt.Sprintf("refuse unless the %s still has this `etag`, from: muster %s", thing, shownBy)
	ParsedFlag(cmd, into, "if-match", usage, func(s string) (wire.ETag, error) {
		if s == "" { // A script's unset variable must not turn the check off.
			return "", fmt.Errorf("it is empty; find the %s's etag with: muster %s", thing, shownBy)
		}
		return wire.ETag(s), nil
	})
}

// UserName returns the name of whoever runs this, for the record.
func UserName() string {
	if current, err := user.Current(); err == nil {
		return current.Username
	}
	return os.Getenv("USER") // A container's user often has no account.
}

// ParseFenceArg reads a lease's fence.
func ParseFenceArg(s string) (wire.Fence, error) {
	n, err := strconv.ParseUint(s, 10, 64)
	if err != nil || n == 0 || wire.Fence(n) > wire.MaxFence {
		return 0, fmt.Errorf("%q is not a fence, which is a lease's number; find it with: muster lease ls", s)
	}
	return wire.Fence(n), nil
}

// WholeNumber returns a parser of the numbers from least to most.
func WholeNumber(least, most int) func(string) (int, error) {
	return func(s string) (int, error) {
		n, err := strconv.Atoi(s)
		if err != nil || n < least || n > most {
			return 0, fmt.Errorf("give a whole number from %d to %d", least, most)
		}
		return n, nil
	}
}

// ParseUnits reads a number of a budget's units.
func ParseUnits(s string) (int64, error) {
	n, err := strconv.ParseInt(s, 10, 64)
	if err != nil || n < 0 || n > wire.MaxUnits {
		return 0, fmt.Errorf("%q is not a number of units; give a whole number from 0 to %d", s, int64(wire.MaxUnits))
	}
	return n, nil
}

// MillisWithin is [DurationWithin] for a field of a request, up to the longest that any takes.
func MillisWithin(least time.Duration) func(string) (wire.Millis, error) {
	return func(s string) (wire.Millis, error) {
		d, err := DurationWithin(least, wire.MaxLifetime)(s)
		return wire.ToMillis(d), err
	}
}

// Optional makes parse fit a field that is nil unless it is given.
func Optional[Value any](parse func(string) (Value, error)) func(string) (*Value, error) {
	return func(s string) (*Value, error) {
		value, err := parse(s)
		return &value, err
	}
}

// AsText is the parser of a flag that takes any text.
func AsText[Text ~string](s string) (Text, error) { return Text(s), nil }

// RequireSubcommand makes a group refuse to be run by itself. Cobra would print
// its help and succeed, which lets a script's typo pass.
func RequireSubcommand(group *cobra.Command) {
	group.Args = func(cmd *cobra.Command, args []string) error {
		var names []string
		for _, sub := range cmd.Commands() {
			names = append(names, sub.Name())
		}
		if len(args) > 0 {
			return fmt.Errorf("unknown command %q for %q; give one of: %s", args[0], cmd.CommandPath(),
				strings.Join(names, ", "))
		}
		return fmt.Errorf("%q needs one of: %s", cmd.CommandPath(), strings.Join(names, ", "))
	}
	group.Run = func(*cobra.Command, []string) {} // Without one, Args is never called.
}

// AddCommandGroup adds commands under one title of the help.
func AddCommandGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
}

// ParseSessionSuffix reads a session's id, or the end of one.
func ParseSessionSuffix(s string) (wire.SessionRequest, error) {
	if id, err := wire.ParseSessionID(s); err == nil {
		return wire.SessionRequest{Session: id}, nil
	}
	request := wire.SessionRequest{Suffix: s}
	if request.Check() != nil {
		return request, wire.Errorf(wire.CodeInvalid,
			"%q is not a session id or the end of one; find it with: muster ls", s)
	}
	return request, nil
}

// DataFlag adds --data. The function returns its value once flags are parsed.
func DataFlag(cmd *cobra.Command) func() (string, error) {
	data := cmd.Flags().String("data", "", "`directory` of the fleet's data (default ~/.muster)")
	return func() (string, error) {
		if *data != "" {
			return *data, nil
		}
		home, err := os.UserHomeDir()
		if err != nil {
			return "", fmt.Errorf("%w; name a directory with --data", err)
		}
		return filepath.Join(home, ".muster"), nil
	}
}

const agentUsage = "the agent's `name` (default $MUSTER_AGENT)"

// AgentFlag gives cmd --agent. Once flags are parsed, the function returns that or the surrounding agent.
func AgentFlag(cmd *cobra.Command) func() (wire.Agent, error) {
	given := cmd.Flags().String("agent", "", agentUsage)
	return func() (wire.Agent, error) { return agentNamed(*given) }
}

func agentNamed(given string) (wire.Agent, error) {
	name := cmp.Or(given, os.Getenv("MUSTER_AGENT"))
	if name == "" {
		return "", UsageError("name the agent with --agent NAME, or set MUSTER_AGENT")
	}
	return wire.ParseAgent(name)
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

// UsageError returns an error that exits with 64.
func UsageError(format string, args ...any) error {
	return exit.Error{Code: exit.Usage, Err: fmt.Errorf(format, args...)}
}

// ParseWait reads a duration, or "forever".
func ParseWait(s string) (time.Duration, error) {
	if s == "forever" {
		return session.Forever, nil
	}
	d, err := units.ParseDuration(s)
	if err != nil {
		return 0, errors.New(`give a duration with its unit, such as 30s, or "forever"`)
	}
	return min(d, session.Forever), nil
}

// LeaseFlag adds --lease, which may be repeated.
func LeaseFlag(cmd *cobra.Command, into *[]wire.Resource) {
	const usage = "hold this `resource` while the command runs; repeat for several"
	cmd.Flags().Func("lease", usage, func(path string) error {
		resource, err := wire.ParseResource(path)
		*into = append(*into, resource)
		return err
	})
}
