package mcp

import (
	"context"
	"io"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/muster/muster/services/muster/internal/coding/codex"
)

// startAtOnce keeps Codex from remembering the tools. If it knew them, it would start a conversation's server only
// at their first use, and until then that conversation would have no session.
var startAtOnce = map[string]any{"codex/tool-catalog-cache": map[string]bool{"cacheable": false}}

// Route is told which thread Codex has named in a call, and its conversation if that is named too. It returns a
// connection to the server that is to have this call and all later ones, or nil if that is this one.
type Route func(ctx context.Context, thread, root codex.ThreadID) (io.ReadWriteCloser, error)

// router sends calls where its Route says.
type router struct {
	route Route

	mu        sync.Mutex
	elsewhere *mcp.ClientSession
}

func (r *router) intercept(next mcp.MethodHandler) mcp.MethodHandler {
	return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
		call, ok := request.(*mcp.CallToolRequest)
		if !ok || call.Params == nil {
			return next(ctx, method, request)
		}
		elsewhere, err := r.find(ctx, call.Params.Meta)
		switch {
		case err != nil:
			return nil, err
		case call.Params.Name == codex.ProbeTool:
			return &mcp.CallToolResult{Content: []mcp.Content{}}, nil
		case elsewhere != nil:
			return elsewhere.CallTool(ctx, &mcp.CallToolParams{Name: call.Params.Name, Arguments: call.Params.Arguments})
		}
		return next(ctx, method, request)
	}
}

func (r *router) find(ctx context.Context, meta mcp.Meta) (*mcp.ClientSession, error) {
	thread, _ := meta["threadId"].(string)
	root, _ := meta["sessionId"].(string)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.elsewhere != nil || r.route == nil || thread == "" {
		return r.elsewhere, nil
	}
	conn, err := r.route(ctx, codex.ThreadID(thread), codex.ThreadID(root))
	if conn != nil {
		r.elsewhere, err = mcp.NewClient(&mcp.Implementation{Name: "muster", Version: "1"}, nil).
			Connect(context.WithoutCancel(ctx), &mcp.IOTransport{Reader: conn, Writer: conn}, nil)
	}
	return r.elsewhere, err
}

func (r *router) close() {
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.elsewhere != nil {
		_ = r.elsewhere.Close() // The other server then gives back what the subagent had taken.
	}
}
