package items

import (
	"fmt"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/work/gates"
)

// maxNoteBytes is how much of an attempt's last words its item keeps.
const maxNoteBytes = 1 << 10

// Start begins a session's attempt at a ready item.
func Start(item *wire.Item, by *wire.Session, fence wire.Fence, now time.Time) {
	attempt := wire.Attempt{
		Number: Last(item).Number + 1, Fence: fence, Agent: by.Agent, Session: by.ID, StartedAt: now,
		Stall: item.Stall,
	}
	if limit := item.Timeout.Duration(); limit > 0 {
		attempt.Deadline = now.Add(limit + link.StopTime(by, limit))
	}
	kept := item.Attempts[max(0, len(item.Attempts)+1-wire.KeptAttempts):]
	item.State, item.Attempts = wire.ItemRunning, append(slices.Clip(kept), attempt)
}

// Last returns the latest attempt. It is zero if there has been none.
func Last(item *wire.Item) wire.Attempt {
	if len(item.Attempts) == 0 {
		return wire.Attempt{}
	}
	return item.Attempts[len(item.Attempts)-1]
}

// Edit returns the latest attempt, to be changed.
func Edit(item *wire.Item) *wire.Attempt {
	item.Attempts = slices.Clone(item.Attempts)
	return &item.Attempts[len(item.Attempts)-1]
}

// Stop ends the current attempt, and schedules the item by whatever obstacles it has by now.
func Stop(item *wire.Item, outcome wire.Outcome, note string, now time.Time) {
	attempt := Edit(item)
	attempt.EndedAt, attempt.Outcome, attempt.Note = now, outcome, wire.CutText(note, maxNoteBytes)
	Schedule(item, now)
}

// Complete ends the current attempt with a result. That is held for review if
// the item asks for one, or if what it last asked leave for does not stand approved.
func Complete(item *wire.Item, result string, now time.Time) {
	if !item.Review && gates.Check(item) == nil {
		Stop(item, wire.OutcomeCompleted, "", now)
		Finish(item, wire.ItemDone, result, now)
		return
	}
	item.Result = result
	gates.Ask(item, wire.StageReview, "", now)
	Stop(item, wire.OutcomeCompleted, "", now)
}

// Fail ends the current attempt as a failure. The item backs off, or fails if that was its last chance or final is set.
func Fail(item *wire.Item, outcome wire.Outcome, note string, final bool, now time.Time) {
	item.Failures++
	pause := item.Backoff.Duration()
	for i := 1; i < item.Failures && pause > 0 && pause < wire.MaxBackoff; i++ {
		pause = min(2*pause, wire.MaxBackoff)
	}
	item.NotBefore = now.Add(pause)
	Stop(item, outcome, note, now)
	if final || item.Failures >= item.MaxFailures {
		Finish(item, wire.ItemFailed, withNote(fmt.Sprintf("attempt %d failed", Last(item).Number), note), now)
	}
}

// Lose ends the current attempt because its session has ended, and reports whether
// that was a crash. The ending is nil if it is no longer known. The item is ready again
// at once, unless so many sessions have died or signed out at it that it is the likely cause.
func Lose(item *wire.Item, ending *wire.Session, now time.Time) (crashed bool) {
	note := "its session ended"
	if ending != nil {
		note += " as " + string(ending.Reason)
		crashed = ending.Reason == wire.ReasonAbandoned || ending.ExitCode != nil && *ending.ExitCode != 0
	}
	Stop(item, wire.OutcomeLost, note, now)
	switch {
	case crashed:
		item.Crashes++
	case ending != nil && ending.Reason == wire.ReasonSignedOut && ending.Retiring == nil:
		item.SignOuts++ // Many a client signs out on its way down, whatever brought it down.
	}
	switch {
	case item.Crashes >= wire.MaxCrashes:
		Finish(item, wire.ItemFailed, fmt.Sprintf("%d sessions died while they had it", item.Crashes), now)
	case item.SignOuts >= wire.MaxSignOuts:
		Finish(item, wire.ItemFailed, fmt.Sprintf("%d sessions signed out while they had it", item.SignOuts), now)
	}
	return crashed
}

// Note returns the handoff as a note by the current attempt leaves it. The item must have the note's revision already.
func Note(item *wire.Item, earlier *wire.Handoff, note *wire.Note, now time.Time) *wire.Handoff {
	var h wire.Handoff
	if earlier != nil {
		h = *earlier
	}
	attempt := item.Current()
	h.Item, h.Revision, h.Attempt, h.Agent, h.At = item.ID, item.Revision, attempt.Number, attempt.Agent, now
	if note.Progress != nil {
		h.Progress = *note.Progress
	}
	if note.Next != nil {
		h.Next = *note.Next
	}
	h.Evidence = slices.Clip(h.Evidence)
	for _, text := range note.Evidence {
		h.Evidence = append(h.Evidence, wire.Evidence{Text: text, Revision: item.Revision, Attempt: attempt.Number})
	}
	const framing = 50
	room := wire.MaxEvidenceBytes
	for i, e := range slices.Backward(h.Evidence) {
		room -= wire.TextSize(e.Text) + wire.TextSize(e.Revision) + framing
		if room < 0 {
			h.Evidence = h.Evidence[i+1:]
			break
		}
	}
	return &h
}

// UnknownSince returns when the attempt that began an effect ended, or else when it began that.
func UnknownSince(item *wire.Item, effect *wire.Effect) time.Time {
	for _, attempt := range item.Attempts {
		if attempt.Fence == effect.Fence && attempt.Outcome != "" {
			return attempt.EndedAt
		}
	}
	return effect.BegunAt
}
