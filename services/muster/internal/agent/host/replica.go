package host

import (
	"cmp"
	"context"
	"encoding/gob"
	"fmt"
	"os"
	"path/filepath"
	"strconv"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/detach"
	"github.com/muster/muster/services/muster/internal/agent/detach/runs"
	"github.com/muster/muster/services/muster/internal/agent/jobs"
	"github.com/muster/muster/services/muster/internal/agent/run"
	"github.com/muster/muster/services/muster/internal/agent/session"
)

// Supervise is the whole life of a process that a host has started for a replica.
func Supervise(ctx context.Context) error {
	ties := detach.HostTies()
	orders := gob.NewDecoder(ties.Orders)
	var a assignment
	if err := orders.Decode(&a); err != nil {
		return fmt.Errorf("read what the host has assigned: %w", err)
	}
	ctx, t := newTenant(ctx, a, ties.Reports)
	go t.obey(orders)
	config := session.Config{
		Mesh:  muster.Config{Server: a.Server, Fleet: a.Fleet, Creds: a.Agent.Creds, Access: a.Access},
		Agent: a.Agent.Name, Stall: a.Agent.Stall, Restart: a.Agent.Restart,
		Wait: session.Forever, Timeout: a.Timeout, Replica: t,
	}
	work := func(supervisor session.Supervisor, record *runs.Run) error {
		if err := a.export(record); err != nil {
			return err
		}
		// The agent's variables count, so its commands must be told of what they add.
		mesh, err := link.Resolve(link.Target{Server: a.Server, Creds: a.Agent.Creds, Access: link.Access(a.Access)}, "")
		if err != nil {
			return err
		}
		config.Mesh.Creds, config.Mesh.Access = mesh.Creds, muster.Access(mesh.Access)
		config.Supervisor = supervisor
		if len(a.Agent.Lease) > 0 && !awaitSurvivors(t.stopping, config, a.Number) {
			return nil
		}
		return a.run(ctx, t.stopping, config)
	}
	return detach.SuperviseReplica(config, a.Number, ties.Output, work)
}

// run does what run, work serve or inbox listen would. Once stopping has ended, only a job is waited for.
func (a assignment) run(ctx, stopping context.Context, config session.Config) error {
	program := command.Program{Args: a.Agent.Command, StopTimeout: a.Agent.StopTimeout}
	sharing := wire.Sharing{Slots: a.Agent.Slots, Shared: a.Agent.Shared}
	server := jobs.Config{
		Config: config, Program: program, Resources: a.Agent.Lease, Sharing: sharing, Drain: stopping.Done(),
	}
	switch {
	case a.Agent.Queue != "":
		return jobs.Serve(ctx, server, (&jobs.Worker{Queue: a.Agent.Queue, Preset: a.Agent.Preset}).Loop)
	case a.Agent.Listen:
		return jobs.Serve(ctx, server, jobs.Listener(nil))
	}
	return run.Run(stopping, run.Config{Config: config, Program: program, Resources: a.Agent.Lease, Sharing: sharing})
}

// export sets the variables that commands inherit. That must come after the record is made, which they could move.
func (a assignment) export(record *runs.Run) error {
	bin, err := record.Install("muster", executable())
	for name, value := range a.Agent.Env {
		err = cmp.Or(err, os.Setenv(name, value))
	}
	if rest := os.Getenv("PATH"); rest != "" {
		bin += string(filepath.ListSeparator) + rest
	}
	err = cmp.Or(err, os.Setenv("PATH", bin), os.Setenv("MUSTER_REPLICA", strconv.Itoa(a.Number)))
	if err != nil {
		return fmt.Errorf("prepare the command's environment: %w", err)
	}
	return nil
}

// executable returns a path to this very program, which on Linux outlasts the removal of its file.
func executable() string {
	path := fmt.Sprintf("/proc/%d/exe", os.Getpid())
	if _, err := os.Stat(path); err != nil {
		path, _ = os.Executable() // It was just found, or this process could not have been started.
	}
	return path
}
