package txn

import (
	"container/list"
	"time"

	"github.com/muster/muster/pkg/silence/deadline"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/quota"
)

// Topic is something that requests wait for. Each book makes up its own.
type Topic string

// SessionTopic is waited for by every parked request of that session, and woken when it ends.
func SessionTopic(id wire.SessionID) Topic { return Topic(id) }

type wake struct {
	topic Topic
	while func() bool
}

// parking holds the requests that wait. Their waits are measured on the monotonic clock.
type parking struct {
	opened   time.Time
	tickets  uint64
	parked   map[uint64]*job
	expiries deadline.Queue[uint64]
	lines    map[Topic]*list.List
	wakes    []wake
	used     quota.Load
}

func newParking() parking {
	return parking{opened: time.Now(), parked: map[uint64]*job{}, expiries: deadline.New[uint64](), lines: map[Topic]*list.List{}}
}

// Wake has the requests that wait for a topic decided again, the longest waiting
// first. If there is a while, it stops at the first before which that is false.
func (p *parking) Wake(topic Topic, while func() bool) {
	if p.lines[topic] != nil {
		p.wakes = append(p.wakes, wake{topic, while})
	}
}

// park keeps the places that a job already has.
func (p *parking) park(j *job, until time.Time, topics []Topic, settings *wire.Settings) error {
	if j.ticket == 0 {
		if err := p.used.Room(settings, wire.QuotaWaiters, j.asker.Agent, 1, j.asker.Bytes); err != nil {
			return err
		}
		p.used.Add(j.asker.Agent, 1, j.asker.Bytes)
		p.tickets++
		j.ticket, j.expiry, j.places = p.tickets, int64(until.Sub(p.opened)), map[Topic]*list.Element{}
		p.parked[j.ticket] = j
		p.expiries.Add(j.expiry, j.ticket)
	}
	j.confirmed = false
	for _, topic := range topics {
		if p.lines[topic] == nil {
			p.lines[topic] = list.New()
		}
		if j.places[topic] == nil {
			j.places[topic] = p.lines[topic].PushBack(j)
		}
	}
	return nil
}

func (p *parking) unpark(j *job) {
	if j.ticket == 0 {
		return
	}
	for topic, place := range j.places {
		if p.lines[topic].Remove(place); p.lines[topic].Len() == 0 {
			delete(p.lines, topic)
		}
	}
	delete(p.parked, j.ticket)
	p.used.Add(j.asker.Agent, -1, -j.asker.Bytes)
	p.expiries.Remove(j.expiry, j.ticket)
	j.ticket, j.places = 0, nil
}

func (p *parking) untilExpiry() time.Duration {
	at, _, ok := p.expiries.First()
	if !ok {
		return time.Hour
	}
	return time.Duration(at) - time.Since(p.opened)
}

// expired returns a job whose wait is over, or nil.
func (p *parking) expired() *job {
	if _, ticket, ok := p.expiries.First(); ok && p.untilExpiry() <= 0 {
		return p.parked[ticket]
	}
	return nil
}

// serveWake takes the oldest wake, and passes decide each job that it concerns. It keeps the wake if decide reports false.
func (p *parking) serveWake(decide func(*job) bool) {
	w := p.wakes[0]
	if line := p.lines[w.topic]; line != nil {
		for place := line.Front(); place != nil && (w.while == nil || w.while()); {
			next := place.Next() // Deciding a job may take it out of the line.
			if !decide(place.Value.(*job)) {
				return
			}
			place = next
		}
	}
	p.wakes = p.wakes[1:]
}
