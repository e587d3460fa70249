package socket

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"slices"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/coding/mcp"
)

// Request is the first line on a connection: what has happened, and what the caller needs.
type Request struct {
	// Agent is the agent's process, and Seat the one in its environment, if any. [Caller.Ask] fills them in.
	Agent proc.ID   `json:"agent"`
	Seat  wire.Seat `json:"seat,omitzero"`
	// Within is how long the mesh may take over Edits and Mail.
	Within wire.Millis `json:"within_ms,omitzero"`

	Status wire.Status `json:"status,omitzero"`
	Note   string      `json:"note,omitzero"`
	// Unblocked makes the status working, if it is blocked.
	Unblocked bool `json:"unblocked,omitzero"`
	// Started and Stopped are ids of subagents, and Title describes the one that started.
	Started string `json:"started,omitzero"`
	Title   string `json:"title,omitzero"`
	Stopped string `json:"stopped,omitzero"`
	// Alone says that no subagent is running.
	Alone bool `json:"alone,omitzero"`

	// At most one of the rest is set. Edits are to be leased.
	Edits []wire.Resource `json:"edits,omitempty"`
	// Mail asks for the messages that are there, and Wait waits for some.
	Mail bool `json:"mail,omitzero"`
	Wait bool `json:"wait,omitzero"`
	// Tools is the directory for which the rest of the connection speaks MCP.
	Tools string `json:"tools,omitzero"`
}

// Reply is the line that answers a request.
type Reply struct {
	// Guest is set if the socket is another agent's. Session is the socket's, if it has had one.
	Guest   bool           `json:"guest,omitzero"`
	Session wire.SessionID `json:"session,omitzero"`
	// Refusal says why the edits must not be made, and Warning why they are not protected.
	Refusal string `json:"refusal,omitzero"`
	Warning string `json:"warning,omitzero"`
	// Letters are offered again unless the caller calls [Conn.Confirm].
	Letters []wire.Letter `json:"letters,omitempty"`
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
	reply := Reply{Guest: !s.admit(r)}
	s.mu.Lock()
	if s.presence.Session != nil {
		reply.Session = s.presence.Session.ID()
	}
	s.mu.Unlock()
	s.keeper.Progress() // A guest was started by the agent, so its events count too.
	if !reply.Guest {
		s.heed(r)
	}
	if r.Tools != "" && !reply.Guest && !s.hosted {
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
	show := func(letters []wire.Letter) bool {
		reply.Letters = letters
		return writeLine(conn, reply) == nil && <-confirmed
	}
	bounded, stop := context.WithTimeout(wanted, r.Within.Duration())
	defer stop()
	switch {
	case len(r.Edits) > 0:
		reply.Refusal, reply.Warning = Judge(s.protect(bounded, r.Edits))
	case reply.Guest:
	case r.Wait:
		s.awaitMail(wanted, show)
	case r.Mail:
		s.offerMail(bounded, show)
	}
	if reply.Letters == nil {
		_ = writeLine(conn, reply) // The caller may have given up.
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
		Presence: presence, Dir: dir, Timeout: s.keeper.Timeout, Kept: s.run.Kept, Served: s.hosted || s.run.InAttempt,
	}
}

// heed takes in what the owner says has happened.
func (s *Server) heed(r Request) {
	s.mu.Lock()
	if r.Unblocked && s.blocked {
		r.Status = wire.StatusWorking
	}
	s.mu.Unlock()
	if r.Status != "" {
		s.setStatus(r.Status, r.Note)
	}
	switch {
	case r.Started != "":
		s.startChild(r.Started, r.Title)
	case r.Stopped != "":
		s.stopChild(r.Stopped)
	case r.Alone:
		s.change(s.dismissChildren)
	}
}

// protect leases all of the files or none. It asks each time, since an operator may have revoked a lease.
func (s *Server) protect(ctx context.Context, files []wire.Resource) error {
	p, err := s.present(ctx, false)
	if err != nil {
		return err
	}
	if len(files) > 1 { // Or each new combination of the same files would be one more lease.
		files = unprotected(ctx, p, files)
	}
	err = leaseAll(ctx, p, files)
	if errors.Is(err, muster.ErrConflict) { // The session reads them, or holds a slot, which may be all that it needs.
		err = leaseAll(ctx, p, unprotected(ctx, p, files))
	}
	if errors.Is(err, muster.ErrConflict) {
		return fmt.Errorf("%w: %w", errNotWriter, err)
	}
	return err
}

var errNotWriter = errors.New("your lease does not let you write there")

// unprotected returns those of the files that no lease of the session lets it write.
func unprotected(ctx context.Context, p mcp.Presence, files []wire.Resource) []wire.Resource {
	held, _ := p.Leases(ctx) // Without them, it only asks for more than it needs.
	return slices.DeleteFunc(files, func(file wire.Resource) bool {
		return slices.ContainsFunc(held, func(lease wire.Lease) bool { return lease.MayWrite(file) })
	})
}

func leaseAll(ctx context.Context, p mcp.Presence, files []wire.Resource) error {
	for some := range slices.Chunk(files, wire.MaxResources) {
		if _, err := p.Session.AcquireUnwatched(ctx, 0, some...); err != nil {
			return err
		}
	}
	return nil
}

func killed(err error) bool {
	refusal, ok := errors.AsType[*wire.Error](err)
	return ok && refusal.Reason == wire.ReasonKilled
}

// Judge turns a failure to lease files into a refusal of their edit, or else a warning:
// only another's hold, its own as a reader or in a slot, and an operator's order stand in an agent's way.
func Judge(err error) (refusal, warning string) {
	switch {
	case err == nil:
		return "", ""
	case killed(err):
		err = dismissed(err)
	case !errors.Is(err, muster.ErrHeld) && !errors.Is(err, muster.ErrClaimed) && !errors.Is(err, muster.ErrFrozen) &&
		!errors.Is(err, errDismissed) && !errors.Is(err, errNotWriter):
		return "", "this edit is not protected: " + err.Error()
	}
	return "Muster refused this edit: " + err.Error() + "." + mcp.Advice(err), ""
}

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

// maxLineBytes is far above the largest request or reply.
const maxLineBytes = 64 << 20

var errLongLine = fmt.Errorf("a line on the socket is over %d bytes", maxLineBytes)

// readLine takes no more from in than that line, since MCP may follow it.
func readLine[T any](in *bufio.Reader, message *T) error {
	for line := []byte(nil); len(line) <= maxLineBytes; {
		part, err := in.ReadSlice('\n')
		line = append(line, part...)
		if err == nil {
			return wire.Unmarshal(line, message)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	return errLongLine
}

func writeLine[T any](out io.Writer, message T) error {
	line, err := wire.Marshal(message)
	if err == nil {
		_, err = out.Write(append(line, '\n'))
	}
	return err
}
