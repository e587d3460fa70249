package host

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/fleetfile"
)

const (
	grace = 30 * time.Second
	// tick is how long a supervisor takes to get its place, and every host to see that.
	tick = 50 * time.Millisecond
)

// world is some hosts, and a mesh that gives each place to the first who asks.
type world struct {
	now    time.Time
	agents []fleetfile.Agent
	hosts  []*plan
	// held and left have the session at each place, and the last one of each that is vacant.
	held, left map[place]wire.Session
	// starts counts supervisors, also those that were refused.
	starts int
}

func newWorld(agents ...fleetfile.Agent) *world {
	return &world{now: time.Unix(1, 0), agents: agents, held: map[place]wire.Session{}, left: map[place]wire.Session{}}
}

func agent(name wire.Agent, replicas int, hosts ...string) fleetfile.Agent {
	return fleetfile.Agent{Name: name, Command: []string{"work"}, Replicas: replicas, Restart: true, Hosts: hosts}
}

func (w *world) join(names ...string) {
	for _, name := range names {
		host := newPlan(identify(name, 1))
		host.declare(w.now, w.agents)
		w.hosts = append(w.hosts, host)
	}
}

func (w *world) pass(d time.Duration) {
	for end := w.now.Add(d); w.now.Before(end); {
		w.now = w.now.Add(tick)
		for _, host := range w.hosts {
			w.show(host)
		}
		for _, host := range w.hosts {
			starts, _ := host.next(w.now)
			for _, at := range starts {
				w.start(host, at)
			}
		}
	}
}

func (w *world) show(host *plan) {
	of := func(name wire.Agent, sessions map[place]wire.Session) map[int]wire.Session {
		found := map[int]wire.Session{}
		for at, session := range sessions {
			if at.agent == name {
				found[at.number] = session
			}
		}
		return found
	}
	for _, a := range w.agents {
		host.see(w.now, sighting{agent: a.Name, at: w.now, held: of(a.Name, w.held), left: of(a.Name, w.left)})
	}
}

func (w *world) start(host *plan, at place) {
	w.starts++
	host.start(at)
	if _, taken := w.held[at]; taken {
		host.exit(w.now, at)
		return
	}
	delete(w.left, at)
	w.held[at] = wire.Session{
		ID: wire.SessionID(fmt.Sprint(w.starts)), Grace: wire.ToMillis(grace),
		Labels: map[string]string{hostLabel: string(host.self)},
	}
}

// end ends the session at a place, and its supervisor.
func (w *world) end(at place, how wire.Session) {
	how.ID, how.Grace, how.Labels = w.held[at].ID, w.held[at].Grace, w.held[at].Labels
	w.left[at] = how
	delete(w.held, at)
	for _, host := range w.hosts {
		if host.self == hostOf(how) {
			host.exit(w.now, at)
		}
	}
}

// wantShares wants the hosts to run so many each, in any order.
func (w *world) wantShares(t *testing.T, want ...int) {
	t.Helper()
	var got []int
	for _, host := range w.hosts {
		got = append(got, host.loads()[host.self].total)
	}
	if slices.Sort(got); !slices.Equal(got, want) {
		t.Fatalf("the hosts run %v, want %v", got, want)
	}
}

func TestHostsShareEvenlyWhenTheyStartTogetherAndWhenOneDies(t *testing.T) {
	w := newWorld(agent("many", 8), agent("a", 1), agent("b", 1), agent("c", 1), agent("d", 1))
	w.join("one", "two")
	w.pass(startWait / 2)
	w.join("three")
	w.pass(startWait + 2*tick)
	w.wantShares(t, 4, 4, 4)

	dead := w.hosts[0].self
	w.hosts = w.hosts[1:]
	for at, session := range w.held {
		if hostOf(session) == dead {
			w.end(at, wire.Session{Reason: wire.ReasonAbandoned})
		}
	}
	w.pass(dealWait + 2*tick)
	w.wantShares(t, 6, 6)

	starts := w.starts
	w.join("late")
	w.pass(time.Minute)
	w.wantShares(t, 0, 6, 6)
	if _, again := w.hosts[2].next(w.now); w.starts != starts || !again.IsZero() {
		t.Errorf("with every place held, %d were started and a host wakes at %v", w.starts-starts, again)
	}
}

