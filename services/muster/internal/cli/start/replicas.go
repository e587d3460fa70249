package start

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/host"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/fleetfile"
)

// outputFormat shows a replica's name and a line that it printed.
const outputFormat = "%s | %s\n"

// replicaHosting is what `host` and `up -f` share: the file, the signals, and the host that they steer.
type replicaHosting struct {
	cmd        *cobra.Command
	globals    *base.Globals
	path, name string
	say        func(message string)
	output     func(replica, line string)

	// The rest is set by begin. The first signal to stop ends ctx, and the second closes hurry.
	file    *fleetfile.File
	ctx     context.Context
	stop    context.CancelFunc
	hurry   chan struct{}
	stops   chan os.Signal
	hangups chan os.Signal
}

// preparation is done to a file before its agents are run. If it fails, the file is not used.
type preparation func(context.Context, *fleetfile.File) error

func replicaFlags(cmd *cobra.Command, g *base.Globals, fileUsage string) *replicaHosting {
	r := &replicaHosting{cmd: cmd, globals: g}
	cmd.Flags().StringVarP(&r.path, "file", "f", "", fileUsage)
	base.ParsedFlag(cmd, &r.name, "name", "this host's `name` in the agents' hosts lists (default: the hostname)",
		func(name string) (string, error) {
			if name == "" || len(name) > wire.MaxByBytes || name != strings.ToValidUTF8(name, "") {
				return "", fmt.Errorf("give a name in UTF-8, of at most %s", units.Size(wire.MaxByBytes))
			}
			return name, nil
		})
	return r
}

func (r *replicaHosting) wanted() bool { return r.cmd.Flags().Changed("file") }

// begin checks the whole file, and takes charge of the signals.
func (r *replicaHosting) begin() (err error) {
	if err := command.CheckSystem(); err != nil {
		return err
	}
	if r.name == "" {
		r.name, err = os.Hostname()
		if err != nil {
			return fmt.Errorf("give this host a name with --name: %w", err)
		}
	}
	r.path, err = parseFleetFilePath(r.path)
	if err != nil {
		return base.UsageError("%v", err)
	}
	r.file, err = r.read()
	if err != nil {
		return err
	}
	r.ctx, r.stop = context.WithCancel(r.cmd.Context())
	r.hurry, r.stops, r.hangups = make(chan struct{}), make(chan os.Signal, 2), make(chan os.Signal, 1)
	signal.Notify(r.stops, os.Interrupt, syscall.SIGTERM)
	signal.Notify(r.hangups, syscall.SIGHUP)
	go func() {
		<-r.stops
		r.stop()
		<-r.stops
		close(r.hurry)
	}()
	return nil
}

func (r *replicaHosting) read() (*fleetfile.File, error) {
	file, err := fleetfile.Read(r.path)
	if err != nil {
		return nil, err
	}
	if err := file.CheckPrograms(r.runs); err != nil {
		return nil, err
	}
	for _, agent := range file.Agents {
		for number := 0; r.runs(agent) && agent.Creds != "" && number < agent.Replicas; number++ {
			if _, err := link.ReadCreds(agent.Replica(number).Creds); err != nil {
				return nil, fmt.Errorf("agent %s: %w", agent.Name, err)
			}
		}
	}
	return file, nil
}

func (r *replicaHosting) runs(agent fleetfile.Agent) bool { return host.Runs(r.name, agent) }

// run hosts the replicas until a signal comes, and returns once they have stopped. Prepare may be nil.
func (r *replicaHosting) run(mesh muster.Config, prepare preparation) error {
	defer signal.Stop(r.stops)
	defer r.stop()
	if _, err := link.Access(mesh.Access).Options(mesh.Server, mesh.Creds); err != nil {
		return err
	}
	err := makeAbsolute(&mesh.Creds, &mesh.Access.CA, &mesh.Access.Cert, &mesh.Access.Key, &mesh.Access.NKey)
	if err != nil {
		return err
	}
	if prepare != nil {
		if err := prepare(r.ctx, r.file); r.ctx.Err() != nil {
			return nil
		} else if err != nil {
			return err
		}
	}
	reloads := make(chan []fleetfile.Agent)
	go r.reload(prepare, reloads)
	return host.Run(r.ctx, host.Config{
		Name: r.name, Mesh: mesh, Timeout: r.globals.Timeout, Agents: r.file.Agents, Reloads: reloads, Hurry: r.hurry,
		Say: r.say, Output: r.output,
	})
}

// reload sends the file's agents after each HUP, unless it is at fault.
func (r *replicaHosting) reload(prepare preparation, reloads chan<- []fleetfile.Agent) {
	for {
		select {
		case <-r.ctx.Done():
			return
		case <-r.hangups:
		}
		file, err := r.read()
		if err == nil && prepare != nil {
			err = prepare(r.ctx, file)
		}
		if err != nil {
			for line := range strings.SplitSeq(err.Error(), "\n") {
				r.say(line)
			}
			r.say("did not reload " + r.path + ", so everything runs on as it was")
			continue
		}
		select {
		case <-r.ctx.Done():
		case reloads <- file.Agents:
			r.say("reloaded " + r.path)
		}
	}
}

// makeAbsolute is for paths that replicas use from their own directories. It leaves empty ones alone.
func makeAbsolute(paths ...*string) (err error) {
	for _, path := range paths {
		if *path != "" {
			absolute, failed := filepath.Abs(*path)
			*path, err = absolute, errors.Join(err, failed)
		}
	}
	return err
}
