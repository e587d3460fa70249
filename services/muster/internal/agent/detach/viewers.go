//go:build linux || darwin

package detach

import (
	"encoding/gob"
	"net"
	"time"

	"github.com/creack/pty"
)

// A viewer sends inputs, the first of which only says hello, and is sent outputs.
// Both are gob, which lets a newer binary view an older supervisor.

type input struct {
	// Size is the viewer's terminal's, or zero if it has none.
	Size pty.Winsize
	Keys []byte
	// last stands for the detach key in the viewer's own queue.
	last bool
}

type output struct {
	Data []byte
	// Fresh says that Data is for a terminal in its first state, with no queries in it.
	Fresh bool
	// Asked, for the one viewer that may answer queries, is when Data was written.
	Asked time.Time
	// Over says that the run has ended, and Ending how.
	Over   bool
	Ending string
	// Dismissed, with Over, says that only the viewer has ended.
	Dismissed bool
}

// viewer is the supervisor's end of one. The screen's lock guards it.
type viewer struct {
	next int // The number of the piece that it is to get next, or -1.
	size pty.Winsize
	gone bool
	// dismissals is the screen's count when it opened.
	dismissals int
}

func (s *screen) accept(listener net.Listener) {
	for {
		conn, err := listener.Accept()
		if err != nil {
			time.Sleep(100 * time.Millisecond) // It is never closed, so descriptors have run out.
			continue
		}
		go s.serve(conn)
	}
}

// serve passes on a viewer's input until it leaves. A command that is not reading blocks only this.
func (s *screen) serve(conn net.Conn) {
	defer func() { _ = conn.Close() }()
	v, decoder := &viewer{next: -1}, gob.NewDecoder(conn)
	defer s.leave(v)
	for hello := true; ; hello = false {
		var in input
		if decoder.Decode(&in) != nil {
			return
		}
		onTerminal := in.Size.Rows > 0 && in.Size.Cols > 0
		s.mu.Lock()
		v.size = in.Size
		if onTerminal {
			s.lead = v
		}
		if hello {
			s.viewers++
			v.dismissals = s.dismissals
		}
		s.mu.Unlock()
		if hello {
			first := s.nextFor(v) // Before the resize, so that the redraw comes after it.
			go s.feed(v, gob.NewEncoder(conn), first)
		}
		if onTerminal {
			s.resize(in.Size, hello)
		}
		if len(in.Keys) > 0 {
			_, _ = s.master.Write(in.Keys) // It fails only once the run is over.
		}
	}
}

func (s *screen) leave(v *viewer) {
	s.mu.Lock()
	defer s.mu.Unlock()
	v.gone = true
	if s.lead == v {
		s.lead = nil
	}
	s.changed.Broadcast()
}

// dismiss has the viewers that are open detach.
func (s *screen) dismiss() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.dismissals++
	s.changed.Broadcast()
}

// feed sends output at whatever pace the viewer takes it.
func (s *screen) feed(v *viewer, encoder *gob.Encoder, out output) {
	for encoder.Encode(out) == nil && !out.Over {
		out = s.nextFor(v)
		if out.Fresh {
			s.redrawFor(v)
		}
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	s.viewers--
	s.changed.Broadcast()
}

func (s *screen) redrawFor(v *viewer) {
	s.mu.Lock()
	size, wanted := v.size, s.lead == v && s.modes.FullScreen()
	s.mu.Unlock()
	if wanted {
		s.resize(size, true)
	}
}

// nextFor waits for what a viewer is to be sent. One that is new, or too far behind, gets a replay.
func (s *screen) nextFor(v *viewer) output {
	s.mu.Lock()
	defer s.mu.Unlock()
	for v.next == s.first+len(s.pieces) && !s.closed && !v.gone && v.dismissals == s.dismissals {
		s.changed.Wait()
	}
	end := s.first + len(s.pieces)
	switch {
	case v.dismissals != s.dismissals:
		return output{Over: true, Dismissed: true}
	case v.gone || v.next == end:
		return output{Over: true, Ending: s.ending}
	case v.next < s.first:
		v.next = end
		return output{Data: s.replay(), Fresh: true}
	}
	if s.lead == nil && v.size.Rows > 0 {
		s.lead = v
	}
	p := s.pieces[v.next-s.first]
	v.next++
	if s.lead != v {
		p.at = time.Time{}
	}
	return output{Data: p.data, Asked: p.at}
}
