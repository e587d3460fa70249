package sim

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
	"github.com/muster/muster/services/leases/rules"
)

const (
	// faultySteps is how many steps of a run may be faults. It must then finish within healedSteps.
	faultySteps = 6000
	healedSteps = 50_000
	// maxDelay is how long a message may be on its way. The driver sheds a request that is older.
	maxDelay = 30 * time.Second
)

// bug is a mistake that a run can be given, to show that the checks would find it.
type bug string

const (
	skippedBarriers        bug = "a holder answers without a barrier"
	refusedCommitsAnswered bug = "a holder takes a refused commit for stored"
	unfencedCommits        bug = "leases takes any commit of a role, however late"
	freshRequestIDs        bug = "a request is sent again under a new id"
	forgottenRefusals      bug = "leases takes a late copy of a commit that it refused"
	abandonedWork          bug = "nobody takes work after the faults"
)

// simulation is one run.
type simulation struct {
	*world
	checker
	cast    *cast
	random  *rand.Rand
	clients []*client
	// copies are the holders that do not know themselves deposed.
	copies  []*holder
	network []packet
	healed  bool

	steps  int
	faults map[string]int
	trace  []string
}

// packet is a message on its way.
type packet struct {
	name    string
	sent    time.Time
	deliver func()
}

func simulate(c *cast, seed uint64, planted bug) *simulation {
	s := &simulation{cast: c, random: rand.New(rand.NewPCG(seed, 0)), checker: newChecker(), faults: map[string]int{}}
	s.world = newWorld(func(frame *ledger.Frame) {
		for _, e := range frame.Entries {
			s.log("fact %d %s %s", e.N, e.Type, e.Key)
			if *onlySeed != 0 {
				state, _ := wire.Marshal(e.Gist().State)
				s.log("  %s", state)
			}
		}
		s.checkFrame(frame)
	})
	s.bug, s.copies = planted, s.current()
	if c.patience != 0 {
		s.must(func(d *rules.Decision) error {
			_, err := d.SetSettings(&wire.SettingsRequest{SettingsChange: wire.SettingsChange{Patience: &c.patience}})
			return err
		})
	}
	defer s.startClients()()
	for ; s.broken == nil && !s.finished(); s.steps++ {
		s.healed = s.steps >= faultySteps
		if s.steps > faultySteps+healedSteps {
			s.fail("after the faults, it did not finish: %s", s.unfinished(s.head))
		}
		s.step()
	}
	if s.broken == nil {
		s.checkEnd(s.world)
	}
	if c == &crowd {
		s.checkActions(s.world)
	}
	return s
}

func (s *simulation) finished() bool {
	return s.healed && s.steps%100 == 0 && !slices.ContainsFunc(s.clients, (*client).producing) &&
		s.unfinished(s.head) == ""
}

func (s *simulation) log(format string, args ...any) {
	s.trace = append(s.trace, fmt.Sprintf(format, args...))
}

func pick[T any](random *rand.Rand, from []T) T { return from[random.IntN(len(from))] }

func (s *simulation) step() {
	s.now = s.now.Add(time.Duration(s.random.IntN(10_000)) * time.Microsecond)
	s.copies = slices.DeleteFunc(s.copies, func(h *holder) bool { return h.deposed })
	s.network = slices.DeleteFunc(s.network, func(p packet) bool { return s.now.Sub(p.sent) > maxDelay })
	switch roll := s.random.IntN(100); {
	case roll < 6 && !s.healed:
		s.inject()
	case roll < 50 && len(s.network) > 0:
		p := s.takePacket()
		s.log("deliver %s", p.name)
		p.deliver()
	case roll < 85:
		s.run(pick(s.random, s.copies))
	default:
		for range s.cast.turns {
			pick(s.random, s.clients).run()
		}
	}
}

// takePacket takes any, so that they arrive in any order.
func (s *simulation) takePacket() packet {
	i := s.random.IntN(len(s.network))
	p := s.network[i]
	s.network = slices.Delete(s.network, i, i+1)
	return p
}

func (s *simulation) post(name string, deliver func()) {
	s.network = append(s.network, packet{name: name, sent: s.now, deliver: deliver})
}

