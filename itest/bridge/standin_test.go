//go:build unix

package bridge

import (
	"bufio"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"

	"github.com/muster/muster/itest/rig"
)

// standIn answers as Herdr does: one request to a connection.
type standIn struct {
	t      *testing.T
	socket string
	fork   bool
	// replays has it send every old event to each subscriber, which today's fork does not.
	replays bool

	mu          sync.Mutex
	listener    net.Listener
	agents      []string
	events      []string
	subscribers []net.Conn
}

func newStandIn(t *testing.T, fork bool) *standIn {
	//nolint:usetesting // A test's own directory is too long for a socket.
	dir := rig.Must(os.MkdirTemp("", "herdr"))(t)
	h := &standIn{t: t, socket: filepath.Join(dir, "herdr.sock"), fork: fork, replays: true}
	t.Cleanup(func() { h.stop(); rig.Check(t, os.RemoveAll(dir)) })
	return h
}

func (h *standIn) start() {
	listener := rig.Must(net.Listen("unix", h.socket))(h.t)
	h.listener = listener
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			go h.serve(conn)
		}
	}()
}

func (h *standIn) stop() {
	_ = h.listener.Close()
	h.hangUp("")
}

func (h *standIn) serve(conn net.Conn) {
	request, _ := bufio.NewReader(conn).ReadString('\n')
	h.mu.Lock()
	defer h.mu.Unlock()
	switch {
	case strings.Contains(request, `"method":"agent.list","params":{}`):
		fmt.Fprintf(conn, `{"id":"muster","result":{"type":"agent_list","agents":[%s]}}`+"\n",
			strings.Join(h.agents, ","))
	case strings.Contains(request, `"events.subscribe"`) && (h.fork || !strings.Contains(request, `"agent.`)):
		fmt.Fprintln(conn, `{"id":"muster","result":{"type":"subscription_started"}}`+"\n"+strings.Join(h.events, "\n"))
		h.subscribers = append(h.subscribers, conn)
		return
	default:
		fmt.Fprintln(conn, `{"id":"","error":{"code":"invalid_request","message":"unknown variant"}}`)
	}
	_ = conn.Close()
}

func (h *standIn) list(agents ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	h.agents = agents
}

func (h *standIn) emit(events ...string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	if h.replays {
		h.events = append(h.events, events...)
	}
	for _, conn := range h.subscribers {
		fmt.Fprintln(conn, strings.Join(events, "\n"))
	}
}

func (h *standIn) subscribed() bool {
	h.mu.Lock()
	defer h.mu.Unlock()
	return len(h.subscribers) > 0
}

func (h *standIn) hangUp(lastLine string) {
	h.mu.Lock()
	defer h.mu.Unlock()
	for _, conn := range h.subscribers {
		fmt.Fprintln(conn, lastLine)
		_ = conn.Close()
	}
	h.subscribers = nil
}

// pane returns an entry of agent.list, whose terminal is "term_" and its name.
func pane(name, id, status string, more ...string) string {
	return fmt.Sprintf(
		`{"terminal_id":"term_%s","name":%[1]q,"pane_id":%q,"agent_status":%q,"agent":"claude","workspace_id":"w1",`+
			`"tab_id":"w1:t1"%s}`,
		name, id, status, strings.Join(append([]string{""}, more...), ","))
}

func prompted(from, to string) string {
	return fmt.Sprintf(
		`{"event":"agent_prompted","data":{"type":"agent_prompted","from_pane_id":%q,"to_pane_id":%q,`+
			`"timestamp_ms":%d}}`, from, to, time.Now().UnixMilli())
}
