package txn

import (
	"container/list"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/silence/deadline"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/quota"
)

// Topic is something that requests wait for. Each service makes up its own.
type Topic string

// SessionTopic is waited for by every parked request of that session, and woken when it ends.
func SessionTopic(id wire.SessionID) Topic { return Topic(id) }

type wake struct {
	topic Topic
	while func() bool
}

// parking holds the requests that wait. Their waits are measured by [Time.Elapsed].
type parking struct {
	tickets  uint64
	parked   map[uint64]*Request
	expiries deadline.Queue[uint64]
	lines    map[Topic]*list.List
	wakes    []wake
	used     quota.Load
}

func newParking() parking {
	return parking{parked: map[uint64]*Request{}, expiries: deadline.New[uint64](), lines: map[Topic]*list.List{}}
}

// Wake has the requests that wait for a topic decided again, the longest waiting
// first. If there is a while, it stops at the first before which that is false.
func (p *parking) Wake(topic Topic, while func() bool) {
	if p.lines[topic] != nil {
		p.wakes = append(p.wakes, wake{topic, while})
	}
}

// Parked returns the agent of each request that waits for a topic, but for those that were called off by a copy.
func (c *Core) Parked(topic Topic) (agents []wire.Agent) {
	line := c.lines[topic]
	if line == nil {
		return nil
	}
	c.Read(func(state *ledger.State) {
		for position := line.Front(); position != nil; position = position.Next() {
			r := position.Value.(*Request)
			if _, answered := state.Answer(r.receipt); !answered {
				agents = append(agents, r.Agent)
			}
		}
	})
	return agents
}

// park keeps the positions that a request already has.
func (p *parking) park(r *Request, until time.Duration, topics []Topic, settings *wire.Settings) error {
	if r.ticket == 0 {
		if err := p.used.Room(settings, wire.QuotaWaiters, r.Agent, 1, r.Bytes); err != nil {
			return err
		}
		p.used.Add(r.Agent, 1, r.Bytes)
		p.tickets++
		r.ticket, r.expiry, r.positions = p.tickets, int64(until), map[Topic]*list.Element{}
		p.parked[r.ticket] = r
		p.expiries.Add(r.expiry, r.ticket)
	}
	r.confirmed = false
	for _, topic := range topics {
		if p.lines[topic] == nil {
			p.lines[topic] = list.New()
		}
		if r.positions[topic] == nil {
			r.positions[topic] = p.lines[topic].PushBack(r)
		}
	}
	return nil
}

func (p *parking) unpark(r *Request) {
	if r.ticket == 0 {
		return
	}
	for topic, position := range r.positions {
		p.lines[topic].Remove(position)
		if p.lines[topic].Len() == 0 {
			delete(p.lines, topic)
		}
	}
	delete(p.parked, r.ticket)
	p.used.Add(r.Agent, -1, -r.Bytes)
	p.expiries.Remove(r.expiry, r.ticket)
	r.ticket, r.positions = 0, nil
}

func (p *parking) untilExpiry(elapsed time.Duration) time.Duration {
	at, _, ok := p.expiries.First()
	if !ok {
		return time.Hour
	}
	return time.Duration(at) - elapsed
}

// expired returns a request whose wait is over, or nil.
func (p *parking) expired(elapsed time.Duration) *Request {
	if _, ticket, ok := p.expiries.First(); ok && p.untilExpiry(elapsed) <= 0 {
		return p.parked[ticket]
	}
	return nil
}

// serveWake passes decide each request that the oldest wake concerns. It keeps that wake if the batch fills first.
func (p *parking) serveWake(full func() bool, decide func(*Request)) {
	w := p.wakes[0]
	if line := p.lines[w.topic]; line != nil {
		for position := line.Front(); position != nil && (w.while == nil || w.while()); {
			if full() {
				return
			}
			next := position.Next() // Deciding a request may take it out of the line.
			decide(position.Value.(*Request))
			position = next
		}
	}
	p.wakes = p.wakes[1:]
}
