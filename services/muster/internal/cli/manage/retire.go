package manage

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/agent/detach/runs"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

const retireHelp = `Ask an agent, or one session, to stop and sign out, and wait until it has.

This is the graceful kill, from any machine. A run stops its command and all that
it started, closes its viewers, signs out with no alarm and does not restart.
The agent may be started again afterwards; to prevent that, use: muster freeze AGENT
Name one of a host's replicas as AGENT/NUMBER. Hosts start it again after a grace.

Inside a session, an agent needs only its own credentials to retire a descendant
session. A whole agent needs an operator's.`

// retirement is one run of retire.
type retirement struct {
	target runTarget
	order  wire.Order
	wait   time.Duration
	// local are the running detached runs of this machine that it concerns.
	local []*runs.Run
}

func retireCommand(g *base.Globals) *cobra.Command {
	r := retirement{wait: 30 * time.Second}
	cmd := &cobra.Command{
		Use:   "retire AGENT|SESSION",
		Short: "Ask an agent or a session to stop and sign out",
		Long:  retireHelp,
		Args:  base.OneArg(&r.target, parseRunTarget),
	}
	base.OrderFlags(cmd, &r.order)
	base.ParsedFlag(cmd, &r.wait, "wait", "wait this `duration` for the sign-out; 0 only asks (default 30s)",
		units.ParseDuration)
	ask := base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		return r.retire(ctx, g, in)
	}).RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		err := ask(cmd, args)
		if errors.Is(err, muster.ErrUnavailable) && r.local == nil {
			return errors.Join(err, r.withoutMesh(cmd.Context(), g))
		}
		return err
	}
	return cmd
}

func (r *retirement) retire(ctx context.Context, g *base.Globals, in *base.Invocation) error {
	named, reply, err := r.ask(ctx, in)
	between := errors.Is(err, muster.ErrNotLive) || errors.Is(err, muster.ErrNotFound)
	if err != nil && !between {
		return err
	}
	// A run that is between sessions has none to be told through.
	r.stopLocal(g, named.ID == "" || between, append(slices.Clone(reply.Sessions), named)...)
	switch {
	case err == nil || len(r.local) > 0:
	case r.target.replica != nil:
		return r.target.notHosted()
	case named.ID != "":
		return fmt.Errorf("%w; if its run is waiting to restart, use: muster retire %s", err, named.Agent)
	default:
		return wire.Errorf(wire.CodeNotFound,
			"no agent or session matches %q; `muster ls` lists the live ones", r.target)
	}

	ctx, cancel := context.WithTimeout(ctx, r.wait)
	defer cancel()
	unknown := awaitSessionEnds(ctx, in, reply.Sessions)
	lingering := r.awaitLocal(ctx)
	if err := base.PrintReply(in, reply, r.show); err != nil || r.wait == 0 {
		return err
	}
	if late := slices.IndexFunc(reply.Sessions, wire.Session.Live); late >= 0 {
		return cmp.Or(unknown,
			fmt.Errorf(
				"no sign-out came within %s: the owner is still stopping, or ignores the request; "+
					"to end the session, use: muster kill %s",
				units.Duration(r.wait), reply.Sessions[late].ID.Short()))
	}
	return lingering
}

// ask retires the agent of that name or, if there is none, the session, which it also returns.
func (r *retirement) ask(
	ctx context.Context, in *base.Invocation,
) (named wire.Session, reply wire.SessionsReply, err error) {
	bounded, cancel := in.Bound(ctx, 0)
	defer cancel()
	var denied error
	if r.target.agent != "" && r.target.replica == nil {
		reply, err = in.Retire(bounded, wire.RetireRequest{Order: r.order, Agent: r.target.agent})
		if errors.Is(err, muster.ErrDenied) { // The end of a session's id also reads as an agent's name.
			denied = fmt.Errorf("only an operator retires a whole agent; name a session instead: %w", err)
		}
		if denied == nil && !errors.Is(err, muster.ErrNotFound) || r.target.session == nil {
			return named, reply, cmp.Or(denied, err)
		}
	}
	if r.target.replica != nil {
		named, err = r.target.holder(bounded, in.Client)
	} else {
		named, err = in.FindSession(bounded, *r.target.session)
	}
	if errors.Is(err, muster.ErrNotFound) {
		err = cmp.Or(denied, err)
	}
	if err != nil {
		return named, reply, err
	}
	reply, err = base.OrderSession(ctx, in, func(ctx context.Context, as base.Authority) (wire.SessionsReply, error) {
		return as.Retire(ctx, wire.RetireRequest{Order: r.order, Session: named.ID})
	})
	return named, reply, err
}

