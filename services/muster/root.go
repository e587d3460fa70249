package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/logpipe"
	"github.com/muster/muster/services/muster/internal/text"
	"github.com/muster/muster/services/muster/internal/units"
)

const defaultTimeout = 5 * time.Second

// globals are the flags that every command takes.
type globals struct {
	server  string
	creds   string
	fleet   string
	access  muster.Access
	timeout time.Duration
	// timeoutGiven tells --timeout from its default.
	timeoutGiven bool
}

// config returns the connection that the flags, then the environment, then the defaults name.
func (g *globals) config() (muster.Config, error) {
	fleet, err := wire.ParseFleet(cmp.Or(g.fleet, os.Getenv("MUSTER_FLEET"), string(wire.DefaultFleet)))
	return muster.Config{
		Server: cmp.Or(g.server, os.Getenv("NATS_URL"), nats.DefaultURL),
		Creds:  cmp.Or(g.creds, os.Getenv("NATS_CREDS")),
		Access: g.access.OrEnvironment(),
		Fleet:  fleet,
	}, err
}

// exportAccess hands the TLS files and the inbox prefix down to any command that this one starts, which may change directory.
func (g *globals) exportAccess() (err error) {
	access := g.access.OrEnvironment()
	for name, path := range map[string]string{"NATS_CA": access.CA, "NATS_CERT": access.Cert, "NATS_KEY": access.Key} {
		if absolute, failed := filepath.Abs(path); path != "" {
			err = cmp.Or(err, failed, os.Setenv(name, absolute))
		}
	}
	if access.InboxPrefix != "" {
		err = cmp.Or(err, os.Setenv("MUSTER_INBOX_PREFIX", access.InboxPrefix))
	}
	return err
}

func (g *globals) setTimeout(value string) (err error) {
	g.timeoutGiven = true
	if g.timeout, err = units.ParseDuration(value); err == nil && g.timeout == 0 {
		return errors.New("give a duration above zero, such as 5s")
	}
	return err
}

func (g *globals) connect(ctx context.Context) (*muster.Client, error) {
	config, err := g.config()
	if err != nil {
		return nil, err
	}
	ctx, cancel := context.WithTimeout(ctx, g.timeout)
	defer cancel()
	return muster.Connect(ctx, config)
}

func rootCommand(g *globals) *cobra.Command {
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
	flags := root.PersistentFlags()
	flags.StringVar(&g.server, "server", "", "NATS `URL`s, with commas (default $NATS_URL, then "+nats.DefaultURL+")")
	flags.StringVar(&g.creds, "creds", "", "NATS credentials `file` (default $NATS_CREDS)")
	flags.StringVar(&g.fleet, "fleet", "", "fleet `name` (default $MUSTER_FLEET, then \"default\")")
	flags.StringVar(&g.access.CA, "tls-ca", "", "`file` of the authority that signed the other side's certificate (default $NATS_CA)")
	flags.StringVar(&g.access.Cert, "tls-cert", "", "`file` of this side's certificate (default $NATS_CERT)")
	flags.StringVar(&g.access.Key, "tls-key", "", "`file` of that certificate's key (default $NATS_KEY)")
	flags.StringVar(&g.access.InboxPrefix, "inbox-prefix", "", "`prefix` of reply subjects (default $MUSTER_INBOX_PREFIX, then what --creds allows)")
	flags.Func("timeout", "`duration` to wait for the mesh to answer (default "+defaultTimeout.String()+")", g.setTimeout)
	addCommandGroup(root, "Start things:", upCommand(g), serveCommand(g), runCommand(g), bridgeCommand(g))
	addCommandGroup(root, "Look:", lsCommand(g), watchCommand(g), historyCommand(g), logCommand(g), alarmsCommand(g), statusCommand(g))
	addCommandGroup(root, "Act inside a session:", beatCommand(g), leaseCommand(g), claimCommand(g), recordCommand(g))
	addCommandGroup(root, "Give and do work:", workCommand(g), effectCommand(g), monitorCommand(g), budgetCommand(g), shouldRunCommand(g))
	addCommandGroup(root, "Send and receive:", inboxCommands(g)...)
	addCommandGroup(root, "Join coding agents:", setupCommand(g), mcpCommand(g), hookCommand(g))
	addCommandGroup(root, "Manage detached runs:", managedCommands(g)...)
	addCommandGroup(root, "Operate:", killCommand(g), freezeCommand(g), unfreezeCommand(g), settingsCommand(g), credsCommand(g), benchCommand(g))
	addCommandGroup(root, "Be told of alarms:", notifyCommands(g)...)
	addCommandGroup(root, "Look after the data:", backupCommand(g), restoreCommand(g), repairCommand(g), verifyCommand(g))
	addCommandGroup(root, "Check an installation:", doctorCommand(g), versionCommand(root))
	addCompletions(g, root)
	refuseUnknownCommands(root)
	return root
}

func addCommandGroup(root *cobra.Command, title string, commands ...*cobra.Command) {
	root.AddGroup(&cobra.Group{ID: title, Title: title})
	for _, cmd := range commands {
		cmd.GroupID = title
		root.AddCommand(cmd)
	}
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
			requireSubcommand(cmd)
		}
	}
}

// outliveReaders is for a command that only logs: it carries on if its output is closed, or nobody reads it.
func outliveReaders(cmd *cobra.Command) {
	logpipe.SurviveClosed()
	cmd.Root().SetOut(logpipe.Stdout)
	cmd.Root().SetErr(logpipe.Stderr)
}

// execute runs the command line and says what went wrong, if anything did.
func execute(args []string) exit.Code {
	g := &globals{timeout: defaultTimeout}
	root, started := rootCommand(g), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return cmp.Or(err, g.exportAccess())
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if err == nil {
		return exit.OK
	}
	logpipe.Stderr.Flush() // The error comes last.
	code := exit.For(err)
	if message := err.Error(); message != "" {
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
		fmt.Fprintln(root.ErrOrStderr(), "Start a mesh with: muster up\nTo use another, set --server or NATS_URL, and --fleet or MUSTER_FLEET.")
	}
	return code
}
