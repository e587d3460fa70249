// Package hook handles one event of Claude Code or Codex. It never opens a session, and keeps the agent waiting only
// briefly. Of what the agent would have asked about, it allows only the fetching of its own messages.
//
// # Status
//
// A prompt or a tool makes the session working, and a request for permission or a question makes it blocked. A start,
// the end of a turn or Esc makes it idle. Claude Code runs no hook for Esc, so that takes a second.
//
// # Files
//
// A file is leased before Claude Code's Edit, Write, MultiEdit or NotebookEdit, and before Codex's apply_patch, which
// gets all of its files or none. The hook only refuses, so the agent's own prompts for permission still follow.
//
//	repo/<id>/<path>               in a repository; all worktrees of a clone have one id
//	repo/<id>/<path>/@<worktree>   one worktree's copy
//	file/<host>/<path>             in no repository
//
// A submodule's file counts as the superproject's, and links are followed. Claude Code's own directory is not leased.
// "*", "%" and bytes that are not UTF-8 are written as %XX, and the end of a path beyond 512 bytes as a hash.
package hook

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/coding/codex"
	"github.com/muster/muster/services/muster/internal/coding/news"
	"github.com/muster/muster/services/muster/internal/coding/socket"
	"github.com/muster/muster/services/muster/internal/logpipe"
	"github.com/muster/muster/services/muster/internal/text"
)

// Mode says what the lease for an edit covers, and how long it lasts.
type Mode string

// The modes.
const (
	// Repo holds a path in every worktree, until the session releases it or ends.
	Repo Mode = "repo"
	// Worktree holds one worktree's copy, until the turn ends.
	Worktree Mode = "worktree"
)

// ParseMode refuses any other.
func ParseMode(name string) (Mode, error) {
	if mode := Mode(name); mode == Repo || mode == Worktree {
		return mode, nil
	}
	return "", fmt.Errorf("give %s or %s", Worktree, Repo)
}

// Config says how to handle an event.
type Config struct {
	// Connect reaches the mesh, for an agent that has no session.
	Connect func(context.Context) (*muster.Client, error)
	// Within is the longest that the agent is kept waiting.
	Within time.Duration
	Mode   Mode
}

// output is what both agents read from a hook that succeeds.
type output struct {
	// Message is shown to the user. They hide the standard error of such a hook.
	Message  string   `json:"systemMessage,omitzero"`
	Specific specific `json:"hookSpecificOutput,omitzero"`
}

type specific struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision,omitzero"`
	Reason   string `json:"permissionDecisionReason,omitzero"`
	Context  string `json:"additionalContext,omitzero"`
	// Permission answers a request for it.
	Permission struct {
		Behavior string `json:"behavior"`
	} `json:"decision,omitzero"`
}

// outcome is what became of an event. Only err is the user's to mend.
type outcome struct {
	specific
	message string
	conn    *socket.Conn
	warning string
	err     error
}

// Handle reads one event and prints any answer to it. It fails only on input that is no
// event. What it leaves running ends with the process, so call it last.
func Handle(ctx context.Context, config Config, in io.Reader, out io.Writer) error {
	// The mesh gets less, so that what was collected by then can still be shown.
	meshUntil := time.Now().Add(config.Within * 4 / 5)
	ctx, cancel := context.WithTimeout(ctx, config.Within)
	defer cancel()
	done := make(chan outcome, 1)
	go func() { done <- decide(ctx, config, in, meshUntil) }()
	var o outcome
	select {
	case o = <-done:
	case <-ctx.Done(): // Not even a stuck disk or a silent server holds the agent up.
		o.warning = fmt.Sprintf("no answer within %s, so the agent goes on unprotected", units.Duration(config.Within))
	}
	if o.warning != "" {
		logpipe.Say("%s", o.warning)
		o.message = "Muster: " + text.Safe(o.warning)
	}
	if o.conn != nil {
		defer o.conn.Close()
	}
	answer := output{Message: o.message}
	if o.specific != (specific{Event: o.Event}) {
		answer.Specific = o.specific
	}
	if answer == (output{}) {
		return o.err
	}
	line, err := wire.Marshal(answer)
	if err == nil {
		_, err = out.Write(append(line, '\n'))
	}
	if err == nil && o.Context != "" {
		o.conn.Confirm()
	}
	return err
}

