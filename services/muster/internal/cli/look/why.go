package look

import (
	"context"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/shell"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
	"github.com/muster/muster/services/muster/internal/text"
)

const whyHelp = `Follow a wait from link to link to its cause, and print the commands that would
free it. If things wait for each other, it names their cycle.

Of several causes it follows the nearest that needs a person, and lists the others.
It also shows the goal, item or session that the wait holds up.

A link that says "may be waiting" is a guess, such as that a session waits for one
that it started. In a command, a word in capitals is for you to replace.`

func whyCommand(g *base.Globals) *cobra.Command {
	var request wire.WhyRequest
	cmd := &cobra.Command{
		Use:   "why ITEM | --agent AGENT | --resource RESOURCE",
		Short: "Say why something is not moving, and what would free it",
		Long:  whyHelp,
		Example: `  muster why release
  muster why --agent deployer
  muster why --resource deploy/prod`,
		Args: func(_ *cobra.Command, args []string) error {
			if len(args) == 1 {
				request.Item = wire.ItemRef(args[0])
			}
			if len(args) > 1 || request.Check() != nil && request.Item == "" ||
				request.Item != "" && (request.Agent != "" || request.Resource != "") {
				return base.UsageError("give one of: an item, --agent or --resource")
			}
			return nil
		},
	}
	base.ParsedFlag(cmd, &request.Agent, "agent", "ask about the agent of this `name`", wire.ParseAgent)
	base.ParsedFlag(cmd, &request.Resource, "resource", "ask who keeps this `resource`", wire.ParseResource)
	return base.ReplyCommand(g, cmd, func(ctx context.Context, in *base.Invocation) (wire.Why, error) {
		if err := in.CheckUpgraded(ctx); err != nil {
			return wire.Why{}, err
		}
		return in.Why(ctx, request)
	}, func(screen *render.Screen, why wire.Why) {
		for i, fix := range why.Fixes {
			why.Fixes[i].Command = withGlobals(cmd, fix.Command)
		}
		screen.Why(why)
	})
}

// withGlobals gives a command the flags by which this one reached the fleet, so that it can be pasted.
func withGlobals(cmd *cobra.Command, command string) string {
	words := []string{"muster"}
	cmd.Root().PersistentFlags().VisitAll(func(flag *pflag.Flag) {
		if flag.Changed && flag.Name != "timeout" {
			words = append(words, "--"+flag.Name+"="+flag.Value.String())
		}
	})
	return shell.Line(text.Redact(words)...) + strings.TrimPrefix(command, "muster")
}
