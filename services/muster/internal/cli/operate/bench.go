package operate

import (
	"fmt"
	"io"
	"os"
	"os/signal"
	"strings"
	"syscall"
	"time"

	"github.com/spf13/cobra"
	"golang.org/x/term"

	"github.com/muster/muster/pkg/muster/load"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
	"github.com/muster/muster/services/muster/internal/sizing"
)

func benchCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "bench",
		Short: "Measure what a NATS server or cluster can carry",
		Long: "Measure what a NATS server or cluster can carry.\n\nIt hosts a scratch fleet in this process, " +
			"loads it as hard as it can, and removes it.\n" +
			"Other fleets' data is untouched, but they share the servers, and will be slower meanwhile.",
		Args: cobra.NoArgs,
	}
	plan := sizing.Plan{Replicas: 1, Sessions: 20_000, Length: 3 * time.Second, Patience: 30 * time.Second}
	base.ParsedFlag(cmd, &plan.Replicas, "replicas", "`number` of servers that store the scratch fleet (default 1)",
		base.WholeNumber(1, 5))
	base.ParsedFlag(cmd, &plan.Sessions, "sessions", "`number` of sessions to open (default 20000)",
		base.WholeNumber(1, 10_000_000))
	base.ParsedFlag(cmd, &plan.Length, "time", "`duration` of each measurement (default 3s)", units.ParseDuration)
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) (err error) {
		plan.Connection, err = g.Config()
		if err != nil {
			return err
		}
		if plan.Length < time.Millisecond {
			return wire.Errorf(wire.CodeInvalid, "--time must be at least 1ms")
		}
		ctx, stop := signal.NotifyContext(cmd.Context(), os.Interrupt, syscall.SIGTERM)
		defer stop()
		bar := progressBar{out: cmd.ErrOrStderr(), redraw: term.IsTerminal(int(os.Stderr.Fd()))}
		plan.Starting = bar.show
		result, err := sizing.Run(ctx, plan)
		bar.clear()
		if err != nil {
			return err
		}
		if *asJSON {
			return render.JSON(cmd.OutOrStdout(), result)
		}
		_, err = fmt.Fprintf(cmd.OutOrStdout(),
			"Sessions opened                  %8.0f/s\nBeats answered                   %8.0f/s\n"+
				"Acquire + release, %d clients   %8.0f/s\nAcquire + release, one client    %10s\n",
			result.OpensPerSecond, result.BeatsPerSecond, load.Clients, result.PairsPerSecond,
			units.Duration(time.Duration(result.PairMedianMicros)*time.Microsecond))
		return err
	}
	return cmd
}

// progressBar is redrawn on a terminal, and is a line for each step elsewhere.
type progressBar struct {
	out    io.Writer
	redraw bool
}

func (b progressBar) show(step int) {
	const width = 6
	b.clear()
	fmt.Fprintf(b.out, "[%-*s] %d/%d %s", width*len(sizing.Steps), strings.Repeat("#", width*step), step+1,
		len(sizing.Steps), sizing.Steps[step])
	if !b.redraw {
		fmt.Fprintln(b.out)
	}
}

func (b progressBar) clear() {
	if b.redraw {
		fmt.Fprint(b.out, "\r\x1b[K")
	}
}
