package session

import (
	"context"
	"errors"
	"strings"
	"sync"
	"time"
	"unicode"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// statusTimeout is shorter than the SDK waits for an answer, so it never resends a status that got through.
	statusTimeout = time.Second
	statusPause   = 250 * time.Millisecond
)

// Status is what a process says that it is doing.
type Status struct {
	Value wire.Status
	Note  string
	// After delays it, so that one which is soon replaced costs no commit.
	After time.Duration
	// Default has it sent again only while the session is still starting, so that it undoes none that a command set.
	Default bool
}

// Report stores a status in the background, in place of any that is not stored yet.
func (k *Keeper) Report(status Status) {
	r := &k.status
	r.mu.Lock()
	defer r.mu.Unlock()
	r.latest = status
	r.send()
}

// Progress is [muster.Session.Progress] for the present session, if there is one.
func (k *Keeper) Progress() {
	k.status.mu.Lock()
	session := k.status.session
	k.status.mu.Unlock()
	if session != nil {
		session.Progress()
	}
}

// reporter sends one status at a time, in order.
type reporter struct {
	mu      sync.Mutex
	client  *muster.Client
	session *muster.Session
	latest  Status
	stored  bool
	// cancel ends the sending of the latest, and done is closed once that has ended.
	cancel context.CancelFunc
	done   chan struct{}
}

// follow gives a new session the status that the last one ended with, unless there is a newer.
func (r *reporter) follow(client *muster.Client, session *muster.Session, last wire.Session) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if (r.stored || r.latest.Default) && last.Status != "" && last.Status != wire.StatusStarting {
		r.latest = Status{Value: last.Status, Note: last.Note, Default: true}
	}
	r.client, r.session = client, session
	r.send()
}

// send starts on the latest. The caller holds the lock.
func (r *reporter) send() {
	if r.session == nil || r.latest.Value == "" {
		return
	}
	if r.cancel != nil {
		r.cancel()
	}
	ctx, cancel := context.WithCancel(r.session.Context())
	client, session, status, before, done := r.client, r.session, r.latest, r.done, make(chan struct{})
	r.stored, r.cancel, r.done = false, cancel, done
	go func() {
		defer close(done)
		defer cancel()
		if before != nil {
			<-before
		}
		stored := store(ctx, client, session, status)
		r.mu.Lock()
		defer r.mu.Unlock()
		if r.done == done {
			r.stored = stored
		}
	}()
}

// store reports whether the status needs no more sending.
func store(ctx context.Context, client *muster.Client, session *muster.Session, status Status) bool {
	for delay, first := status.After, true; link.Sleep(ctx, delay); delay, first = statusPause, false {
		if status.Default && !first {
			current, err := find(ctx, client, session)
			if err != nil {
				continue
			}
			if current.Status != wire.StatusStarting {
				return true
			}
		}
		once, cancel := context.WithTimeout(ctx, statusTimeout)
		err := session.SetStatus(once, status.Value, cutNote(status.Note))
		cancel()
		if !errors.Is(err, muster.ErrUnavailable) {
			return err == nil
		}
	}
	return false
}

func cutNote(note string) string {
	return wire.CutText(strings.ToValidUTF8(note, string(unicode.ReplacementChar)), wire.MaxNoteBytes)
}