func decide(ctx context.Context, config Config, in io.Reader, meshUntil time.Time) (o outcome) {
	e, err := readEvent(in)
	if err != nil {
		return outcome{err: err}
	}
	if e.Name == "PermissionRequest" && e.Tool == "mcp__muster__"+news.Tool { // Its settings may be older than that.
		o.Event, o.Permission.Behavior = e.Name, "allow"
		return o
	}
	link.TellProgress(ctx) // Under a worker, the agent's session is not the one that has the attempt.
	request := e.request(config.Mode)
	request.Within = wire.ToMillis(time.Until(meshUntil))
	caller, unseen := socket.NewCaller(e.Dir) // One that knows no ancestor finds no socket.
	request.Unrecorded = e.Transcript == "" && codex.Is(caller.Agent().Args)
	if unseen == nil && e.known() {
		program := Codex
		if !codex.Is(caller.Agent().Args) {
			program, request.StatusFile = Claude, statusFile(caller)
		}
		if request.Step == socket.Opened || request.Step == socket.Prompted {
			stamp(program, e.Dir)
		}
	}
	o.conn, err = caller.Ask(ctx, request)
	switch {
	case err == nil:
		o.Reason, o.warning = o.conn.Refusal, o.conn.Warning
		o.Context, o.message = tell(o.conn.Reply)
		o.message = cmp.Or(news.SummaryOf(e.Prompt), o.message)
	case !errors.Is(err, socket.ErrNoSocket):
		o.warning = "the process that keeps this agent's session did not answer: " + err.Error()
	case len(request.Edits) > 0:
		o.Reason, o.warning = socket.Judge(check(ctx, config, request.Edits))
	}
	o.Event = e.Name
	if o.Reason != "" {
		o.Decision = "deny"
	}
	return o
}

// statusFile returns where Claude Code says whether it is busy. With -p it is never idle.
func statusFile(caller socket.Caller) string {
	if printing(caller) {
		return ""
	}
	return filepath.Join(claudeDir(), "sessions", strconv.Itoa(caller.Agent().PID)+".json")
}

// maxOverlaps is how many are named at once.
const maxOverlaps = 10

// tell words a reply for the model, and for its user.
func tell(reply socket.Reply) (model, user string) {
	var lines []string
	for i, other := range reply.Overlaps {
		if i == maxOverlaps {
			lines = append(lines, fmt.Sprintf("Muster: and %d more.", len(reply.Overlaps)-i))
			break
		}
		path, _ := news.Quote(other.Path, 300)
		lines = append(lines, fmt.Sprintf(
			"Muster: agent %q has changed the same file in another worktree, as %s. Expect to merge.",
			other.Agent, path))
	}
	user = strings.Join(lines, "\n")
	if !reply.Empty() {
		lines = append(lines, reply.Text())
	}
	return strings.TrimSpace(strings.Join(append(lines, reply.Notice), "\n")), user
}

// check is for an agent with no session: it can hold nothing, but respects what others hold.
func check(ctx context.Context, config Config, files []wire.Resource) error {
	client, err := config.Connect(ctx)
	if err != nil {
		return err
	}
	defer client.Close()
	for _, file := range files {
		holders, err := client.Holders(ctx, file)
		if err != nil {
			return err
		}
		if len(holders.Leases) > 0 && !holders.Stale {
			lease := holders.Leases[0]
			return wire.Errorf(muster.ErrHeld, "%q is held by agent %q (session %s)", file, lease.Agent,
				lease.Session.Short())
		}
	}
	return fmt.Errorf("%w, since no muster mcp or muster run keeps its conversation; see: muster doctor",
		socket.ErrNoSocket)
}
