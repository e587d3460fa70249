package work

import (
	"math"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/agent/jobs"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/coding/preset"
)

const workServeHelp = `Run a command for each item of a queue, one at a time, until Ctrl-C.

The command reads one line of JSON: {item, attempt, handoff, effects, monitor,
inputs, lease}. If the item names leases, MUSTER_FENCE is their fence, and
MUSTER_SLOT its slot if one has slots.
Exit 0 completes the item, and any other fails the attempt. It is stopped, with
all that it started, if the item is cancelled, stalls, reaches a cap or runs out
of time, or if the session can no longer be trusted. Inside it, use: muster work
note, muster work wait, and muster effect.

What it prints is passed on, and the last 256KiB are kept for muster work output.

With --preset, Claude Code or Codex does each item: the item is its prompt, its
final answer is the result, and each token is a unit of spend. It may edit this
directory and use Muster's tools. What follows -- is then optional: more flags
for it, after its path if that is not on the PATH. A run whose tools were all
denied fails. At a rate limit, the item is given back and the worker rests.

After the command has run work wait, done or fail, it has 10s to exit. Then the
leases that it took are released, and what it left running is stopped. A worker
that is itself broken, as by a full disk, gives its item back and exits 1.

Exit codes: 0 when told to stop, 76 when its session is killed or retired, 77 when
its agent is frozen, and 126 or 127 if the command cannot start.`

func workServeCommand(g *base.Globals) *cobra.Command {
	w := &jobs.Worker{Queue: wire.DefaultQueue}
	cmd := &cobra.Command{
		Use:   "serve [flags] -- COMMAND [ARG...]",
		Short: "Run a command for each item of a queue",
		Long:  workServeHelp,
		Example: `  muster work serve --agent fixer --queue repairs -- ./repair.sh
  muster work serve --agent coder --preset claude -- --allowedTools 'Bash(go test *)'`,
	}
	base.CommandServer(g, cmd, w.Loop)
	g.CompleteCommand(cmd, func(args []string) ([]string, error) {
		if w.Preset == "" {
			return args, nil
		}
		return w.Preset.Command(args)
	})
	base.ParsedFlag(cmd, &w.Preset, "preset", "have this coding `agent` do each item: claude or codex", preset.Parse)
	base.ParsedFlag(cmd, &w.Queue, "queue", "the queue's `name` (default \"default\")", wire.ParseQueue)
	base.ParsedFlag(cmd, &w.Limit, "limit", "exit after `N` attempts", base.WholeNumber(1, math.MaxInt32))
	base.ParsedFlag(cmd, &w.Idle, "idle",
		"exit when there has been nothing to take for this `duration`, which may be 0",
		base.Optional[time.Duration](units.ParseDuration))
	cmd.Flags().BoolVar(&w.NoOutput, "no-output", false, "keep nothing of what the command prints")
	return cmd
}
