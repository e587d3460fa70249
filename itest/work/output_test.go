package work

import (
	"bytes"
	"context"
	"errors"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func outputOf(item wire.ItemID) wire.OutputRequest {
	return wire.OutputRequest{ItemRequest: wire.ItemRequest{Item: wire.ItemRef(item)}}
}

// printing adds an item, and has a session of the agent take it.
func printing(f *rig.Fleet, agent wire.Agent, spec wire.ItemSpec) *muster.Attempt {
	f.T.Helper()
	spec.Title = "print"
	rig.Must(f.AddItem(f.Ctx, wire.AdminAddRequest{ItemSpec: spec}))(f.T)
	return rig.Must(f.Session(agent).Take(f.Ctx, ""))(f.T)
}

// keptOutput follows an attempt to its end.
func keptOutput(f *rig.Fleet, item wire.ItemID) (kept []byte) {
	f.T.Helper()
	for part, err := range f.FollowOutput(f.Ctx, outputOf(item)) {
		rig.Check(f.T, err)
		kept = append(kept, part.Data...)
	}
	return kept
}

func outputStream(f *rig.Fleet) jetstream.StreamInfo {
	f.T.Helper()
	return *rig.Must(f.Store().JetStream().Stream(f.Ctx, wire.DefaultFleet.OutputStream()))(f.T).CachedInfo()
}

func TestOutputIsItsLastBytesHoweverItsPartsAreCutAndRepeated(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	a := printing(f, "w", wire.ItemSpec{})
	whole, random := make([]byte, 3*wire.KeptOutputBytes), rand.New(rand.NewPCG(1, 2))
	_, _ = rand.NewChaCha8([32]byte{}).Read(whole)
	send := func(agent wire.Agent, from, to int) error {
		return rig.ErrorOf(rig.Ask[wire.EmptyReply](f, agent, wire.OutputAppend, wire.AppendOutputRequest{
			InSession: wire.InSession{Session: a.Actor().ID()}, Item: a.Item(), Fence: a.Fence(),
			Offset: int64(from), Data: whole[from:to],
		}))
	}

	rig.Check(t, send("w", 0, 10))
	for stored := 100_000; stored < len(whole); { // It has fallen behind.
		from := max(0, stored-random.IntN(1000))
		stored = min(len(whole), from+1+random.IntN(60_000))
		rig.Check(t, send("w", from, stored))
	}
	f.FailOver(wire.ServiceWork)
	rig.Check(t, send("w", 0, 10))
	rig.Is(t, send("other", 0, 10), wire.CodeStaleFence)
	rig.Must(a.Complete(f.Ctx, ""))(t)

	rig.Same(t, "whether the end is kept", bytes.Equal(keptOutput(f, a.Item()), whole[2*wire.KeptOutputBytes:]), true)
	if stored := outputStream(f).State.Bytes; stored > 300<<10 {
		t.Errorf("it takes %d bytes", stored)
	}
}

func TestOutputIsReadOnlyByThoseWhomItConcerns(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	lead := printing(f, "lead", wire.ItemSpec{})
	adder := f.Session("adder")
	loose := rig.Must(adder.AddItem(f.Ctx, wire.ItemSpec{Title: "loose", Queue: "other"}))(t).Item.ID
	child := printing(f, "w", wire.ItemSpec{Parent: wire.ItemRef(lead.Item())})
	_, _ = child.Output().Write([]byte("why it failed"))
	rig.Must(child.GiveUp(f.Ctx, ""))(t)

	for _, reader := range []*muster.Actor{lead.Actor(), &f.Session("w").Actor} {
		part := rig.Must(reader.Output(f.Ctx, outputOf(child.Item())))(t)
		rig.Same(t, "what is read", string(part.Data), "why it failed")
	}
	rig.Must(adder.Output(f.Ctx, outputOf(loose)))(t)
	rig.Is(t, rig.ErrorOf(adder.Output(f.Ctx, outputOf(child.Item()))), muster.ErrDenied)
	rig.Is(t, rig.ErrorOf(child.Actor().Output(f.Ctx, outputOf(lead.Item()))), muster.ErrDenied)
	rig.Is(t, rig.ErrorOf(f.Session("lead").Output(f.Ctx, outputOf(child.Item()))), muster.ErrDenied)
}

func TestOutputOutlastsARestartAndGoesWithItsItem(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	done, running := printing(f, "a", wire.ItemSpec{}), printing(f, "b", wire.ItemSpec{})
	for _, a := range []*muster.Attempt{done, running} {
		_, _ = a.Output().Write([]byte("words"))
		rig.Check(t, a.Output().Flush(f.Ctx))
	}
	rig.Must(done.Complete(f.Ctx, ""))(t)

	f.Mesh.Restart(t)
	rig.Until(t, "the connection is back", func() bool { return f.Conn.FlushTimeout(time.Second) == nil })
	rig.Same(t, "what is kept", string(keptOutput(f, done.Item())), "words")
	rig.Must(f.ChangeSettings(f.Ctx, wire.SettingsRequest{
		SettingsChange: wire.SettingsChange{Retention: new(wire.ToMillis(time.Second))},
	}))(t)

	rig.Until(t, "one output is left", func() bool { return outputStream(f).State.Msgs == 1 })
	rig.Is(t, rig.ErrorOf(f.Output(f.Ctx, outputOf(done.Item()))), muster.ErrNotFound)
	rig.Same(t, "that one", string(rig.Must(f.Output(f.Ctx, outputOf(running.Item())))(t).Data), "words")
}

func TestAnItemIsDoneThoughItsOutputCannotBeKept(t *testing.T) {
	t.Parallel()
	f := rig.Start(t)
	rig.Must(f.Store().JetStream().CreateStream(f.Ctx, jetstream.StreamConfig{
		Name: "in-the-way", Subjects: []string{"muster.default.sys.output.>"},
	}))(t)
	id := rig.Must(f.AddItem(f.Ctx, wire.AdminAddRequest{ItemSpec: wire.ItemSpec{Title: "print"}}))(t).Item.ID
	ctx, stop := context.WithCancelCause(f.Ctx)
	defer stop(nil)

	err := f.Session("w").Work(ctx, "", func(ctx context.Context, a *muster.Attempt) error {
		_, _ = a.Output().Write([]byte("words"))
		stop(a.Output().Flush(ctx))
		return nil
	})

	if refusal := context.Cause(ctx); !errors.Is(refusal, muster.ErrFull) {
		t.Errorf("the flush gave %v, and the loop %v", refusal, err)
	}
	rig.Same(t, "the item's state", f.Show(wire.ItemRef(id)).Item.State, wire.ItemDone)
}
