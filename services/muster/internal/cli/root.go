// Package cli is the tree of commands. Each group of the help is a package below it, built on base.
package cli

import (
	"cmp"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/cli/act"
	"github.com/muster/muster/services/muster/internal/cli/alarms"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/cli/check"
	"github.com/muster/muster/services/muster/internal/cli/complete"
	"github.com/muster/muster/services/muster/internal/cli/data"
	"github.com/muster/muster/services/muster/internal/cli/join"
	"github.com/muster/muster/services/muster/internal/cli/look"
	"github.com/muster/muster/services/muster/internal/cli/mail"
	"github.com/muster/muster/services/muster/internal/cli/manage"
	"github.com/muster/muster/services/muster/internal/cli/operate"
	"github.com/muster/muster/services/muster/internal/cli/start"
	"github.com/muster/muster/services/muster/internal/cli/work"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
	"github.com/muster/muster/services/muster/internal/text"
)

// Root returns the whole tree of commands.
func Root() *cobra.Command {
	cobra.EnableCommandSorting = false // Help lists commands in the order that one meets them.
	root := &cobra.Command{
		Use:   "muster",
		Short: "Know which agents are alive, who holds what, and what happens when one dies",
		Example: `  muster up                                # in one terminal
  muster run --agent alice -- sleep 1000   # in another
  muster ls`,
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	g := base.AddGlobals(root)
	root.PersistentPreRunE = func(*cobra.Command, []string) error { return g.ExportAccess() }
	base.AddCommandGroup(root, "Start things:", start.Commands(g)...)
	base.AddCommandGroup(root, "Look:", look.Commands(g)...)
	base.AddCommandGroup(root, "Act inside a session:", act.Commands(g)...)
	base.AddCommandGroup(root, "Give and do work:", work.Commands(g)...)
	base.AddCommandGroup(root, "Send and receive:", mail.Commands(g)...)
	base.AddCommandGroup(root, "Join coding agents:", join.Commands(g)...)
	base.AddCommandGroup(root, "Manage detached runs:", manage.Commands(g)...)
	base.AddCommandGroup(root, "Operate:", operate.Commands(g)...)
	base.AddCommandGroup(root, "Be told of alarms:", alarms.Commands(g)...)
	base.AddCommandGroup(root, "Look after the data:", data.Commands(g)...)
	base.AddCommandGroup(root, "Check an installation:", check.Commands(g, root)...)
	complete.Add(g, root)
	refuseUnknownCommands(root)
	return root
}

// refuseUnknownCommands covers the places where cobra would print help and succeed.
func refuseUnknownCommands(root *cobra.Command) {
	root.InitDefaultHelpCmd()
	root.InitDefaultCompletionCmd()
	for _, cmd := range root.Commands() {
		switch {
		case cmd.Name() == "help":
			cmd.Args = func(_ *cobra.Command, args []string) error {
				_, _, err := root.Find(args)
				return err
			}
		case !cmd.Runnable():
			base.RequireSubcommand(cmd)
		}
	}
}

// Execute runs the command line and says what went wrong, if anything did.
func Execute(args []string) exit.Code {
	defer logpipe.Stderr.Flush()
	defer logpipe.Stdout.Flush()
	root, started := Root(), false
	prepare := root.PersistentPreRunE
	root.PersistentPreRunE = func(cmd *cobra.Command, args []string) error {
		err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return cmp.Or(err, prepare(cmd, args))
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if err == nil {
		return exit.OK
	}
	logpipe.Stderr.Flush() // The error comes last.
	code := exit.For(err)
	if message := units.Localize(err.Error(), time.Local); message != "" {
		for line := range strings.Lines("muster: " + message) {
			fmt.Fprintln(root.ErrOrStderr(), text.Safe(strings.TrimSuffix(strings.ReplaceAll(line, "\t", "  "), "\n")))
		}
	}
	_, answered := errors.AsType[*wire.Error](err)
	switch {
	case !started:
		fmt.Fprintf(root.ErrOrStderr(), "See: %s --help\n", cmd.CommandPath())
		return exit.Usage
	case code == exit.NoMesh && errors.Is(err, muster.ErrUnavailable) && !answered:
		fmt.Fprintln(root.ErrOrStderr(),
			"Start a mesh with: muster up\nTo use another, set --server or NATS_URL, and --fleet or MUSTER_FLEET.")
	}
	return code
}
