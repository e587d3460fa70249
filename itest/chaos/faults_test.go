//go:build unix

package chaos_test

import (
	"context"
	"fmt"
	"slices"
	"strings"
	"syscall"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// harmMesh carries out a plan, less any optional steps for which time has run out.
// The warden's connection is never harmed.
func (r *run) harmMesh(warden *client, steps []step, length time.Duration) {
	timeUp := r.now() + length
	for i, s := range steps {
		if r.ctx.Err() != nil || !s.required && r.now()+reserve(steps[i:]) > timeUp {
			continue
		}
		if !s.hasty {
			r.until("the mesh serves again", warden.served)
		}
		r.sleep(s.calm)
		switch {
		case s.target == check.EveryServer && s.required:
			r.until("a session has survived an outage", func() bool { return r.blackOut(warden, s) })
		case s.target == check.Sweeper:
			r.depose(s)
		case s.target == check.Importer:
			warden.importInBulk(r.victims(s), s)
		case s.partitions():
			r.partition(s)
		case s.harm == check.Cut || s.harm == check.Deafen:
			r.disconnect(s, r.victims(s)[0])
		default:
			r.strike(s, r.victims(s), func() {})
		}
	}
}

// served reports whether the ledger can be written and every role is held.
func (c *client) served() bool {
	if _, current := c.read("nothing"); !current {
		return false
	}
	ctx, cancel := context.WithTimeout(c.ctx, attemptTimeout)
	defer cancel()
	status, err := c.sdk.Status(ctx)
	vacant := func(service wire.Service) bool { return !status.Roles[service].Live }
	return err == nil && !slices.ContainsFunc(wire.Services(), vacant)
}

// blackOut strikes while one session beats and another is silent, and reports
// whether the first survived. If it did not, the checkers say whether that was fair.
func (r *run) blackOut(warden *client, s step) bool {
	beating, ok := warden.open(check.Call{Interval: usualInterval})
	if !ok {
		return false
	}
	defer beating.keepAlive()()
	silent, ok := warden.open(check.Call{Interval: usualInterval})
	if !ok {
		return false
	}
	r.strike(s, r.victims(s), func() {})
	back := time.Now()
	survived := warden.insist(beating.call(wire.Beat)).OK()
	warden.insist(beating.call(wire.SessionClose))
	ended := r.watcher.ending(silent.id)
	return survived && (ended == nil || ended.EndedAt.After(back))
}

// depose pauses the sweeper until the other copy has taken its role.
func (r *run) depose(s step) {
	r.until("the sweeper has been deposed", func() bool {
		victims, held := r.victims(s), r.watcher.role(wire.ServiceSweeper)
		if !runs(victims[0], held) {
			return false
		}
		r.strike(s, victims, func() {
			r.until("another sweeper has the role", func() bool {
				return r.watcher.role(wire.ServiceSweeper).Fence > held.Fence
			})
		})
		return true
	})
}

func runs(process *rig.Process, role wire.Role) bool {
	return strings.Contains(role.Instance, fmt.Sprintf("/%d/", process.PID()))
}

func (r *run) victims(s step) []*rig.Process {
	var servers []*rig.Process
	for _, server := range r.servers {
		servers = append(servers, server.Process)
	}
	switch s.target {
	case check.EveryServer:
		return servers
	case check.OneServer:
		return servers[s.pick%len(servers):][:1]
	case check.Leader:
		return servers[r.leader():][:1]
	case check.EveryCopy:
		return r.copies
	case check.OneCopy:
		return r.copies[s.pick%len(r.copies):][:1]
	case check.Sweeper:
		return []*rig.Process{r.holder(wire.ServiceSweeper)}
	case check.Importer:
		return slices.Compact([]*rig.Process{r.holder(wire.ServiceWork), r.holder(wire.ServiceLeases)})
	}
	return []*rig.Process{r.holder(wire.ServiceLeases)}
}

// holder returns the copy that has a role.
func (r *run) holder(service wire.Service) *rig.Process {
	place := -1
	r.until(fmt.Sprintf("a running copy holds role %s", service), func() bool {
		role := r.watcher.role(service)
		place = slices.IndexFunc(r.copies, func(process *rig.Process) bool { return runs(process, role) })
		return place >= 0
	})
	return r.copies[max(place, 0)] // With none, the run has failed.
}

// strike harms processes, and mends them after the step's hold and once wait has returned.
func (r *run) strike(s step, victims []*rig.Process, wait func()) {
	var names, servers []string
	for _, victim := range victims {
		if !slices.Contains(r.copies, victim) {
			servers = append(servers, victim.Name)
		}
		r.expectRunning(victim)
		names = append(names, fmt.Sprint("process ", victim.PID()))
		victim.Signal(map[check.Harm]syscall.Signal{
			check.Kill: syscall.SIGKILL, check.Terminate: syscall.SIGTERM, check.Pause: syscall.SIGSTOP,
		}[s.harm])
	}
	mend := (*rig.Process).Resume
	if s.harm != check.Pause {
		mend = (*rig.Process).Start
		for _, victim := range victims {
			select {
			case <-victim.Exited():
			case <-time.After(rig.Patience):
				r.fail(fmt.Errorf("%s did not exit", victim.Name))
				victim.Kill()
			}
		}
	}
	if len(servers) == len(r.servers) {
		s.target = check.EveryServer
	}
	r.during(s.fault(strings.Join(names, ", "), servers...), func() {
		r.sleep(s.hold)
		wait()
	})
	for _, victim := range victims {
		mend(victim)
	}
}

func (r *run) expectRunning(process *rig.Process) {
	select {
	case <-process.Exited():
		r.fail(fmt.Errorf("%s stopped by itself", process.Name))
	default:
	}
}

// during logs a fault as lasting for as long as wait does.
func (r *run) during(fault check.Fault, wait func()) {
	fault.From = r.now()
	wait()
	fault.To = r.now()
	r.record(func(e *check.Evidence) { e.Faults = append(e.Faults, fault) })
}
