package host

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"sync"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/fleetfile"
)

// hurriedStop is the time between TERM and KILL once a host has been told to hurry.
const hurriedStop = 2 * time.Second

// Config says what a host runs, and on which mesh.
type Config struct {
	// Name is what an agent's hosts are compared with.
	Name string
	// Mesh must have its defaults filled in, and absolute paths. Its credentials are for agents that have none.
	Mesh muster.Config
	// Timeout is how long the mesh has to answer.
	Timeout time.Duration
	// Agents are all those of the file, and Reloads brings any that replace them.
	Agents  []fleetfile.Agent
	Reloads <-chan []fleetfile.Agent
	// Hurry, once it is closed, cuts short the wait for jobs and commands to end.
	Hurry <-chan struct{}
	// Say tells a person something, and Output shows a line that a replica printed.
	// They must not block, and Output is called from many goroutines.
	Say    func(message string)
	Output func(replica, line string)
}

// host does what its plan decides. One goroutine uses it.
type host struct {
	Config
	plan        *plan
	watchers    map[wire.Agent]*watcher
	watching    sync.WaitGroup
	supervisors map[place]*supervisor
	// troubled has the agents whose places cannot be seen, and why.
	troubled map[wire.Agent]error

	sightings chan sighting
	troubles  chan trouble
	exits     chan place
}

// Run keeps this host's share of the replicas running until ctx ends, and returns once they have stopped.
// It waits for a mesh that is away, and fails only if that refuses it from the start, for all of its agents.
func Run(ctx context.Context, config Config) error {
	h := &host{
		Config: config, plan: newPlan(identify(config.Name, os.Getpid())),
		watchers: map[wire.Agent]*watcher{}, supervisors: map[place]*supervisor{}, troubled: map[wire.Agent]error{},
		sightings: make(chan sighting), troubles: make(chan trouble), exits: make(chan place),
	}
	ctx, cancel := context.WithCancel(ctx)
	err := h.keep(ctx)
	cancel()
	h.leave()
	h.watching.Wait()
	return err
}

func (h *host) keep(ctx context.Context) error {
	h.declare(ctx, h.Agents)
	for ctx.Err() == nil {
		var again <-chan time.Time
		if at := h.startDue(); !at.IsZero() {
			again = time.After(time.Until(at))
		}
		select {
		case <-ctx.Done():
		case <-again:
		case agents := <-h.Reloads:
			h.declare(ctx, agents)
		case s := <-h.sightings:
			h.see(s)
		case at := <-h.exits:
			delete(h.supervisors, at)
			h.exited(at)
		case t := <-h.troubles:
			if err := h.noteTrouble(t); err != nil {
				return err
			}
		}
	}
	return nil
}

// declare leaves one watcher for each agent that this host may run.
func (h *host) declare(ctx context.Context, agents []fleetfile.Agent) {
	h.stop(h.plan.declare(time.Now(), agents))
	for name, w := range h.watchers {
		if agent, hosted := h.plan.agents[name]; !hosted || w.mesh.Creds != h.credsOf(agent.Replica(0)) {
			w.cancel()
			delete(h.watchers, name)
			delete(h.troubled, name)
		}
	}
	for name, agent := range h.plan.agents {
		if h.watchers[name] == nil {
			h.watchers[name] = h.watch(ctx, agent)
		}
	}
	if len(h.watchers) == 0 {
		h.Say(fmt.Sprintf("the file has no agent for a host named %q to run", h.Name))
	}
}

func (h *host) credsOf(replica fleetfile.Agent) string { return cmp.Or(replica.Creds, h.Mesh.Creds) }

func (h *host) watch(ctx context.Context, agent fleetfile.Agent) *watcher {
	w := &watcher{
		agent: agent.Name, self: h.plan.self, mesh: h.Mesh, timeout: h.Timeout,
		sightings: h.sightings, troubles: h.troubles, asked: make(chan struct{}, 1),
	}
	w.mesh.Creds = h.credsOf(agent.Replica(0))
	ctx, w.cancel = context.WithCancel(ctx)
	h.watching.Go(func() { w.run(ctx) })
	return w
}

func (h *host) see(s sighting) {
	delete(h.troubled, s.agent)
	stops, news := h.plan.see(time.Now(), s)
	for _, line := range news {
		h.Say(line)
	}
	h.stop(stops)
}

// noteTrouble tells of an outage once for all agents, and of a refusal once for each, unless that ends the host.
func (h *host) noteTrouble(t trouble) error {
	if h.watchers[t.agent] == nil {
		return nil
	}
	before := h.troubled[t.agent]
	h.troubled[t.agent] = t.err
	away, refused := 0, 0
	for _, err := range h.troubled {
		if errors.Is(err, muster.ErrUnavailable) {
			away++
		} else {
			refused++
		}
	}
	switch {
	case refused == len(h.watchers) && h.plan.firstSeen.IsZero():
		return t.err
	case errors.Is(t.err, muster.ErrUnavailable):
		if away == 1 && before == nil {
			h.Say("waiting for the mesh: " + t.err.Error())
		}
	case before == nil || before.Error() != t.err.Error():
		h.Say(fmt.Sprintf("cannot host %s, and will keep trying: %v", t.agent, t.err))
	}
	return nil
}

// startDue starts what is to be started now, and returns when more may be.
func (h *host) startDue() time.Time {
	starts, again := h.plan.next(time.Now())
	for _, at := range starts {
		replica := h.plan.start(at)
		replica.Creds = h.credsOf(replica)
		s, err := startSupervisor(assignment{
			Agent: replica, Number: at.number, Host: h.plan.self,
			Server: h.Mesh.Server, Fleet: h.Mesh.Fleet, Access: h.Mesh.Access, Timeout: h.Timeout,
		}, func(line string) { h.Output(at.String(), line) }, func() { h.exits <- at })
		if err != nil {
			h.Say(fmt.Sprintf("cannot start %s in %s: %v", at, replica.Dir, err))
			h.exited(at)
			continue
		}
		h.supervisors[at] = s
		h.Say("starting " + at.String())
	}
	return again
}

func (h *host) exited(at place) {
	h.plan.exit(time.Now(), at)
	if w := h.watchers[at.agent]; w != nil {
		w.ask()
	}
}

func (h *host) stop(stops []stop) {
	for _, stop := range stops {
		s := h.supervisors[stop.place]
		h.Say("stopping " + stop.String())
		s.stop(stop.order, s.patience)
	}
}

// leave hands every replica over, and waits until they have ended.
func (h *host) leave() {
	h.stop(h.plan.leave())
	for hurry := h.Hurry; len(h.supervisors) > 0; {
		select {
		case at := <-h.exits:
			delete(h.supervisors, at)
		case <-hurry:
			hurry = nil
			for _, s := range h.supervisors {
				s.stop(orderHurry, hurriedStop)
			}
		}
	}
}
