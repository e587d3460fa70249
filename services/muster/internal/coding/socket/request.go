package socket

import (
	"bufio"
	"context"
	"errors"
	"io"
	"net"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/coding/mcp"
	"github.com/muster/muster/services/muster/internal/coding/news"
)

// accept serves until the listener closes.
func (s *Server) accept() {
	for {
		conn, err := s.listener.Accept()
		if errors.Is(err, net.ErrClosed) {
			return
		}
		if err != nil {
			time.Sleep(pause) // Descriptors may come free.
			continue
		}
		s.change(func() { s.spawn(func() { s.serve(conn) }) })
	}
}

func (s *Server) serve(conn net.Conn) {
	ctx, cancel := context.WithCancel(s.ctx)
	defer cancel()
	context.AfterFunc(ctx, func() { _ = conn.Close() })
	in := bufio.NewReader(conn)
	var r Request
	if readLine(in, &r) != nil {
		return
	}
	if r.Aside != nil {
		_ = writeLine(conn, s.hear(*r.Aside)) // The caller may have given up.
		return
	}
	reply := s.admit(r)
	if reply.Declined {
		_ = writeLine(conn, reply)
		return
	}
	s.keeper.Progress() // A guest was started by the agent, so its events count too.
	if !reply.Guest {
		s.heed(r)
	}
	if r.Tools != "" && !reply.Guest && (!s.hosted || r.Conversation != "") {
		if writeLine(conn, reply) == nil {
			_ = mcp.Serve(ctx, s.tools(r.Tools), readCloser{in, conn}, conn) // Its client sees how it ended.
		}
		return
	}

	// All that a caller says after its request is one byte, to confirm. Otherwise it has gone.
	wanted, gone := context.WithCancel(ctx)
	defer gone()
	confirmed := make(chan bool, 1)
	go func() {
		_, err := in.ReadByte()
		confirmed <- err == nil
		gone()
	}()
	s.answer(wanted, r, &reply, func(n news.News) bool {
		reply.News = n
		return writeLine(conn, reply) == nil && <-confirmed
	})
	if reply.Empty() {
		_ = writeLine(conn, reply)
	}
}

// answer fills in the reply. Show sends it with news, and reports whether the hook has printed that.
func (s *Server) answer(ctx context.Context, r Request, reply *Reply, show func(news.News) bool) {
	bounded, cancel := context.WithTimeout(ctx, r.Within.Duration())
	defer cancel()
	reply.Overlaps = s.announce(bounded, r.Changed)
	afterTool := r.Step == Acted && r.Status == wire.StatusWorking && len(r.Edits) == 0 && !r.Command
	if !reply.Guest && (r.Mail || afterTool) {
		reply.Overlaps = append(reply.Overlaps, s.takeOverlaps()...)
	}
	switch {
	case len(r.Edits) > 0:
		reply.Refusal, reply.Warning = Judge(s.protect(bounded, r))
	case r.Command:
		reply.Refusal = s.vetCommand(bounded)
	case reply.Guest:
	case r.Wait:
		s.awaitNews(ctx, r.Known, show)
	case r.Mail && r.Known:
		reply.Notice = s.noticeNews(bounded)
	case r.Mail:
		s.offerNews(bounded, show)
	default:
		s.awaitRelease(bounded) // So that a turn's files are free by the time that it has ended.
	}
}

type readCloser struct {
	io.Reader
	io.Closer
}

func (s *Server) tools(dir string) mcp.Config {
	presence := func(ctx context.Context) (mcp.Presence, error) {
		if p, err := s.present(ctx, false); !errors.Is(err, muster.ErrUnavailable) {
			return p, err
		}
		ctx, cancel := context.WithTimeout(ctx, 3*pause) // A mesh that was missing a moment ago may be there by now.
		defer cancel()
		return s.present(ctx, true)
	}
	return mcp.Config{
		Presence: presence, Unread: s.readNews, Narrowed: s.narrowEdit, Dir: dir, Timeout: s.keeper.Timeout,
		Kept: s.run.Kept, Served: s.hosted || s.run.InAttempt,
	}
}

// heed takes in what the owner says has happened.
func (s *Server) heed(r Request) {
	switch {
	case r.Started != "":
		s.startChild(r.Started, r.Title)
	case r.Stopped != "":
		s.stopChild(r.Stopped)
	}
	s.change(func() {
		if r.Alone {
			s.dismissChildren()
		}
		s.follow(r)
		s.advance(r)
	})
}

// hear answers another of Muster's processes.
func (s *Server) hear(aside Aside) (reply Reply) {
	if aside.ViewerClosed && s.keeper.Supervisor != nil {
		s.keeper.Supervisor.CloseViewers()
	}
	s.change(func() {
		reply.Conversation, reply.Overlaps = s.conversation.id, s.changes.compare(aside.Changed)
		if aside.Terminal.PID != 0 && aside.Terminal == s.conversation.terminal {
			s.conversation.unseen = true
		}
	})
	return reply
}
