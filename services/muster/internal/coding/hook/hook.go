// Package hook handles one event of Claude Code or Codex. It never opens a session,
// never allows what the agent would have asked about, and keeps the agent waiting only briefly.
package hook

import (
	"context"
	"errors"
	"fmt"
	"io"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/coding/socket"
	"github.com/muster/muster/services/muster/internal/logpipe"
)

// Config says how to handle an event.
type Config struct {
	// Connect reaches the mesh, for an agent that has no session.
	Connect func(context.Context) (*muster.Client, error)
	// Within is the longest that the agent is kept waiting.
	Within time.Duration
}

// output is what both agents read from a hook that succeeds.
type output struct {
	Specific specific `json:"hookSpecificOutput"`
}

type specific struct {
	Event    string `json:"hookEventName"`
	Decision string `json:"permissionDecision,omitzero"`
	Reason   string `json:"permissionDecisionReason,omitzero"`
	Context  string `json:"additionalContext,omitzero"`
}

// outcome is what became of an event. Only err is the user's to mend.
type outcome struct {
	specific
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
		o.warning = fmt.Sprintf("no answer within %v, so the agent goes on unprotected", config.Within)
	}
	if o.warning != "" {
		logpipe.Say("%s", o.warning)
	}
	if o.conn != nil {
		defer o.conn.Close()
	}
	if o.Decision == "" && o.Context == "" {
		return o.err
	}
	line, err := wire.Marshal(output{o.specific})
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
	link.TellProgress(ctx) // Under a worker, the agent's session is not the one that has the attempt.
	request := e.request()
	request.Within = wire.ToMillis(time.Until(meshUntil))
	caller, _ := socket.NewCaller(e.Dir) // One that knows no ancestor finds no socket.
	o.conn, err = caller.Ask(ctx, request)
	switch {
	case err == nil:
		o.Reason, o.warning, o.Context = o.conn.Refusal, o.conn.Warning, present(o.conn.Letters)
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
	return fmt.Errorf("%w, since it runs neither muster mcp nor under muster run; see: muster setup --help",
		socket.ErrNoSocket)
}
