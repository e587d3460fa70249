package check

import (
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// Harm is what a fault does.
type Harm string

// What is done to processes.
const (
	Kill      Harm = "kill"
	Terminate Harm = "terminate"
	Pause     Harm = "pause"
)

// What is done to connections, and to the routes between servers.
const (
	Cut       Harm = "cut"
	Deafen    Harm = "deafen" // It can send, and receives nothing.
	Mute      Harm = "mute"   // It can receive, and nothing that it sends arrives. Of a route, that is one end.
	Flap      Harm = "flap"   // It is cut and healed, again and again.
	LoseReply Harm = "lose a reply to"
)

// Target is what a fault strikes.
type Target string

// The targets. A copy is a `muster serve` process.
const (
	EveryServer Target = "every server"
	OneServer   Target = "one server"
	Leader      Target = "the server that leads the ledger"
	OneRoute    Target = "one route"
	EveryCopy   Target = "every copy"
	OneCopy     Target = "one copy"
	Writer      Target = "the copy that writes the ledger"
	Sweeper     Target = "the copy that sweeps"
	Importer    Target = "the copies that store an import" // Those of work and leases, midway through it.
	OneClient   Target = "one client"
)

// Fault is one harm, from when it had been done until just before it was undone.
type Fault struct {
	Span
	Harm   Harm
	Target Target
	Victim string `json:",omitzero"`
	// Servers are those that it stopped, or took a route from.
	Servers []string `json:",omitempty"`
	// Hasty is set if it struck the recovery from the fault before.
	Hasty bool `json:",omitzero"`
}

// outage reports whether the mesh can have heard nothing during the fault.
func (f Fault) outage() bool {
	return (f.Target == EveryServer || f.Target == EveryCopy) && f.Harm != Terminate
}

// partition reports whether the fault parted servers that kept running.
func (f Fault) partition() bool {
	return len(f.Servers) > 0 && f.Harm != Kill && f.Harm != Terminate && f.Harm != Pause
}

// Stall is how long a fault of the mesh held up writes.
type Stall struct {
	Fault
	// Longest is, for each service that takes writes, the longest time in which it acknowledged none.
	// It counts from the fault's start to the next fault's.
	Longest map[wire.Service]time.Duration
}

// Stalls measures each fault that struck more than a client. It judges nothing.
func Stalls(e *Evidence) (stalls []Stall) {
	x, acknowledged := e.index(), map[wire.Service][]time.Duration{}
	for _, c := range e.Calls {
		facts := x.made(c)
		if len(facts) == 0 || facts[0] == nil {
			continue
		}
		service := wire.ServiceLeases
		if facts[0].By != "" {
			service = facts[0].By
		}
		acknowledged[service] = append(acknowledged[service], c.To)
	}
	for _, times := range acknowledged {
		slices.Sort(times)
	}
	faults := slices.DeleteFunc(slices.Clone(e.Faults), func(f Fault) bool { return f.Target == OneClient })
	for i, fault := range faults {
		within := Span{From: fault.From, To: e.Served}
		if i+1 < len(faults) {
			within.To = faults[i+1].From
		}
		stall := Stall{Fault: fault, Longest: map[wire.Service]time.Duration{}}
		for service, times := range acknowledged {
			stall.Longest[service] = longestPause(times, within)
		}
		stalls = append(stalls, stall)
	}
	return stalls
}

// longestPause returns the longest part of a span that has none of some sorted times.
func longestPause(times []time.Duration, within Span) (longest time.Duration) {
	first, _ := slices.BinarySearch(times, within.From)
	end, _ := slices.BinarySearch(times, within.To)
	last := within.From
	for _, at := range times[first:max(first, end)] {
		longest, last = max(longest, at-last), at
	}
	return max(longest, within.To-last)
}
