//go:build unix

package chaos_test

import (
	"fmt"
	"strings"
	"syscall"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/itest/internal/proxy"
	"github.com/muster/muster/itest/internal/rig"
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
			r.until("the mesh serves again", func() bool {
				_, current := warden.read("nothing")
				return current
			})
		}
		r.sleep(s.calm)
		switch {
		case s.target == check.EveryServer && s.required:
			r.until("a session has survived an outage", func() bool { return r.blackOut(warden, s) })
		case s.target == check.Sweeper:
			r.depose(s)
		default:
			r.strike(s, r.victims(s), func() {})
		}
	}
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
			r.until("another sweeper has the role", func() bool { return r.watcher.role(wire.ServiceSweeper).Fence > held.Fence })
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
	service := wire.ServiceLeases
	switch s.target {
	case check.EveryServer:
		return servers
	case check.OneServer:
		return servers[s.pick%len(servers):][:1]
	case check.EveryCopy:
		return r.copies
	case check.OneCopy:
		return r.copies[s.pick%len(r.copies):][:1]
	case check.Sweeper:
		service = wire.ServiceSweeper
	}
	var holder []*rig.Process
	r.until(fmt.Sprintf("a running copy holds role %s", service), func() bool {
		for i, process := range r.copies {
			if runs(process, r.watcher.role(service)) {
				holder = r.copies[i : i+1]
			}
		}
		return holder != nil
	})
	if holder == nil { // The run has failed.
		return r.copies[:1]
	}
	return holder
}

// strike harms processes, and mends them after the step's hold and once wait has returned.
func (r *run) strike(s step, victims []*rig.Process, wait func()) {
	var names []string
	for _, victim := range victims {
		r.expectRunning(victim)
		names = append(names, fmt.Sprint("process ", victim.PID()))
		victim.Signal(map[check.Harm]syscall.Signal{check.Kill: syscall.SIGKILL, check.Terminate: syscall.SIGTERM, check.Pause: syscall.SIGSTOP}[s.harm])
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
	if s.target == check.OneServer && len(r.servers) == 1 {
		s.target = check.EveryServer
	}
	r.during(check.Fault{Harm: s.harm, Target: s.target, Victim: strings.Join(names, ", ")}, func() {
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

func (r *run) harmClients(clients []*client, steps []step) {
	for _, s := range steps {
		r.sleep(s.calm)
		clients[s.pick%len(clients)].suffer(s.harm, func() { r.sleep(s.hold) })
	}
}

// suffer harms a client's connections until wait returns.
func (c *client) suffer(harm check.Harm, wait func()) {
	do := map[check.Harm]func(*proxy.Proxy){check.Cut: (*proxy.Proxy).Cut, check.Deafen: (*proxy.Proxy).DropReplies}[harm]
	for _, p := range c.proxies {
		do(p)
		defer p.Heal()
	}
	c.during(check.Fault{Harm: harm, Target: check.OneClient, Victim: string(c.agent)}, wait)
}
