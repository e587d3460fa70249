// Package codex speaks to Codex's app-server, which hosts its conversations and calls each a thread.
package codex

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net"
	"net/http"
	"strconv"
	"sync"

	"github.com/coder/websocket"

	"github.com/muster/muster/services/muster/internal/build"
)

// ErrClosed means that the server has gone. A call that fails with it may have been carried out.
var ErrClosed = errors.New("the connection to Codex's server has ended")

// Refusal is the server's answer to a call that it did not carry out.
type Refusal struct {
	Code    int    `json:"code"`
	Message string `json:"message"`
}

func (r *Refusal) Error() string { return "Codex refused: " + r.Message }

// Message is a line of JSON-RPC. One from the server with a Method is a notification, or with an ID too, a question.
type Message struct {
	ID     json.RawMessage `json:"id,omitzero"`
	Method string          `json:"method,omitzero"`
	Params json.RawMessage `json:"params,omitzero"`
	Result json.RawMessage `json:"result,omitzero"`
	Error  *Refusal        `json:"error,omitzero"`
}

// Client is one connection to a server. It is safe for concurrent use.
type Client struct {
	conn io.ReadWriteCloser
	done chan struct{}

	writing sync.Mutex
	mu      sync.Mutex
	serial  int
	waiting map[string]chan Message
}

// Dial connects to the server that listens on a Unix socket. See [Open].
func Dial(ctx context.Context, socket string, notice func(Message)) (*Client, error) {
	transport := &http.Transport{DialContext: func(ctx context.Context, _, _ string) (net.Conn, error) {
		return new(net.Dialer).DialContext(ctx, "unix", socket)
	}}
	//nolint:bodyclose // The connection has taken it.
	conn, _, err := websocket.Dial(ctx, "ws://localhost/", &websocket.DialOptions{
		HTTPClient: &http.Client{Transport: transport},
	})
	if err != nil {
		return nil, fmt.Errorf("reach Codex's server: %w", err)
	}
	return Open(ctx, websocket.NetConn(context.WithoutCancel(ctx), conn, websocket.MessageText), notice)
}

// Open greets the server at the other end of conn, such as its standard input and output. Notice, if any, is
// given in order all that the server sends unasked. It must not wait for a call, since the answer is behind it.
func Open(ctx context.Context, conn io.ReadWriteCloser, notice func(Message)) (*Client, error) {
	c := &Client{conn: conn, done: make(chan struct{}), waiting: map[string]chan Message{}}
	go c.read(notice)
	_, err := Call[struct{}](ctx, c, "initialize", json.RawMessage(fmt.Sprintf(
		`{"clientInfo":{"name":"muster","version":%q},"capabilities":{"experimentalApi":true}}`, build.Read().Version)))
	if err == nil {
		err = c.Send(Message{Method: "initialized"})
	}
	if err != nil {
		c.Close()
		return nil, err
	}
	return c, nil
}

func (c *Client) read(notice func(Message)) {
	defer close(c.done)
	for lines := json.NewDecoder(c.conn); ; {
		var m Message
		if lines.Decode(&m) != nil {
			return
		}
		c.mu.Lock()
		caller := c.waiting[string(m.ID)]
		c.mu.Unlock()
		switch {
		case m.Method == "" && caller != nil:
			select {
			case caller <- m:
			default: // It has been answered already.
			}
		case m.Method != "" && notice != nil:
			notice(m)
		}
	}
}

// Done is closed once the connection has ended, and notice has been given all that came.
func (c *Client) Done() <-chan struct{} { return c.done }

// Close ends the connection.
func (c *Client) Close() { _ = c.conn.Close() }

// Send sends what needs no answer: a notification, or the answer to a question.
func (c *Client) Send(m Message) error {
	c.writing.Lock()
	defer c.writing.Unlock()
	if err := json.NewEncoder(c.conn).Encode(m); err != nil {
		return fmt.Errorf("%w: %w", ErrClosed, err)
	}
	return nil
}

// Call returns a method's result. It fails with a [Refusal], [ErrClosed] or the cause of ctx's end.
func Call[Result, Params any](ctx context.Context, c *Client, method string, params Params) (result Result, err error) {
	encoded, err := json.Marshal(params)
	if err != nil {
		return result, err
	}
	answered := make(chan Message, 1)
	c.mu.Lock()
	c.serial++
	id := strconv.Itoa(c.serial)
	c.waiting[id] = answered
	c.mu.Unlock()
	defer func() {
		c.mu.Lock()
		defer c.mu.Unlock()
		delete(c.waiting, id)
	}()
	if err := c.Send(Message{ID: json.RawMessage(id), Method: method, Params: encoded}); err != nil {
		return result, err
	}
	select {
	case answer := <-answered:
		if answer.Error != nil {
			return result, answer.Error
		}
		return result, json.Unmarshal(answer.Result, &result)
	case <-c.done:
		return result, ErrClosed
	case <-ctx.Done():
		return result, context.Cause(ctx)
	}
}