// stopLocal tells the supervisors of these sessions to stop, and with byName also those that the target names.
func (r *retirement) stopLocal(g *base.Globals, byName bool, sessions ...wire.Session) {
	all, _ := runs.List() // With no records, there is nobody here to tell.
	mesh, _ := g.Config() // A bad fleet has been refused already.
	concerned := runsOf(all, sessions...)
	if byName {
		concerned = append(concerned, r.target.among(all, mesh)...)
	}
	r.local = runsWhere(all, func(run *runs.Run) bool { return slices.Contains(concerned, run) && run.Running() })
	for _, run := range r.local {
		run.Supervisor.Terminate()
	}
}

// withoutMesh stops what it can reach by itself, and says so as an error, since that is not all that was asked.
func (r *retirement) withoutMesh(ctx context.Context, g *base.Globals) error {
	r.stopLocal(g, true)
	if len(r.local) == 0 {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, r.wait)
	defer cancel()
	return cmp.Or(r.awaitLocal(ctx),
		fmt.Errorf(
			"stopped what ran detached as %s on this machine, but it could not sign out, and no other was asked",
			r.target))
}

func (r *retirement) awaitLocal(ctx context.Context) error {
	for _, run := range r.local {
		for run.Running() {
			if !link.Sleep(ctx, 10*time.Millisecond) {
				return fmt.Errorf(
					"the supervisor of %s, process %d, is still stopping; follow it with: muster logs -f %s",
					run.Agent, run.Supervisor.PID, r.target)
			}
		}
	}
	return nil
}

// awaitSessionEnds keeps sessions current until they, or ctx, have ended. It fails if the mesh's last word is missing.
func awaitSessionEnds(ctx context.Context, in *base.Invocation, sessions []wire.Session) (err error) {
	for delays := link.Backoff(500 * time.Millisecond); slices.ContainsFunc(sessions, wire.Session.Live) &&
		link.Sleep(ctx, delays.NextBackOff()); {
		for i, session := range sessions {
			if !session.Live() {
				continue
			}
			bounded, cancel := in.Bound(context.WithoutCancel(ctx), 0)
			session, err = in.FindSession(bounded, wire.SessionRequest{Session: session.ID, Agent: session.Agent})
			cancel()
			if err != nil {
				break
			}
			sessions[i] = session
		}
	}
	return err
}

func (r *retirement) show(screen *render.Screen, reply wire.SessionsReply) {
	for _, session := range reply.Sessions {
		switch session.Reason {
		case "":
			screen.Line("Asked session %s of %s to retire.", session.ID.Short(), session.Agent)
		case wire.ReasonSignedOut:
			screen.Line("Retired session %s of %s.", session.ID.Short(), session.Agent)
		default:
			screen.Line("Session %s of %s ended as %s before it could retire.", session.ID.Short(), session.Agent,
				session.Reason)
		}
	}
	isReplica := func(s wire.Session) bool { return s.Labels[session.ReplicaLabel] != "" }
	if i := slices.IndexFunc(reply.Sessions, isReplica); i >= 0 {
		replica := reply.Sessions[i]
		screen.Line("Hosts start a replica again after %s, unless it has restart = false. "+
			"To keep the agent down, use: muster freeze %s", units.Duration(replica.Grace.Duration()), replica.Agent)
	}
	if reply.Omitted > 0 {
		screen.Line("Asked %d more, without waiting for them.", reply.Omitted)
	}
	waiting := runsWhere(r.local, func(run *runs.Run) bool {
		return !slices.Contains(runsOf(r.local, reply.Sessions...), run)
	})
	for _, run := range waiting {
		screen.Line("Retired a run of %s that had no session.", run.Agent)
	}
	if len(reply.Sessions)+len(waiting) == 0 {
		screen.Line("Agent %s has no live session. Any run of it that is waiting to restart will not.", r.target)
	}
}
