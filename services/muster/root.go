package main

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/text"
)

// globals are the flags that every command takes.
type globals struct {
	server  string
	creds   string
	fleet   string
	timeout time.Duration
}

// config returns the connection that the flags, then the environment, then the defaults name.
func (g *globals) config() (muster.Config, error) {
	fleet, err := wire.ParseFleet(cmp.Or(g.fleet, os.Getenv("MUSTER_FLEET"), string(wire.DefaultFleet)))
	return muster.Config{
		Server: cmp.Or(g.server, os.Getenv("NATS_URL"), nats.DefaultURL),
		Creds:  cmp.Or(g.creds, os.Getenv("NATS_CREDS")),
		Fleet:  fleet,
	}, err
}

func (g *globals) connect(ctx context.Context) (*muster.Client, error) {
	config, err := g.config()
	if err != nil {
		return nil, err
	}
	return muster.Connect(ctx, config)
}

func rootCommand() *cobra.Command {
	g := &globals{}
	root := &cobra.Command{
		Use:           "muster",
		Short:         "Know which agents are alive, who holds what, and what happens when one dies",
		SilenceUsage:  true,
		SilenceErrors: true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&g.server, "server", "", "NATS `URL`s, with commas (default $NATS_URL, then "+nats.DefaultURL+")")
	flags.StringVar(&g.creds, "creds", "", "NATS credentials `file` (default $NATS_CREDS)")
	flags.StringVar(&g.fleet, "fleet", "", "fleet `name` (default $MUSTER_FLEET, then \"default\")")
	flags.DurationVar(&g.timeout, "timeout", 5*time.Second, "how long to wait for the mesh to answer")
	root.AddCommand(runCommand(g))
	return root
}

// execute runs the command line and says what went wrong, if anything did.
func execute(args []string) exit.Code {
	root, started := rootCommand(), false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		err := cmp.Or(cmd.ValidateRequiredFlags(), cmd.ValidateFlagGroups())
		started = err == nil
		return err
	}
	root.SetArgs(args)
	cmd, err := root.ExecuteC()
	if err == nil {
		return exit.OK
	}
	code := exit.For(err)
	if message := err.Error(); message != "" {
		for line := range strings.Lines("muster: " + message) {
			fmt.Fprintln(os.Stderr, text.Safe(strings.TrimSuffix(strings.ReplaceAll(line, "\t", "  "), "\n")))
		}
	}
	switch {
	case !started:
		fmt.Fprintf(os.Stderr, "See: %s --help\n", cmd.CommandPath())
		return exit.Usage
	case code == exit.NoMesh && errors.Is(err, muster.ErrUnavailable):
		fmt.Fprintln(os.Stderr, "Start a mesh with: muster up\nTo use another, set --server or NATS_URL, and --fleet or MUSTER_FLEET.")
	}
	return code
}
