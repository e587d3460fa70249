package codex

import (
	"cmp"
	"context"
	"encoding/json"
	"net/url"
	"strconv"
	"strings"
	"sync/atomic"

	"github.com/muster/muster/pkg/proc"
)

// ThreadID is a conversation's, which its hooks carry as their session_id.
type ThreadID string

// TurnID is a turn's. A later turn has a greater one.
type TurnID string

// Thread is a conversation, or a subagent of one.
type Thread struct {
	ID ThreadID `json:"id"`
	// Root is the conversation that it belongs to.
	Root ThreadID `json:"sessionId"`
	// Ephemeral is set if Codex keeps no record of it, and AttachedTo if it is shown beside another.
	Ephemeral  bool     `json:"ephemeral"`
	AttachedTo ThreadID `json:"attachedToThreadId"`
	Status     struct {
		Type string `json:"type"`
	} `json:"status"`
}

// Aside reports whether it is one that takes no other's place: a side chat, or one for a title.
func (t Thread) Aside() bool { return t.Ephemeral || t.AttachedTo != "" }

// Active reports whether a turn is running.
func (t Thread) Active() bool { return t.Status.Type == "active" }

// Ready reports whether it is loaded, and could begin one.
func (t Thread) Ready() bool { return t.Status.Type == "idle" || t.Status.Type == "systemError" }

// Turn is a prompt, and all that is done about it.
type Turn struct {
	ID     TurnID `json:"id"`
	Status string `json:"status"`
	// EndedAt is in Unix seconds. Without it, a turn that is called interrupted may only be starting.
	EndedAt int64 `json:"completedAt"`
}

// Running reports whether it has begun, and has yet to end.
func (t Turn) Running() bool { return t.Status == "inProgress" }

// Completed reports whether it has ended, with neither an interruption nor a failure.
func (t Turn) Completed() bool { return t.Status == "completed" }

// Threads is a connection that follows a server's threads.
type Threads struct {
	*Client
	// Changed has a value once any of them has begun, ended or changed its status.
	Changed chan struct{}
	resumed *atomic.Pointer[ThreadID]
}

// Follow connects to the server that listens on a socket.
func Follow(ctx context.Context, socket string) (t Threads, err error) {
	t = Threads{Changed: make(chan struct{}, 1), resumed: new(atomic.Pointer[ThreadID])}
	t.Client, err = Dial(ctx, socket, t.notice)
	return t, err
}

func (t Threads) notice(m Message) {
	// The only sign that a viewer has turned to a loaded thread is that its goal is told, outside any turn.
	var told about
	if strings.HasPrefix(m.Method, "thread/goal/") && json.Unmarshal(m.Params, &told) == nil && told.Turn == "" {
		t.resumed.Store(&told.Thread)
	}
	if strings.HasPrefix(m.Method, "thread/") {
		t.Recheck()
	}
}

// Resumed returns the last that a viewer has turned back to since this was last called, if any.
func (t Threads) Resumed() ThreadID { return *cmp.Or(t.resumed.Swap(nil), new(ThreadID)) }

// Recheck gives Changed a value.
func (t Threads) Recheck() {
	select {
	case t.Changed <- struct{}{}:
	default:
	}
}

// about is what the calls here say of a thread.
type about struct {
	Thread     ThreadID     `json:"threadId"`
	Turn       TurnID       `json:"turnId,omitzero"`
	Server     string       `json:"server,omitzero"`
	Tool       string       `json:"tool,omitzero"`
	ServerName string       `json:"serverName,omitzero"`
	Detail     string       `json:"detail,omitzero"`
	Limit      int          `json:"limit,omitzero"`
	ItemsView  string       `json:"itemsView,omitzero"`
	Input      []struct{}   `json:"input,omitzero"`
	ToolOutput *toolOutput  `json:"toolOutput,omitzero"`
	Items      []toolOutput `json:"items,omitzero"`
}

type toolOutput struct {
	Type      string `json:"type,omitzero"`
	Namespace string `json:"namespace"`
	Name      string `json:"name"`
	Output    string `json:"output"`
}

