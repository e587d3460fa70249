package start

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/fleetfile"
	"github.com/muster/muster/services/muster/internal/render"
)

const applyHelp = `Make the fleet's queues, schedules, expectations, budgets and channels match a fleet file.

The file is checked whole first, and each mistake is named with its line. So is a
missing directory or program of an agent that has no hosts list. Then all changes
are made, or none. It removes only entries of the file's own name, takes over one
that was set by hand, refuses one that another name owns, and never lifts a pause.
It starts no agent: muster host does.
The limit is %d entries and %s.

Exit codes: 0 once the fleet matches, 1 if --check finds a difference or the mesh
refuses, and 64 for a mistake in the file.`

func applyCommand(g *base.Globals) *cobra.Command {
	var a application
	cmd := &cobra.Command{
		Use:     "apply -f FILE [--check]",
		Short:   "Make the fleet's queues, schedules, expectations, budgets and channels match a file",
		Long:    fmt.Sprintf(applyHelp, wire.MaxDeclared, units.Size(fleetfile.MaxBytes)),
		Example: "  muster apply -f muster.toml --check\n  muster apply -f muster.toml",
		Args:    cobra.MatchAll(base.ExactArgs(0), a.read),
	}
	cmd.Flags().StringVarP(&a.path, "file", "f", "", "the fleet `file`, such as muster init writes")
	cmd.Flags().BoolVar(&a.check, "check", false, "change nothing: print the difference, and exit 1 if there is one")
	base.OrderFlags(cmd, &a.order)
	return base.OperatorOnly(base.ClientCommand(g, cmd, a.run))
}

// application is one run of apply.
type application struct {
	path  string
	check bool
	order wire.Order
	file  *fleetfile.File
}

func (a *application) read(cmd *cobra.Command, _ []string) error {
	if !cmd.Flags().Changed("file") {
		return errors.New("name the fleet file with -f FILE; muster init writes one")
	}
	path, err := parseFleetFilePath(a.path)
	if err != nil {
		return err
	}
	a.file, err = fleetfile.Read(path)
	if err != nil {
		return err
	}
	a.file.Declaration.CheckOnly = a.check
	return a.file.CheckPrograms(func(agent fleetfile.Agent) bool { return len(agent.Hosts) == 0 })
}

func (a *application) run(ctx context.Context, in *base.Invocation) error {
	ctx, cancel := in.Bound(ctx, timeToApply(a.file))
	defer cancel()
	reply, err := applyFile(ctx, in.Client, a.file, a.order)
	if err != nil {
		return err
	}
	if reply.Paused > 0 && !in.JSON {
		in.Notice(render.PausedSchedules(reply.Paused))
	}
	if !a.check {
		return base.PrintReply(in, reply, (*render.Screen).Applied)
	}
	err = base.PrintReply(in, reply, (*render.Screen).Differences)
	if err == nil && len(reply.Differences)+reply.Omitted > 0 {
		return exit.Error{Code: exit.Failed}
	}
	return err
}

// applyFile sends a file's declaration, and names the line of an entry that is refused. The caller bounds ctx, with
// [timeToApply] on top of its usual timeout.
func applyFile(
	ctx context.Context, client *muster.Client, file *fleetfile.File, order wire.Order,
) (wire.ApplyReply, error) {
	reply, err := client.Apply(ctx, order, file.Declaration)
	return reply, file.Locate(err)
}

// timeToApply is how much longer than any other request a file may take: about two minutes for the largest.
func timeToApply(file *fleetfile.File) time.Duration {
	return time.Duration(len(file.Declaration.Entries))*time.Millisecond + time.Duration(file.Bytes)*time.Microsecond
}
