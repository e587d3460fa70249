//go:build unix

package console

import (
	"context"
	"encoding/json"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"github.com/muster/muster/itest/rig"
)

// params is a JSON object of WebDriver BiDi, which https://www.w3.org/TR/webdriver-bidi/ defines.
type params map[string]any

// bidi is a WebDriver BiDi connection. Many tests may use it at once.
type bidi struct {
	conn   *websocket.Conn
	lastID atomic.Int64
	// closed ends with the connection.
	closed context.Context

	mu      sync.Mutex
	waiting map[int64]chan bidiMessage
	// reports has what pages have sent, by the channel that they sent it on.
	reports map[string][]string
}

// bidiMessage is a command's result, its error, or a script.message event.
type bidiMessage struct {
	ID      int64           `json:"id"`
	Result  json.RawMessage `json:"result"`
	Error   string          `json:"error"`
	Message string          `json:"message"`
	Method  string          `json:"method"`
	Params  struct {
		Channel string     `json:"channel"`
		Data    bidiString `json:"data"`
	} `json:"params"`
}

type bidiString struct {
	Value string `json:"value"`
}

func newBidi(conn *websocket.Conn) *bidi {
	conn.SetReadLimit(-1) // A picture of a long page is many megabytes.
	closed, end := context.WithCancelCause(context.Background())
	c := &bidi{conn: conn, closed: closed, waiting: map[int64]chan bidiMessage{}, reports: map[string][]string{}}
	go func() { end(c.read()) }()
	return c
}

func (c *bidi) read() error {
	for {
		var message bidiMessage
		if err := wsjson.Read(context.Background(), c.conn, &message); err != nil {
			return fmt.Errorf("the browser has gone: %w", err)
		}
		c.mu.Lock()
		if event := message.Params; message.Method == "script.message" {
			c.reports[event.Channel] = append(c.reports[event.Channel], event.Data.Value)
		} else if answer, found := c.waiting[message.ID]; found {
			delete(c.waiting, message.ID)
			answer <- message
		}
		c.mu.Unlock()
	}
}

func (c *bidi) reported(channel string) []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.reports[channel]
}

// call sends a command, and decodes its result unless that is nil.
func (c *bidi) call(method string, with params, result any) error {
	ctx, cancel := context.WithTimeout(c.closed, rig.Patience)
	defer cancel()
	id, answer := c.lastID.Add(1), make(chan bidiMessage, 1)
	c.mu.Lock()
	c.waiting[id] = answer
	c.mu.Unlock()
	if err := wsjson.Write(ctx, c.conn, params{"id": id, "method": method, "params": with}); err != nil {
		return fmt.Errorf("%s: %w", method, err)
	}
	select {
	case <-ctx.Done():
		return fmt.Errorf("%s: %w", method, context.Cause(ctx))
	case message := <-answer:
		if message.Error != "" {
			return fmt.Errorf("%s: %s: %s", method, message.Error, message.Message)
		}
		if result == nil {
			return nil
		}
		return json.Unmarshal(message.Result, result)
	}
}

// evaluate runs a script in a window. Its value, or what that promises, must be a string or undefined.
func (c *bidi) evaluate(window, script string) (string, error) {
	var outcome struct {
		Result    bidiString `json:"result"`
		Exception *struct {
			Text string `json:"text"`
		} `json:"exceptionDetails"`
	}
	err := c.call("script.evaluate",
		params{"expression": script, "target": params{"context": window}, "awaitPromise": true}, &outcome)
	if outcome.Exception != nil {
		return "", fmt.Errorf("%s, from the script %s", outcome.Exception.Text, script)
	}
	return outcome.Result.Value, err
}
