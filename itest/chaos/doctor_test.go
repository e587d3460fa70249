//go:build unix

package chaos_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// forgery makes a real run's evidence show one way of breaking a promise.
type forgery struct {
	name string
	// verdict is part of what the checker must then say.
	verdict string
	doctor  func(doctor)
}

// doctor finds the pieces of evidence to alter. It fails the test if one is missing.
type doctor struct {
	t *testing.T
	*check.Evidence
}

// newDoctor copies the evidence's lists. What their elements point to is shared, until fact or call returns it.
func newDoctor(t *testing.T, genuine *check.Evidence) doctor {
	e := *genuine
	e.Calls, e.Faults, e.Views = slices.Clone(e.Calls), slices.Clone(e.Faults), slices.Clone(e.Views)
	e.Spells, e.Floods, e.Residents = slices.Clone(e.Spells), slices.Clone(e.Floods), slices.Clone(e.Residents)
	e.Actions, e.Posts, e.Frames = slices.Clone(e.Actions), slices.Clone(e.Posts), slices.Clone(e.Frames)
	for i := range e.Frames {
		e.Frames[i].Facts = slices.Clone(e.Frames[i].Facts)
	}
	return doctor{t, &e}
}

// unshare replaces a piece of evidence with a deep copy.
func unshare[T any](t *testing.T, piece *T) *T {
	var copied T
	data, err := json.Marshal(piece)
	if err == nil {
		err = json.Unmarshal(data, &copied)
	}
	if err != nil {
		t.Fatal(err)
	}
	*piece = copied
	return piece
}

func allForgeries() map[string][]forgery {
	joined := maps.Clone(forgeries)
	maps.Copy(joined, workForgeries)
	maps.Copy(joined, goalForgeries)
	maps.Copy(joined, messageForgeries)
	maps.Copy(joined, channelForgeries)
	for checker, more := range sharingForgeries {
		joined[checker] = slices.Concat(joined[checker], more)
	}
	return joined
}

// fact returns the first of that type that matches all the conditions.
func (d doctor) fact(kind wire.FactType, conditions ...func(*check.Fact) bool) *check.Fact {
	d.t.Helper()
	for _, f := range d.Facts() {
		if f.Type == kind && all(f, conditions) {
			return unshare(d.t, f)
		}
	}
	d.t.Fatalf("the run has no such %s", kind)
	return nil
}

// call returns the last that got that code, is not in doubt, and matches all the conditions.
func (d doctor) call(endpoint wire.Endpoint, code wire.Code, conditions ...func(*check.Call) bool) *check.Call {
	d.t.Helper()
	for i := range slices.Backward(d.Calls) {
		if c := &d.Calls[i]; c.Endpoint == endpoint && c.Code == code && !c.InDoubt && all(c, conditions) {
			return unshare(d.t, c)
		}
	}
	d.t.Fatalf("the run has no such %s with code %q", endpoint, code)
	return nil
}

// refusal returns the last call that got that code, after however many attempts.
func (d doctor) refusal(code wire.Code, condition func(*check.Call) bool) *check.Call {
	d.t.Helper()
	for i := range slices.Backward(d.Calls) {
		if c := &d.Calls[i]; c.Code == code && condition(c) {
			return unshare(d.t, c)
		}
	}
	d.t.Fatalf("the run has no such refusal with code %q", code)
	return nil
}

// post returns the first that got that status and has that text.
func (d doctor) post(status int, text string) *check.Post {
	d.t.Helper()
	for i := range d.Posts {
		if post := &d.Posts[i]; post.Status == status && strings.Contains(post.Body, text) {
			return post
		}
	}
	d.t.Fatalf("the run has no such post with status %d", status)
	return nil
}

func all[T any](item T, conditions []func(T) bool) bool {
	return !slices.ContainsFunc(conditions, func(holds func(T) bool) bool { return !holds(item) })
}

func endedAs(reason wire.Reason) func(*check.Fact) bool {
	return func(f *check.Fact) bool { return f.Session.Reason == reason }
}

func of(agent wire.Agent) func(*check.Fact) bool {
	return func(f *check.Fact) bool { return f.Agent == agent }
}

func by(agent wire.Agent) func(*check.Call) bool {
	return func(c *check.Call) bool { return c.Agent == agent }
}

func on(resource wire.Resource) func(*check.Call) bool {
	return func(c *check.Call) bool { return c.Resource == resource }
}

// erase makes a fact one that no checker knows.
func erase(f *check.Fact) { f.Type = "erased" }

// commit appends a fact to the ledger, in a frame of its own.
func (d doctor) commit(f check.Fact) {
	d.Frames = append(d.Frames, check.Frame{Facts: []check.Fact{f}})
}

// follow puts a copy of a fact right behind it, and returns the copy.
func (d doctor) follow(f *check.Fact) *check.Fact {
	for i := range d.Frames {
		frame := &d.Frames[i]
		if j := slices.IndexFunc(frame.Facts, func(other check.Fact) bool { return other.N == f.N }); j >= 0 {
			frame.Facts = slices.Insert(frame.Facts, j+1, *f)
			return unshare(d.t, &frame.Facts[j+1])
		}
	}
	d.t.Fatalf("the run has no fact %d", f.N)
	return nil
}

// endAt drops a fact from the ledger, and all that follow it.
func (d doctor) endAt(f *check.Fact) {
	first := f.N
	for i := range d.Frames {
		d.Frames[i].Facts = slices.DeleteFunc(d.Frames[i].Facts, func(other check.Fact) bool {
			return other.N >= first
		})
	}
}

// repeat adds a copy of a call, made after everything else, and returns it.
func (d doctor) repeat(c check.Call) *check.Call {
	last := d.Calls[len(d.Calls)-1].To
	c.Span = check.Span{From: last + time.Hour, To: last + time.Hour + time.Second}
	d.Calls = append(d.Calls, c)
	return &d.Calls[len(d.Calls)-1]
}

// beat adds a beat that was answered live, and sent that long before a session ended.
func (d doctor) beat(ended *check.Fact, before time.Duration) {
	at := ended.At.Sub(d.Start) - before
	d.Calls = append(d.Calls, check.Call{
		Span: check.Span{From: at, To: at}, Endpoint: wire.Beat, Agent: ended.Agent, Session: ended.Actor,
	})
}

// succeed turns a refusal into an acknowledgement.
func succeed(c *check.Call) { c.Code, c.Reason, c.InDoubt = "", "", false }
