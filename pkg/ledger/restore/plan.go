package restore

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

const (
	termPrefix = "restore-"
	endedBy    = "restore"
)

// Wrote reports whether a frame is one of those with which a restore began its life.
func Wrote(frame *ledger.Frame) bool { return strings.HasPrefix(frame.Term, termPrefix) }

// Terms are what a new life does not take from the old.
type Terms struct {
	Life wire.Life
	Now  time.Time
	// Above is the highest fact that the fleet is known to have had, in any life.
	Above wire.Fence
	// Hold is how long the new life grants no lease; see [Hold].
	Hold wire.Millis
	// FrameBytes is how full a frame may be. It defaults to [ledger.MaxFrameBytes].
	FrameBytes int
}

// Hold returns for how long a client of that state may go on trusting a lease.
// Sessions that opened after it are assumed to have the default grace.
func Hold(state *ledger.State) wire.Millis {
	settings := cmp.Or(state.Settings(), wire.DefaultSettings())
	hold := settings.Interval * wire.Millis(settings.MissedBeats)
	for e := range state.All(wire.KindSession) {
		hold = max(hold, ledger.As[wire.Session](e).Grace)
	}
	if earlier := ledger.As[ledger.Restore](state.Get(ledger.KeyRestore)); earlier != nil {
		hold = max(hold, earlier.Hold)
	}
	return hold
}

// Life is the beginning of a life, not yet stored.
type Life struct {
	Frames []*ledger.Frame
	// State is what the frames leave.
	State *ledger.State
}

// Plan returns the life that follows old, which it takes over.
func Plan(old *ledger.State, terms Terms) (*Life, error) {
	if _, err := mend(old); err != nil {
		return nil, err
	}
	b := &builder{
		life: terms.Life, at: terms.Now.UTC().Truncate(time.Microsecond), lastEnding: map[wire.Agent]uint64{},
		format:     old.Format,
		next:       max(wire.Fence(max(terms.Now.UnixMicro(), 0)), old.N+1, terms.Above+1),
		frameBytes: cmp.Or(terms.FrameBytes, ledger.MaxFrameBytes),
	}
	if b.at.Before(old.At) { // Nothing may end before it started.
		b.at = old.At
	}
	b.add(ledger.Change{
		Type: ledger.FactFleetRestored, Key: ledger.KeyRestore,
		State: ledger.Of(&ledger.Restore{From: old.Life, Hold: terms.Hold}),
	})
	for _, e := range carried(old) {
		b.carry(e)
	}
	for _, e := range byNumber(slices.Collect(old.All(wire.KindSession))) {
		ended := *ledger.As[wire.Session](e)
		ended.Reason, ended.EndedAt, ended.EndedBy = wire.ReasonKilled, b.at, endedBy
		b.add(ledger.Change{
			Type: wire.FactSessionEnded, Key: e.Key, State: ledger.Of(&ended), Removed: true,
			Agent: ended.Agent, AgentID: ended.AgentID, Session: ended.ID, By: endedBy,
		})
	}
	life := &Life{Frames: b.frames, State: ledger.NewState(terms.Life)}
	for _, frame := range b.frames {
		b.err = cmp.Or(b.err, life.State.Apply(frame))
	}
	return life, b.err
}

// carried returns the facts that the new life repeats, owners before what they own.
func carried(old *ledger.State) []*ledger.Entry {
	var facts []*ledger.Entry
	for _, kind := range ledger.Kinds() {
		if kind.Restore == ledger.Kept || kind.Restore == ledger.KeptPaused {
			facts = slices.AppendSeq(facts, old.All(kind.Name))
		}
	}
	unknown := slices.DeleteFunc(old.Kinds(), func(name wire.Kind) bool { return ledger.KindOf(name.Key("")) != nil })
	facts = slices.AppendSeq(facts, old.All(unknown...))
	// In their old order, each key's recent alarms lead up to its present state.
	alarms := slices.Concat(old.Alarms, old.Summaries)
	alarms = slices.DeleteFunc(alarms, func(e *ledger.Entry) bool { return old.Get(e.Key) == nil })
	facts = append(facts, byNumber(slices.AppendSeq(alarms, old.All(wire.KindAlarm)))...)
	for e := range old.Endings.Facts() {
		if old.Get(wire.KindAgent.Key(string(e.Agent))) != nil {
			facts = append(facts, e)
		}
	}
	return facts
}

func byNumber(facts []*ledger.Entry) []*ledger.Entry {
	slices.SortFunc(facts, func(a, b *ledger.Entry) int { return cmp.Compare(a.N, b.N) })
	return slices.CompactFunc(facts, func(a, b *ledger.Entry) bool { return a.N == b.N })
}

// builder numbers changes and fills frames with them. It keeps its first error.
type builder struct {
	life       wire.Life
	format     int
	at         time.Time
	next       wire.Fence
	frames     []*ledger.Frame
	frameBytes int
	room       int
	lastEnding map[wire.Agent]uint64
	err        error
}

func (b *builder) carry(e *ledger.Entry) {
	change, err := e.Change()
	b.err, change.Receipt = cmp.Or(b.err, err), ledger.Receipt{} // No request was made of this life.
	// It may have fired since the backup, and the old fleet may still run.
	if schedule := ledger.As[wire.Schedule](e); schedule != nil && !schedule.Paused {
		paused := *schedule
		paused.Paused = true
		change = ledger.Change{Type: wire.FactSchedulePaused, Key: e.Key, State: ledger.Of(&paused), By: endedBy}
	}
	b.add(change)
}

func (b *builder) add(change ledger.Change) {
	ending := change.Type == wire.FactSessionEnded
	if ending {
		change.Prev = b.lastEnding[change.Agent]
	}
	e, err := change.Number(b.next, b.at)
	if err != nil {
		b.err = cmp.Or(b.err, fmt.Errorf("carry %q over: %w", change.Key, err))
		return
	}
	size := ledger.Size([]*ledger.Entry{e})
	if size > b.room {
		frame := &ledger.Frame{
			Seq: uint64(len(b.frames)) + 1, Life: b.life, Term: termPrefix + string(b.life), First: b.next, At: b.at,
			Format: b.format,
		}
		b.frames, b.room = append(b.frames, frame), b.frameBytes
	}
	frame := b.frames[len(b.frames)-1]
	frame.Entries, b.room, b.next = append(frame.Entries, e), b.room-size, b.next+1
	if ending {
		b.lastEnding[change.Agent] = frame.Seq
	}
}
