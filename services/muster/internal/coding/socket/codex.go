package socket

import (
	"context"
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/coding/codex"
	"github.com/muster/muster/services/muster/internal/coding/news"
)

// codexWithin bounds a call to Codex's server.
const codexWithin = 5 * time.Second

func dialCodex(ctx context.Context, socket string) (codex.Threads, error) {
	ctx, cancel := context.WithTimeout(ctx, codexWithin)
	defer cancel()
	return codex.Follow(ctx, socket)
}

// followRunsCodex follows the server of a run's Codex. The conversation that its viewer shows is the run's.
func (s *Server) followRunsCodex(socket string) {
	threads, err := dialCodex(s.ctx, socket)
	if err != nil {
		s.keeper.Say("nothing will wake Codex: %v", err)
		return
	}
	known := map[codex.ThreadID]codex.Thread{}
	s.followCodex(threads, func(ctx context.Context) {
		loaded, err := threads.Loaded(ctx)
		if err != nil {
			return
		}
		maps.DeleteFunc(known, func(id codex.ThreadID, _ codex.Thread) bool { return !slices.Contains(loaded, id) })
		main := func(id codex.ThreadID) bool { return id != "" && known[id].Root == id && !known[id].Aside() }
		var latest, opened codex.ThreadID
		for _, id := range slices.Sorted(slices.Values(loaded)) { // By age.
			_, old := known[id]
			if !old {
				if thread, err := threads.Read(ctx, id); err == nil {
					known[id] = thread
				}
			}
			if main(id) {
				latest = id
			}
			if main(id) && !old {
				opened = id
			}
		}
		resumed := threads.Resumed()
		s.change(func() {
			s.asides = slices.DeleteFunc(loaded, func(id codex.ThreadID) bool { return !known[id].Aside() })
			choices := []codex.ThreadID{opened, resumed, codex.ThreadID(s.conversation.id), latest}
			if i := slices.IndexFunc(choices, main); i >= 0 && Conversation(choices[i]) != s.conversation.id {
				s.turnTo(Conversation(choices[i]))
				s.setStatus(wire.StatusIdle, "")
			}
		})
	})
}

// followCodex keeps the turn in step with Codex's server, and wakes it with news, until either ends. It calls
// refresh whenever a thread may have changed.
func (s *Server) followCodex(threads codex.Threads, refresh func(context.Context)) {
	defer threads.Close()
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	s.change(func() {
		s.threads = threads
		s.spawn(func() { s.wakeCodex(ctx, threads) })
	})
	defer s.change(func() {
		if s.threads == threads {
			s.threads = codex.Threads{}
		}
	})
	for {
		once, cancel := context.WithTimeout(ctx, codexWithin)
		refresh(once)
		running := s.readTurn(once, threads)
		cancel()
		var again <-chan time.Time
		if running { // Word of a turn's end may come before its record does.
			again = time.After(2 * pause)
		}
		select {
		case <-threads.Changed:
		case <-again:
		case <-threads.Done():
			return
		case <-ctx.Done():
			return
		}
	}
}

// readTurn makes up for hooks that are missing or untrusted, and reports whether a turn is running.
func (s *Server) readTurn(ctx context.Context, threads codex.Threads) (running bool) {
	var id Conversation
	s.look(func() { id = s.conversation.id })
	thread, _ := threads.Read(ctx, codex.ThreadID(id))
	last, _ := threads.LastTurn(ctx, codex.ThreadID(id)) // There may be neither.
	s.change(func() {
		switch t := &s.turn; {
		case id != s.conversation.id || thread.ID == "":
		case last.Running() && last.ID > t.id:
			t.id, t.running, t.heard = last.ID, true, time.Now()
			s.setStatus(wire.StatusWorking, "")
		case !t.running || t.waking:
		case last.EndedAt != 0 && last.ID >= t.id, !thread.Active() && time.Since(t.heard) > codexWithin:
			t.id = max(t.id, last.ID)
			s.endTurn(last.Completed() && last.ID == t.id)
			s.setStatus(wire.StatusIdle, "")
		}
		running = s.turn.running || thread.Active()
	})
	return running
}

// wakeCodex starts a turn whenever the conversation is idle and has been called.
func (s *Server) wakeCodex(ctx context.Context, threads codex.Threads) {
	delay := pause
	for s.await(ctx, func() bool { return s.conversation.id != "" }) && ctx.Err() == nil {
		taken := false
		s.awaitNews(ctx, true, func(n news.News) bool {
			taken = s.startTurn(ctx, threads, n)
			return taken
		})
		if taken {
			delay = pause
		} else if link.Sleep(ctx, delay) {
			delay = min(2*delay, time.Minute) // Each try costs the mesh two writes.
		}
	}
}

func (s *Server) startTurn(ctx context.Context, threads codex.Threads, n news.News) bool {
	ctx, cancel := context.WithTimeout(ctx, codexWithin)
	defer cancel()
	var id codex.ThreadID
	s.look(func() { id = codex.ThreadID(s.conversation.id) })
	var started codex.TurnID
	if thread, _ := threads.Read(ctx, id); thread.Ready() { // Or it would only join that turn.
		started, _ = threads.Wake(ctx, id, news.Tool, n.Text())
	}
	s.change(func() {
		if started != "" {
			s.turn.id, s.turn.waking = started, false
		}
	})
	threads.Recheck()
	return started != ""
}

// haltCodex stops what the conversation is doing, if Codex's server can be told to.
func (s *Server) haltCodex() {
	s.change(func() {
		if threads, id := s.threads, codex.ThreadID(s.conversation.id); threads.Client != nil && id != "" {
			s.spawn(func() {
				ctx, cancel := context.WithTimeout(s.ctx, codexWithin)
				defer cancel()
				threads.Halt(ctx, id)
			})
		}
	})
}