// ServerName is what Muster's MCP server is called in Codex's configuration.
const ServerName = "muster"

// ProbeTool is what [Threads.Probe] calls. No server lists it.
const ProbeTool = "identify"

// Loaded returns the ids of those that the server has in memory.
func (t Threads) Loaded(ctx context.Context) ([]ThreadID, error) {
	list, err := Call[struct{ Data []ThreadID }](ctx, t.Client, "thread/loaded/list", struct{}{})
	return list.Data, err
}

// Read describes one.
func (t Threads) Read(ctx context.Context, id ThreadID) (Thread, error) {
	read, err := Call[struct{ Thread Thread }](ctx, t.Client, "thread/read", about{Thread: id})
	return read.Thread, err
}

// LastTurn returns a thread's latest. Before its first, Codex refuses.
func (t Threads) LastTurn(ctx context.Context, id ThreadID) (Turn, error) {
	list, err := Call[struct{ Data []Turn }](ctx, t.Client, "thread/turns/list",
		about{Thread: id, Limit: 1, ItemsView: "notLoaded"})
	if len(list.Data) == 0 {
		return Turn{}, err
	}
	return list.Data[0], err
}

// Probe has Codex call a thread's own Muster server, which it starts if it has put that off. Codex names the thread
// in every call, and tells a server in no other way whose it is.
func (t Threads) Probe(ctx context.Context, id ThreadID) error {
	_, err := Call[struct{}](ctx, t.Client, "mcpServer/tool/call",
		about{Thread: id, Server: ServerName, Tool: ProbeTool})
	return err
}

// Terminal returns the process that shows a thread, or zero. Each serves its threads some tools, on a port of its own.
func (t Threads) Terminal(ctx context.Context, id ThreadID) proc.ID {
	list, _ := Call[struct{ Data []struct{ HTTPOrigin string } }](ctx, t.Client, "mcpServerStatus/list",
		about{Thread: id, ServerName: "codex_tui", Detail: "toolsAndAuthOnly"}) // Other clients serve none.
	for _, server := range list.Data {
		if origin, err := url.Parse(server.HTTPOrigin); err == nil {
			port, _ := strconv.Atoi(origin.Port()) // Nothing listens on 0.
			return proc.Listener(port)
		}
	}
	return proc.ID{}
}

// Wake starts a turn that has no prompt, with a text as the output of one of Muster's tools. It leaves a draft alone.
func (t Threads) Wake(ctx context.Context, id ThreadID, tool, text string) (TurnID, error) {
	started, err := Call[struct{ Turn Turn }](ctx, t.Client, "turn/start", about{
		Thread: id, Input: []struct{}{}, ToolOutput: &toolOutput{Namespace: ServerName, Name: tool, Output: text},
	})
	return started.Turn.ID, err
}

// Add gives such a text to the running turn, which does not complete before its model has been shown it.
func (t Threads) Add(ctx context.Context, id ThreadID, tool, text string) error {
	_, err := Call[struct{}](ctx, t.Client, "thread/inject_items", about{
		Thread: id,
		Items:  []toolOutput{{Type: "function_call_output", Namespace: ServerName, Name: tool, Output: text}},
	})
	return err
}

// Halt interrupts the turns of a conversation and its subagents, and ends the commands that they left running.
// With no root it halts all. It does what it can, since any of them may end meanwhile.
func (t Threads) Halt(ctx context.Context, root ThreadID) {
	loaded, _ := t.Loaded(ctx)
	for _, id := range loaded {
		if thread, _ := t.Read(ctx, id); root != "" && thread.Root != root {
			continue
		}
		if turn, _ := t.LastTurn(ctx, id); turn.ID != "" && turn.EndedAt == 0 {
			_, _ = Call[struct{}](ctx, t.Client, "turn/interrupt", about{Thread: id, Turn: turn.ID})
		}
		_, _ = Call[struct{}](ctx, t.Client, "thread/backgroundTerminals/clean", about{Thread: id})
	}
}
