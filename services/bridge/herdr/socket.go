package herdr

import (
	"bufio"
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

const (
	maxLineBytes = 16 << 20
	// answerTimeout is above Herdr's own, which is 5 s.
	answerTimeout = 6 * time.Second
)

type (
	paneID     string
	terminalID string
)

type request struct {
	ID     string `json:"id"`
	Method string `json:"method"`
	Params params `json:"params"`
}

type params struct {
	Subscriptions []subscription `json:"subscriptions,omitempty"`
}

type subscription struct {
	Type string `json:"type"`
}

// line is anything that Herdr sends.
type line struct {
	Error  *refusal `json:"error"`
	Result struct {
		Agents *[]json.RawMessage `json:"agents"`
	} `json:"result"`
	Event string `json:"event"`
	Data  struct {
		From   paneID `json:"from_pane_id"`
		To     paneID `json:"to_pane_id"`
		Parent paneID `json:"parent_pane_id"`
		Child  paneID `json:"child_pane_id"`
		At     int64  `json:"timestamp_ms"`
	} `json:"data"`
}

type refusal struct {
	Code    string `json:"code"`
	Message string `json:"message"`
}

func (r *refusal) Error() string { return wire.CutText(r.Code+": "+r.Message, maxText) }

// agent is an entry of agent.list.
type agent struct {
	Terminal terminalID `json:"terminal_id"`
	Pane     paneID     `json:"pane_id"`
	Parent   paneID     `json:"parent_pane_id"`
	Status   string     `json:"agent_status"`
	Name     string     `json:"name"`
	Program  string     `json:"agent"`
	Title    string     `json:"title"`
	Dir      string     `json:"cwd"`
	// WindowTitle is what the program has called its terminal, less any spinner. Few agents report a Title.
	WindowTitle string `json:"terminal_title_stripped"`
}

var errMalformed = errors.New("not a line of Herdr's protocol")

// exchange is one request and what follows it. Herdr takes one to a connection.
type exchange struct {
	lines *bufio.Scanner
	close context.CancelFunc
}

// send returns Herdr's first answer. Unless it fails, close the exchange.
func send(ctx context.Context, socket, method string, with params) (*exchange, line, error) {
	body, err := wire.Marshal(request{ID: "muster", Method: method, Params: with})
	if err != nil {
		return nil, line{}, err
	}
	conn, err := (&net.Dialer{Timeout: answerTimeout}).DialContext(ctx, "unix", socket)
	if err != nil {
		return nil, line{}, err
	}
	ctx, cancel := context.WithCancel(ctx)
	context.AfterFunc(ctx, func() { _ = conn.Close() }) // Nothing is left to write.
	e := &exchange{lines: bufio.NewScanner(conn), close: cancel}
	e.lines.Buffer(nil, maxLineBytes)
	var answer line
	if err = conn.SetDeadline(time.Now().Add(answerTimeout)); err == nil {
		_, err = conn.Write(append(body, '\n'))
	}
	if err == nil {
		answer, err = e.next()
	}
	if err != nil {
		cancel()
		return nil, line{}, err
	}
	_ = conn.SetDeadline(time.Time{}) // If it has closed, the next read says so.
	return e, answer, nil
}

func (e *exchange) next() (line, error) {
	for e.lines.Scan() {
		if len(bytes.TrimSpace(e.lines.Bytes())) == 0 {
			continue
		}
		var l line
		if err := wire.Unmarshal(e.lines.Bytes(), &l); err != nil {
			return line{}, fmt.Errorf("%w: %w", errMalformed, err)
		}
		if l.Error != nil {
			return line{}, l.Error
		}
		return l, nil
	}
	if errors.Is(e.lines.Err(), bufio.ErrTooLong) {
		return line{}, fmt.Errorf("a line is over the limit of %s", units.Size(maxLineBytes))
	}
	return line{}, cmp.Or(e.lines.Err(), io.EOF)
}

// list returns the agents that Herdr has now, and how many entries it could not read.
func list(ctx context.Context, socket string) (agents []agent, skipped int, err error) {
	e, answer, err := send(ctx, socket, "agent.list", params{})
	if err != nil {
		return nil, 0, err
	}
	e.close()
	if answer.Result.Agents == nil {
		return nil, 0, errors.New("the answer to agent.list has no agents field")
	}
	for _, entry := range *answer.Result.Agents {
		var a agent
		if wire.Unmarshal(entry, &a) != nil || a.Terminal == "" || len(a.Terminal) > wire.MaxSeatBytes {
			skipped++
			continue
		}
		agents = append(agents, a)
	}
	return agents, skipped, nil
}
