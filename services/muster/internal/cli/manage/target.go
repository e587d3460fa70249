package manage

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/detach/runs"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/cli/base"
)

// leastSuffix keeps a mistyped name such as "db" from being taken for the end of some session's id.
const leastSuffix = 4

// runTarget is an argument that names a replica, an agent or, failing that, a session.
type runTarget struct {
	typed string
	agent wire.Agent
	// replica is nil unless the argument is AGENT/NUMBER.
	replica *int
	// session is nil if the argument cannot be one.
	session *wire.SessionRequest
}

func parseRunTarget(s string) (t runTarget, err error) {
	t.typed = strings.ToLower(s)
	if agent, digits, cut := strings.Cut(s, "/"); cut {
		number, err := strconv.ParseUint(digits, 10, 16)
		if err != nil {
			return t, fmt.Errorf("%q is no replica; name one as AGENT/NUMBER, such as builder/0", s)
		}
		t.replica = new(int(number))
		t.agent, err = wire.ParseAgent(agent)
		return t, err
	}
	if session, err := base.ParseSessionSuffix(t.typed); err == nil && len(s) >= leastSuffix {
		t.session = &session
	}
	t.agent, err = wire.ParseAgent(s)
	if t.session != nil {
		return t, nil
	}
	return t, err
}

func (t runTarget) String() string { return t.typed }

// among returns those of this machine's runs that it names, with no help from the mesh.
func (t runTarget) among(all []*runs.Run, mesh muster.Config) []*runs.Run {
	named := runsWhere(all, func(r *runs.Run) bool {
		return r.In(mesh) && r.Agent == t.agent && (t.replica == nil || r.Replica != nil && *r.Replica == *t.replica)
	})
	if len(named) > 0 || t.session == nil {
		return named
	}
	return runsWhere(all, func(r *runs.Run) bool {
		return r.In(mesh) && slices.ContainsFunc(r.Sessions, func(id wire.SessionID) bool {
			return strings.HasSuffix(string(id), t.typed)
		})
	})
}

func runsWhere(all []*runs.Run, keep func(*runs.Run) bool) []*runs.Run {
	return slices.DeleteFunc(slices.Clone(all), func(r *runs.Run) bool { return !keep(r) })
}

// runsOf returns the runs that had one of these sessions, however their server was spelt.
func runsOf(all []*runs.Run, sessions ...wire.Session) []*runs.Run {
	return runsWhere(all, func(r *runs.Run) bool {
		return r.Seat != "" && slices.ContainsFunc(sessions, func(s wire.Session) bool {
			return s.Agent == r.Agent && s.Seat == r.Seat
		})
	})
}

// find returns the one run that is meant: the one that is running, or else the last to start.
func (t runTarget) find(ctx context.Context, g *base.Globals) (*runs.Run, error) {
	if err := command.CheckSystem(); err != nil {
		return nil, err
	}
	mesh, err := g.Config()
	if err != nil {
		return nil, err
	}
	all, err := runs.List()
	if err != nil {
		return nil, err
	}
	found := t.among(all, mesh)
	if !slices.ContainsFunc(found, (*runs.Run).Running) {
		// It may be running elsewhere, and then an old log here would mislead.
		session, err := t.ask(ctx, g, len(found) > 0)
		switch here := runsOf(all, session); {
		case len(here) > 0:
			found = here
		case err == nil && (session.Live() || len(found) == 0):
			return nil, notHere(session)
		case len(found) == 0 && errors.Is(err, muster.ErrNotFound) && t.replica != nil:
			return nil, t.notHosted()
		case len(found) == 0 && errors.Is(err, muster.ErrNotFound):
			return nil, fmt.Errorf(
				"no agent or session matches %q; start one with: muster run --detach --agent NAME -- COMMAND", t)
		case len(found) == 0:
			return nil, fmt.Errorf(
				"no detached run on this machine matches %q, and the mesh could not say where one is: %w", t, err)
		}
	}
	running := runsWhere(found, (*runs.Run).Running)
	if len(running) > 1 {
		return nil, t.ambiguous(running)
	}
	return append(running, found...)[0], nil
}

// ambiguous lists what to type instead.
func (t runTarget) ambiguous(running []*runs.Run) error {
	var sessions, replicas []string
	for _, r := range running {
		sessions = append(sessions, r.Session().Short())
		if r.Replica != nil {
			replicas = append(replicas, fmt.Sprintf("%s/%d", r.Agent, *r.Replica))
		}
	}
	if replicas = slices.Compact(slices.Sorted(slices.Values(replicas))); len(replicas) == len(running) {
		return fmt.Errorf("%q matches %d replicas; name one: %s", t, len(running), strings.Join(replicas, ", "))
	}
	return fmt.Errorf("%q matches %d detached runs; name one of their sessions: %s", t, len(running),
		strings.Join(sessions, ", "))
}

// holder returns the session that runs the replica that it names.
func (t runTarget) holder(ctx context.Context, client *muster.Client) (wire.Session, error) {
	place := session.Place(t.agent, *t.replica)
	holders, err := client.Holders(ctx, place)
	if err != nil {
		return wire.Session{}, err
	}
	for _, lease := range holders.Leases {
		if lease.Agent == t.agent && slices.Contains(lease.Resources, place) {
			return client.FindSession(ctx, wire.SessionRequest{Session: lease.Session})
		}
	}
	return wire.Session{}, muster.ErrNotFound
}

// ask returns the session that it names, or the agent's latest, with a live one
// first. If the caller has something to show without it, it does not wait long.
func (t runTarget) ask(ctx context.Context, g *base.Globals, optional bool) (wire.Session, error) {
	timeout := g.Timeout
	if optional {
		timeout = min(timeout, time.Second)
	}
	ctx, cancel := context.WithTimeout(ctx, timeout)
	defer cancel()
	client, err := g.Connect(ctx)
	if err != nil {
		return wire.Session{}, err
	}
	defer client.Close()
	if t.replica != nil {
		return t.holder(ctx, client)
	}
	if t.agent != "" {
		history, err := client.History(ctx, wire.HistoryRequest{Agent: t.agent})
		if len(history.Sessions) > 0 {
			return history.Sessions[max(slices.IndexFunc(history.Sessions, wire.Session.Live), 0)], nil
		}
		if err != nil && !errors.Is(err, muster.ErrNotFound) {
			return wire.Session{}, err
		}
	}
	if t.session == nil {
		return wire.Session{}, muster.ErrNotFound
	}
	return client.FindSession(ctx, *t.session)
}

func (t runTarget) notHosted() error {
	return wire.Errorf(wire.CodeNotFound, "no host runs replica %s; `muster lease ls` lists those that run", t)
}

// notHere explains why this machine has no run for a session.
func notHere(found wire.Session) error {
	which := fmt.Sprintf("session %s of %s", found.ID.Short(), found.Agent)
	here, _ := os.Hostname()
	switch host := found.Labels["host"]; {
	case found.Labels[session.DetachedLabel] == "" && host == "":
		return fmt.Errorf("%s was not started by run --detach, so it has no terminal or log to show", which)
	case found.Labels[session.DetachedLabel] == "":
		return fmt.Errorf("%s, on host %s, was not started by run --detach, so it has no terminal or log to show",
			which, host)
	case host != here:
		return fmt.Errorf("%s was started on host %s; do this there", which, host)
	default:
		return fmt.Errorf(
			"%s was started on this host, %s, but its supervisor is gone, or has another user or XDG_STATE_HOME",
			which, host)
	}
}
