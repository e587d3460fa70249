package hook

import (
	"context"
	"io"
	"os"
	"slices"
	"time"

	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/coding/socket"
	"github.com/muster/muster/services/muster/internal/exit"
)

const (
	// wake is the code with which a hook in the background has Claude Code read its standard error.
	wake exit.Code = 2
	// startWithin is how long after an agent's start its MCP server may come up.
	startWithin = 30 * time.Second
	pause       = 250 * time.Millisecond
	// promptWithin is how long the other hook of a prompt may take to say that a turn has begun.
	promptWithin = time.Second
)

// Wait waits until the agent is idle and has news, prints that, and returns the error that wakes Claude Code.
// It returns nil once a later hook waits in its place, or the agent or its session has gone.
func Wait(ctx context.Context, in io.Reader, out io.Writer) error {
	e, err := readEvent(in)
	if err != nil {
		return err
	}
	caller, err := socket.NewCaller(e.Dir)
	if err != nil || e.Subagent != "" || printing(caller) {
		return err
	}
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	go func() {
		defer cancel()
		for link.Sleep(ctx, pause) && !caller.Orphaned() {
			continue
		}
	}()
	if e.Name == "UserPromptSubmit" && !link.Sleep(ctx, promptWithin) {
		return nil
	}
	// It names no conversation, so that it still serves after a /clear. Claude Code has one at a time.
	request := socket.Request{Wait: true, Known: e.known()}
	for began := time.Now(); ; {
		if conn, err := caller.Ask(ctx, request); err == nil && !conn.Guest {
			return show(conn, caller, out)
		} else if err == nil {
			conn.Close()
		}
		if e.Name != "SessionStart" || e.Source == "compact" || time.Since(began) > startWithin ||
			!link.Sleep(ctx, pause) {
			return nil
		}
	}
}

// printing reports whether the agent is `claude -p`, which is never idle, and would wait for this hook to end.
func printing(caller socket.Caller) bool {
	args := caller.Agent().Args
	return os.Getenv("CLAUDE_CODE_ENTRYPOINT") == "sdk-cli" || slices.Contains(args, "-p") ||
		slices.Contains(args, "--print")
}

func show(conn *socket.Conn, caller socket.Caller, out io.Writer) error {
	defer conn.Close()
	if conn.Empty() || caller.Orphaned() {
		return nil
	}
	if _, err := io.WriteString(out, conn.Text()); err != nil {
		return err
	}
	conn.Confirm()
	return exit.Error{Code: wake}
}
