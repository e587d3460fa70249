//go:build unix

package durable

import (
	"fmt"
	"slices"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/ledger/audit"
	"github.com/muster/muster/pkg/wire"
)

// workStory leaves alice at an item with a committed effect and an unknown one, an item that bob
// has done, and one that is ready.
type workStory struct {
	story
	running, done, ready wire.Item
}

func tellOfWork(t *testing.T) (s workStory) {
	t.Helper()
	f := newDataDir(t).start()
	ids := rig.Must(f.AddItems(t.Context(), wire.Order{}, slices.Repeat([]wire.ItemSpec{{Title: "item"}}, 3)...))(t).IDs
	take := func(by wire.Session) wire.AttemptRequest {
		taken := rig.Must(rig.AskOnce[wire.TakeReply](f.Fleet, by.Agent, wire.WorkTake,
			wire.TakeRequest{Acting: wire.Acting{Session: by.ID}}))(t)
		return wire.AttemptRequest{Acting: wire.Acting{Session: by.ID}, Item: taken.Item.ID, Fence: taken.Attempt.Fence}
	}
	first := f.open("carol")
	at := take(first)
	rig.Must(rig.AskOnce[struct{}](f.Fleet, "carol", wire.WorkNote, wire.NoteRequest{
		AttemptRequest: at, Note: wire.Note{Revision: "r1"},
	}))(t)
	rig.Must(rig.AskOnce[struct{}](f.Fleet, "carol", wire.EffectBegin,
		wire.BeginRequest{AttemptRequest: at, Key: "push"}))(t)
	rig.Must(rig.AskOnce[struct{}](f.Fleet, "carol", wire.EffectSettle, wire.SettleRequest{
		AttemptRequest: at, Settlement: wire.Settlement{Key: "push", State: wire.EffectCommitted},
	}))(t)
	rig.Must(rig.AskOnce[struct{}](f.Fleet, "carol", wire.EffectBegin,
		wire.BeginRequest{AttemptRequest: at, Key: "mail"}))(t)
	f.exit(first, 1)
	s.alice, s.bob = f.open("alice"), f.open("bob")
	take(s.alice)
	rig.Must(rig.AskOnce[struct{}](f.Fleet, "bob", wire.WorkComplete,
		wire.CompleteRequest{AttemptRequest: take(s.bob)}))(t)

	s.state = rig.Load(t, f.store)
	for frame, err := range f.store.Frames(t.Context(), 1, s.state.Seq) {
		rig.Check(t, err)
		s.frames = append(s.frames, frame)
	}
	for i, item := range []*wire.Item{&s.running, &s.done, &s.ready} {
		*item = *ledger.As[wire.Item](s.state.Get(wire.KindItem.Key(string(ids[i]))))
	}
	report := f.Audit()
	rig.Same(t, "attempts and effects checked", []int{report.Attempts, report.Effects}, []int{3, 2})
	return s
}

func workForgeries(s workStory) []forgery {
	alice, bob, next := s.alice, s.bob, s.state.N+1
	one := func(promise audit.Promise, text string, changes ...ledger.Change) forgery {
		return forgery{promise, text, changes}
	}
	moves := func(session wire.Session, item wire.Item, state wire.ItemState) ledger.Change {
		item.State = state
		return by(session, wire.FactWorkUpdated, wire.KindItem.Key(string(item.ID)), item)
	}
	takes := func(session wire.Session, item wire.Item, fence wire.Fence) ledger.Change {
		item.Attempts = append(slices.Clip(item.Attempts), wire.Attempt{
			Fence: fence, Agent: session.Agent, Session: session.ID,
		})
		return moves(session, item, wire.ItemRunning)
	}
	stops := func(session wire.Session, outcome wire.Outcome, state wire.ItemState) ledger.Change {
		item := s.running
		item.Attempts = slices.Clone(item.Attempts)
		item.Current().Outcome = outcome
		return moves(session, item, state)
	}
	effect := func(session wire.Session, key string, state wire.EffectState) ledger.Change {
		id := s.running.ID
		return by(session, wire.FactEffectBegun, wire.KindEffect.Key(string(id)+"/"+key),
			wire.Effect{Item: id, Key: key, State: state})
	}
	completes := stops(alice, wire.OutcomeCompleted, wire.ItemDone)
	return []forgery{
		one(audit.OneAttempt, `from "running" to "running"`, takes(bob, s.running, next)),
		one(audit.OneAttempt, "while it has item", takes(alice, s.ready, next)),
		one(audit.OneAttempt, "which is not above", takes(bob, s.ready, s.done.Attempts[0].Fence)),
		one(audit.OneAttempt, "was done, and is now running", takes(bob, s.done, next)),
		one(audit.OneAttempt, "no attempt completed it", moves(bob, s.ready, wire.ItemDone)),
		one(audit.OneAttempt, "which has no current attempt", stops(bob, wire.OutcomeCompleted, wire.ItemDone)),
		one(audit.OneAttempt, "work.noted of item",
			by(bob, wire.FactWorkNoted, wire.KindHandoff.Key(string(s.done.ID)), wire.Handoff{Item: s.done.ID})),
		one(audit.OneAttempt, "effect.begun of item", effect(bob, "mail", wire.EffectAbsent)),
		one(audit.OneAttempt, `from outcome "released" to "completed"`,
			stops(alice, wire.OutcomeReleased, wire.ItemReady), completes),
		one(audit.OneAttempt, "which is live", stops(alice, wire.OutcomeLost, wire.ItemReady)),
		one(audit.LiveActor, "which was not live", ends(alice, wire.ReasonKilled, ""), completes),
		one(audit.OneEffect, `completed while effect "mail" is unknown`, completes),
		one(audit.OneEffect, "begun again, though it is committed", effect(alice, "push", wire.EffectOpen)),
		one(audit.OneEffect, "begun again, though it is unknown", effect(alice, "mail", wire.EffectOpen)),
		one(audit.OneEffect, `begun while effect "mail" is unknown`, effect(alice, "other", wire.EffectOpen)),
		one(audit.OneEffect, "settled as committed, and is now absent", effect(alice, "push", wire.EffectAbsent)),
	}
}

func TestAuditOfWorkHoldsOnARealRunAndBitesOnADoctoredOne(t *testing.T) {
	t.Parallel()
	s := tellOfWork(t)
	t.Run("holds wherever the ledger is trimmed", func(t *testing.T) {
		for i := range s.state.FactSeq {
			checker := replay(s.state.Life, s.frames[i:])
			checker.Checkpoint(s.state)
			rig.Same(t, fmt.Sprint("violations from frame ", i+1), rig.Must(checker.Report())(t).Violations, nil)
		}
	})
	for _, forged := range workForgeries(s) {
		t.Run(forged.text, func(t *testing.T) {
			checker := replay(s.state.Life, s.frames)
			checker.Frame(frameAfter(t, s.state.Position, forged.changes...))
			bites(t, checker, forged.promise, forged.text)
		})
	}
}