func TestPlaceGoesToAnotherIfTheHostThatItWasDealtToDoesNotTakeIt(t *testing.T) {
	w := newWorld(agent("a", 6))
	w.join("one", "stuck")
	w.pass(startWait / 2)
	w.hosts = w.hosts[:1]
	w.pass(startWait + overdueWait)
	w.wantShares(t, 5)
}

func TestHostRunsOnlyTheAgentsThatMayRunOnIt(t *testing.T) {
	w := newWorld(agent("pinned", 3, "two"), agent("nowhere", 1, "three"), agent("none", 0))
	w.join("one", "two")
	w.pass(time.Minute)
	w.wantShares(t, 0, 3)
}

func TestEveryHostDrawsTheSameFromHowAReplicaEnded(t *testing.T) {
	const never, out = time.Hour, wire.ReasonSignedOut
	for name, c := range map[string]struct {
		how                     wire.Session
		withRestart, withoutOne time.Duration
	}{
		"abandoned":   {wire.Session{Reason: wire.ReasonAbandoned}, 0, 0},
		"handed over": {wire.Session{Reason: out, Note: handedOverNote}, 0, 0},
		"found dead":  {wire.Session{Reason: out, ExitCode: new(killedCode), EndNote: diedNote}, 0, 0},
		"unfrozen":    {wire.Session{Reason: wire.ReasonKilled, Frozen: true}, 0, 0},
		"expired":     {wire.Session{Reason: wire.ReasonExpired}, grace, grace},
		"crashed":     {wire.Session{Reason: out, ExitCode: new(3)}, grace, never},
		"stopped":     {wire.Session{Reason: out}, grace, never},
		"killed":      {wire.Session{Reason: wire.ReasonKilled}, grace, never},
		"retired":     {wire.Session{Reason: out, Retiring: &wire.Retirement{}, Note: handedOverNote}, grace, never},
		"succeeded":   {wire.Session{Reason: out, ExitCode: new(0)}, never, never},
	} {
		for restart, want := range map[bool]time.Duration{true: c.withRestart, false: c.withoutOne} {
			declared := agent("a", 1)
			declared.Restart = restart
			w := newWorld(declared)
			w.join("one", "two")
			w.pass(time.Minute)
			w.end(place{"a", 0}, c.how)
			w.pass(min(want, 3*grace) - tick)
			early := len(w.held) > 0
			w.pass(3 * tick)
			if early || (len(w.held) > 0) != (want != never) {
				t.Errorf("%s, with restart %v: it does not start again after %v", name, restart, want)
			}
		}
	}
}

func TestNewDeclarationStopsOnlyWhatItChanges(t *testing.T) {
	w := newWorld(agent("fewer", 2), agent("changed", 1), agent("moved", 1), agent("widened", 1, "one"))
	w.join("one")
	w.pass(time.Minute)
	w.join("two")
	w.agents = []fleetfile.Agent{agent("fewer", 1), agent("changed", 1), agent("moved", 1, "two"), agent("widened", 1)}
	w.agents[1].Env = map[string]string{"A": "b"}
	stops := w.hosts[0].declare(w.now, w.agents)
	slices.SortFunc(stops, func(a, b stop) int { return a.compare(b.place) })
	want := []stop{{place{"changed", 0}, orderStop}, {place{"moved", 0}, orderHandOver}, {place{"fewer", 1}, orderStop}}
	if !slices.Equal(stops, want) {
		t.Fatalf("got %v, want %v", stops, want)
	}
	w.end(place{"changed", 0}, wire.Session{Reason: wire.ReasonSignedOut})
	w.pass(tick)
	if host := hostOf(w.held[place{"changed", 0}]); host != w.hosts[0].self {
		t.Errorf("the changed replica is on %q, and not at once on the host that has read the change", host)
	}
}
