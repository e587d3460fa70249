package golang

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

const stepTime = 100 * time.Millisecond

// held is a lease or an attempt.
type held interface {
	Fence() wire.Fence
	Context() context.Context
}

func (d *driver) hold(ctx context.Context, resource wire.Resource, way string) error {
	lease, err := d.session.Load().Await(ctx, resource)
	if err != nil {
		return err
	}
	defer func() { must(lease.Release(ctx)) }()
	d.say("started", "lease", lease.Fence())
	write := func() error {
		_, err := lease.Put(ctx, muster.Write{Resource: resource, Value: []byte(`"` + d.name + `"`)})
		return err
	}
	if err := write(); err != nil {
		return err
	}
	return d.keep("lease", lease, way, write)
}

func (d *driver) work(ctx context.Context, attempt *muster.Attempt, way string) error {
	d.say("started", "attempt", attempt.Fence())
	write := func() error {
		_, err := attempt.Note(ctx, wire.Note{Progress: new(d.name)})
		return err
	}
	title := attempt.Info().Item.Title
	if _, err := attempt.Effect(ctx, d.action(title+"-1", func() error { return nil })); err != nil {
		return err
	}
	_, err := attempt.Effect(ctx, d.action(title+"-2", func() error { return d.keep("attempt", attempt, way, write) }))
	return err
}

func (d *driver) action(key string, then func() error) muster.Action {
	return muster.Action{
		Key: key,
		Do: func(context.Context) (string, error) {
			d.say("acted", key)
			return key, then()
		},
		Readback: func(context.Context) (bool, string, error) {
			lines, err := d.journal.Lines()
			acted := slices.ContainsFunc(lines, func(line string) bool {
				return strings.HasSuffix(line, " acted "+key)
			})
			return acted && d.flaw != GuessesAbsent, key, err
		},
	}
}

// keep returns nil once it is told to finish, or else why it was lost.
func (d *driver) keep(kind string, h held, way string, write func() error) error {
	trust := h.Context
	if d.flaw == IgnoresDeadline {
		trust = d.session.Load().Context
	}
	if way == "listen" {
		<-trust().Done()
	}
	for {
		d.say("looking", kind, h.Fence())
		if lost := context.Cause(trust()); lost != nil {
			d.say("stopped", kind, h.Fence(), outcome(lost))
			d.say("wrote", kind, h.Fence(), outcome(write()))
			return lost
		}
		d.say("stepped", kind, h.Fence())
		if d.finished.Load() {
			d.say("stopped", kind, h.Fence(), "finished")
			return nil
		}
		time.Sleep(stepTime)
	}
}