// run lets a holder take its next step. Its mirror lags by as much as chance has it.
func (s *simulation) run(h *holder) {
	switch {
	case h.call != nil && s.random.IntN(10) == 0: // It has waited long enough.
		s.callLeases(h)
	case h.due():
		before := h.call
		s.check(h.decide())
		if h.call != before {
			s.callLeases(h)
		}
	case s.random.IntN(3) == 0 && (h == s.holders[h.service] || s.random.IntN(30) == 0):
		h.read(h.mirror.Seq + uint64(s.random.IntN(20)))
	}
}

func (s *simulation) callLeases(h *holder) {
	c := h.call
	if c == nil {
		return
	}
	name := fmt.Sprintf("call of %d bytes by %s %d", len(c.body), h.service, h.fence)
	s.post(name, func() {
		r := s.serve(c)
		s.checkRefusal(c)
		s.post("result of "+name, func() {
			s.check(h.hear(r))
			if h.call != c {
				s.callLeases(h)
			}
		})
	})
}

// checkRefusal follows each serving of a call.
func (s *simulation) checkRefusal(c *call) {
	switch stored := s.frames[s.head.Seq-1].Entries; {
	case len(stored) == 0:
	case stored[0].Type == ledger.FactCommitRefused:
		c.refused = true
	case c.refused: // This is the cause of whatever the frame's checks have found.
		s.broken = fmt.Errorf("a commit that leases had refused was applied, as fact %d", stored[0].N)
	}
}

// request sends one to the holder of its endpoint's role, and perhaps to those before it.
func (s *simulation) request(endpoint wire.Endpoint, agent wire.Agent, body []byte, answered, heard replier) {
	entry, _ := endpoints.Find(endpoint)
	for _, h := range s.copies {
		// A write would soon tell one that it is deposed, and it is a read that it could get wrong.
		spared := h != s.holders[h.service] && agent != "" && s.random.IntN(10) > 0
		if h.service != entry.Service || spared {
			continue
		}
		name := fmt.Sprintf("%s %s to %d", endpoint, body, h.fence)
		s.post(name, func() {
			h.receive(endpoint, agent, body, replier(func(reply []byte, refusal error) {
				answered(reply, refusal)
				s.post(fmt.Sprintf("answer %v to %s", refusal, name), func() { heard(reply, refusal) })
			}))
		})
	}
}

// injection is a kind of fault. Strike reports whether there was anything to do it to.
type injection struct {
	name   string
	weight int
	strike func() bool
}

func (s *simulation) injections() []injection {
	onPacket := func(strike func(packet)) func() bool {
		return func() bool {
			if len(s.network) == 0 {
				return false
			}
			strike(s.takePacket())
			return true
		}
	}
	return []injection{
		{"lost", 10, onPacket(func(packet) {})},
		{"repeated", 10, onPacket(func(p packet) { s.network = append(s.network, p, p) })},
		{"late", 5, onPacket(s.delay)},
		{"session killed", 3, func() bool { return s.kill(pick(s.random, s.clients).session) == nil }},
		{"role moved", 2, func() bool {
			s.copies = append(s.copies, s.grant(pick(s.random, services)))
			return true
		}},
		{"barrier failed", 3, func() bool {
			h := pick(s.random, s.copies)
			waiting := h.call != nil && h.call.body == nil
			if waiting {
				h.giveUp()
			}
			return waiting
		}},
	}
}

// delay has a packet miss its turn a few times more, and then arrive.
func (s *simulation) delay(p packet) {
	due := s.now.Add(time.Duration(s.random.IntN(3000)) * time.Millisecond)
	late := p
	late.deliver = func() {
		if s.now.Before(due) {
			s.network = append(s.network, late)
		} else {
			p.deliver()
		}
	}
	s.network = append(s.network, late)
}

func (s *simulation) inject() {
	var weighted []injection
	for _, fault := range s.injections() {
		weighted = append(weighted, slices.Repeat([]injection{fault}, fault.weight)...)
	}
	if fault := pick(s.random, weighted); fault.strike() {
		s.faults[fault.name]++
		s.log("fault: %s", fault.name)
	}
}
