package jobs

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/coding/preset"
	"github.com/muster/muster/services/muster/internal/render"
)

// runPreset has the worker's coding agent do the job. With an error, the item is to be given back.
func (w *Worker) runPreset(ctx context.Context, s *Server, a *muster.Attempt, job Job) (verdict, error) {
	prompt, err := preset.Prompt(a.Info())
	if err != nil {
		return verdict{}, err
	}
	var outcome preset.Outcome
	watcher := &codingWatcher{ctx: ctx, server: s, attempt: a}
	job.Env = append(job.Env, w.Preset.Variables()...)
	job.Dialogue = &Dialogue{
		Args:  w.Preset.Args(s.config.Args, thisProgram()),
		Speak: func(streams preset.Streams) { outcome = w.Preset.Converse(prompt, streams, watcher) },
	}
	result, err := s.Execute(ctx, job)
	if err != nil {
		return verdict{}, err
	}
	exited := fmt.Sprintf("it exited with %d", result.Code)
	switch outcome.Ending {
	case preset.NeverBegan:
		err := broken{error: fmt.Errorf("the server has stopped, since %s did not begin (%s); "+
			"check its flags, its settings and its version", w.Preset, cmp.Or(outcome.Text, exited))}
		s.end(err)
		return verdict{}, err
	case preset.RateLimited, preset.Unavailable, preset.Locked:
		w.rest = restAfter(w.Preset, outcome, time.Now())
		return verdict{}, errors.New(w.rest.status.Note)
	case preset.Answered:
		return verdict{result: wire.CutText(outcome.Text, wire.MaxResultBytes)}, nil
	default:
		failure := fmt.Sprintf("%s failed: %s", w.Preset, cmp.Or(outcome.Text, exited+" before its answer"))
		return verdict{code: result.Code, failure: failure}, nil
	}
}

// thisProgram returns the path by which a coding agent can start Muster.
func thisProgram() string {
	path, _ := os.Executable()
	if _, err := os.Stat(path); err != nil {
		return "muster" // An upgrade has removed it.
	}
	return path
}

// suggestPreset warns, once, of a coding agent that is run as a plain command.
func (w *Worker) suggestPreset(s *Server) {
	if name := preset.Suggest(s.config.Args); name != "" && w.Preset == "" && !w.suggested {
		w.suggested = true
		s.Say("warning: %s exits 0 even if all its tools are denied, and its item is then done; "+
			"use --preset %[1]s, or preset in a fleet file", name)
	}
}

// codingWatcher tells the mesh what a coding agent does in one attempt.
type codingWatcher struct {
	ctx     context.Context
	server  *Server
	attempt *muster.Attempt
	spends  int
	// capLevel is the last that it warned of.
	capLevel wire.BudgetLevel
}

func (c *codingWatcher) Progress() { c.attempt.Progress() }

func (c *codingWatcher) Blocked(note string) {
	status := session.Status{Value: wire.StatusWorking}
	if note != "" {
		status = session.Status{Value: wire.StatusBlocked, Note: note}
	}
	c.server.Report(status)
}

// Spend ends the attempt, and so stops the agent, if it reaches a cap.
func (c *codingWatcher) Spend(tokens int64) {
	c.spends++
	key := fmt.Sprintf("tokens/%s/%d", c.attempt.Fence(), c.spends)
	reply, err := Record(c.ctx, c.server, func(ctx context.Context) (wire.SpendReply, error) {
		reply, err := c.attempt.Spend(ctx, key, tokens)
		if errors.Is(err, muster.ErrStaleFence) { // What it uses after its attempt still counts against its budget.
			return c.attempt.Actor().Spend(ctx, key, tokens)
		}
		return reply, err
	})
	if err != nil && !reply.Capped && !errors.Is(err, muster.ErrNotLive) {
		c.server.Say("%d tokens of item %s are not counted: %v", tokens, c.attempt.Item().Short(), err)
	}
	if warning := render.CapWarning(reply.Cap); warning != "" && reply.Cap.Level != c.capLevel {
		c.capLevel = reply.Cap.Level
		c.server.Say("%s", warning)
	}
}
