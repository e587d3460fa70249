package presence

import (
	"bytes"
	"context"
	"strings"
	"sync"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

// maxWaiting is how many beats may be unread, or owed an answer, before the busiest agents' are shed.
const maxWaiting, maxWaitingBytes = 200_000, 64 << 20

var (
	plainStart, plainEnd = []byte(`{"session":"`), []byte(`"}`)
	plainAnswer          = []byte(`{"live":true}`)

	errShed = wire.Errorf(wire.CodeOverloaded,
		"too many beats are waiting for an answer; beat less often, or publish without a reply subject")
)

// period is what has been heard since the last digest was cut.
type period struct {
	number uint64
	heard  []wire.Fence
	beats  []beat
	// told counts the plain beats that were refused for being shed.
	told int
}

// beat is one that is owed an answer, or whose session is in doubt.
type beat struct {
	asker  rpc.Asker
	member *member
	// detail is nil for most: a beat that names its session and no more, and is live.
	detail *detail
}

type detail struct {
	wire.BeatRequest
	// arrived and confirmed say when it was first postponed, and that a barrier has passed since.
	arrived   time.Time
	confirmed bool
	// committed is closed once the status that it brought is in the ledger.
	committed <-chan struct{}
	lost      []wire.Fence
	retiring  *wire.Retirement
	refusal   error
}

func (p *presence) receive(msg *nats.Msg) {
	asker, err := rpc.NewAsker(p.term.Conn, msg.Subject, msg.Reply)
	if err != nil && strings.HasSuffix(msg.Subject, markerSuffix) && msg.Reply == "" {
		p.mark(msg.Data)
		return
	}
	asker.Bytes = len(msg.Data)
	hear := func() {
		if err != nil || !p.hearPlain(asker, msg.Data) {
			p.read(asker, msg.Data, err)
		}
	}
	if !p.flood.under(msg.Sub) {
		hear()
	} else if !p.flood.throttle.Serve(asker, hear) {
		p.flood.last = time.Now()
	}
}

// read decodes a beat and hears it, unless its subject was already refused.
func (p *presence) read(asker rpc.Asker, body []byte, err error) {
	b := beat{asker: asker, detail: &detail{}}
	if err == nil {
		err = wire.ParseRequest(body, &b.detail.BeatRequest)
	}
	if err == nil {
		p.mu.Lock()
		err = p.hear(b)
		p.mu.Unlock()
	}
	if err != nil {
		asker.Refuse(err)
	}
}

// hearPlain takes the commonest beat without decoding it: an id that is found needs no checking.
func (p *presence) hearPlain(asker rpc.Asker, body []byte) bool {
	id, starts := bytes.CutPrefix(body, plainStart)
	id, ends := bytes.CutSuffix(id, plainEnd)
	if !starts || !ends {
		return false
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	m := p.members[wire.SessionID(id)]
	if m == nil || m.agent.name != asker.Agent {
		return false
	}
	if shed := p.count(beat{asker: asker, member: m}); shed != nil && p.period.told < maxTold {
		p.period.told++
		asker.Refuse(shed)
	}
	return true
}

// hear counts a beat, or postpones it. The caller holds the lock.
func (p *presence) hear(b beat) error {
	d := b.detail
	known := func() bool {
		b.member = p.members[d.Session]
		newest := wire.Fence(0)
		for _, fence := range d.Fences {
			newest = max(newest, fence)
		}
		return b.member != nil && (newest <= p.n || d.confirmed || !b.asker.Listening())
	}
	if !known() {
		_ = p.catchUp()
	}
	ok := known()
	if b.member == nil {
		var ended *wire.Session
		p.term.Mirror.Read(func(state *ledger.State) { ended = state.Endings.Get(d.Session) })
		if ended != nil && ended.Agent == b.asker.Agent {
			return wire.NotLive(d.Session, ended.Reason)
		}
	}
	if !ok && !d.confirmed {
		if b.member != nil && b.member.Session.Agent == b.asker.Agent {
			p.tally(b.member) // Only the answer waits: our own lag must not count as its silence.
		}
		return p.postpone(b)
	} else if !ok || b.member.Session.Agent != b.asker.Agent {
		return wire.NotLive(d.Session, "")
	}
	if !p.lapsed(b.member) {
		if d.Progress || d.Status != "" || d.Note != nil {
			p.progress(b.member)
		}
		d.committed = p.report(b.member, role.Status{Session: d.Session, Status: d.Status, Note: d.Note})
	}
	return p.count(b)
}

// tally notes that a member was heard in the open period.
func (p *presence) tally(m *member) {
	if m.period != p.period.number {
		m.period, p.period.heard = p.period.number, append(p.period.heard, m.serial)
		if !m.beaten {
			m.beaten, p.beaten = true, append(p.beaten, m)
		}
	}
}

// count puts a beat into the open period. One that is shed is still heard, and only not answered.
func (p *presence) count(b beat) error {
	m := b.member
	repeat := m.period == p.period.number
	p.tally(m)
	if !b.asker.Listening() {
		return nil
	}
	if repeat && m.agent.waiting >= repeatShare {
		return errShed
	}
	if p.waiting >= 2*maxWaiting || p.waiting >= maxWaiting && m.agent.waiting*p.askers >= p.waiting ||
		m.agent.waiting >= floodShare && p.flood.on.Load() {
		p.flood.shed.Store(true)
		return errShed
	}
	m.agent.waiting++
	if m.agent.waiting == 1 {
		p.askers++
	}
	p.waiting, p.period.beats = p.waiting+1, append(p.period.beats, b)
	if len(p.period.beats) == 1 {
		p.asked.raise()
	}
	return nil
}

// judge decides the beats of a period whose digest is stored, and returns those
// that can be answered. The caller holds the lock.
func (p *presence) judge(beats []beat, now time.Time) []beat {
	decided, wall, stored := beats[:0], now.UnixMicro(), p.at.UnixMicro()
	for _, b := range beats {
		m := b.member
		p.waiting--
		m.agent.waiting--
		if m.agent.waiting == 0 {
			p.askers--
		}
		refusal, lapsed := m.standing(stored), p.lapsed(m)
		unsettled := lapsed || wall >= m.expires
		if b.detail == nil && (refusal != nil || unsettled || m.retiring) {
			b.detail = &detail{BeatRequest: wire.BeatRequest{Session: m.Session.ID}}
		}
		if refusal == nil && unsettled && (lapsed || !b.detail.confirmed) {
			refusal = p.postpone(b)
			if refusal == nil {
				continue
			}
		}
		if d := b.detail; d != nil {
			d.refusal, d.retiring = refusal, m.Session.Retiring
			for _, fence := range d.Fences {
				if p.holders[fence] != m.Session.ID {
					d.lost = append(d.lost, fence)
				}
			}
		}
		decided = append(decided, b)
	}
	clear(beats[len(decided):])
	return decided
}

// standing returns the refusal for a session that the ledger, at that time of its own, shows can never act again.
func (m *member) standing(stored int64) error {
	switch {
	case m.ended:
		return wire.NotLive(m.Session.ID, m.Session.Reason)
	case m.agent.frozen:
		return wire.NotLive(m.Session.ID, wire.ReasonKilled)
	case stored >= m.expires:
		return wire.NotLive(m.Session.ID, wire.ReasonExpired)
	}
	return nil
}

// answer sends verdicts, apart from the digests so as not to lengthen a period.
func (p *presence) answer(ctx context.Context, verdicts <-chan []beat) error {
	var held sync.WaitGroup
	defer held.Wait()
	for {
		var beats []beat
		select {
		case <-ctx.Done():
			return nil
		case beats = <-verdicts:
		}
		var reporters []beat
		for _, b := range beats {
			switch {
			case b.detail == nil:
				b.asker.Send(plainAnswer)
			case b.detail.committed != nil && b.detail.refusal == nil:
				reporters = append(reporters, b)
			default:
				b.answer()
			}
		}
		if len(reporters) > 0 {
			held.Go(func() { answerOnceCommitted(ctx, reporters) })
		}
		p.recycle(beats)
	}
}

// recycle offers the room of answered beats to a later period, unless a flood has left far more than is needed.
func (p *presence) recycle(beats []beat) {
	const usual = 1 << 14
	if cap(beats) > max(usual, 16*len(beats)) {
		return
	}
	clear(beats)
	select {
	case p.spare <- beats[:0]:
	default:
	}
}

func (b beat) answer() {
	reply := wire.BeatReply{Live: true, Lost: b.detail.lost, Retiring: b.detail.retiring}
	select {
	case <-b.detail.committed:
	default:
		reply.Pending = b.detail.committed != nil
	}
	rpc.Answer(b.asker, reply, b.detail.refusal)
}
