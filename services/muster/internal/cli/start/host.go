package start

import (
	"errors"
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/agent/detach"
	"github.com/muster/muster/services/muster/internal/agent/host"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/logpipe"
)

const hostHelp = `Keep this machine's share of a fleet file's agents running, in the foreground.

Run it on as many machines as you like, with the same file. They share the replicas
out, and take up those of one that dies. It waits for a mesh that is not there yet,
and does not apply the file: muster apply does.

Replicas' output is printed here. Name one as AGENT/NUMBER to attach, logs or retire.
One that is retired or killed starts again after a grace; freeze keeps an agent down.

HUP reads the file again, and restarts only what has changed. TERM or Ctrl-C lets
running jobs finish within their stop timeout, and hands the replicas over. A second
one hurries.

Each replica gets MUSTER_REPLICA, and finds this binary as muster. A worker or a
listener holds its agent's lease between jobs too. Its stall only raises an alarm,
whereas an item's also stops the attempt.`

func hostCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:     "host -f FILE",
		Short:   "Keep this machine's share of a fleet file's agents running",
		Long:    hostHelp,
		Example: "  muster host -f muster.toml\n  muster host -f muster.toml --name build-1 --server nats://mesh:4222",
	}
	r := replicaFlags(cmd, g, "the fleet `file`, such as muster init writes")
	cmd.Args = func(cmd *cobra.Command, args []string) error {
		switch {
		case detach.IsSupervisor(): // Its argument is only for ps to show.
			return nil
		case !r.wanted():
			return errors.New("name the fleet file with -f FILE; muster init writes one")
		}
		return base.ExactArgs(0)(cmd, args)
	}
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if detach.IsSupervisor() {
			return host.Supervise(cmd.Context())
		}
		mesh, err := g.Config()
		if err != nil {
			return err
		}
		if err := r.begin(); err != nil {
			return err
		}
		outliveReaders(cmd)
		r.say = func(message string) { logpipe.Say("%s", message) }
		r.output = func(replica, line string) { fmt.Fprintf(cmd.OutOrStdout(), outputFormat, replica, line) }
		return r.run(mesh, nil)
	}
	return cmd
}
