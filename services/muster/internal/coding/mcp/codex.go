package mcp

import (
	"context"
	"io"
	"slices"
	"sync"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/muster/muster/services/muster/internal/coding/codex"
)

// Thread follows the one for which Codex has started a server.
type Thread struct {
	// Greeted is called once Codex means to use the server. It first starts one only to ask for its versions.
	Greeted func()
	// Route is told which thread Codex has named in a call, and its conversation if that is named too. It returns a
	// connection to the server that is to have this call and all later ones, or nil if that is this one.
	Route func(ctx context.Context, thread, root codex.ThreadID) (io.ReadWriteCloser, error)
}

// router sends calls where its Thread says, if it has one.
type router struct {
	*Thread

	mu        sync.Mutex
	elsewhere *mcp.ClientSession
}

// configure has Codex start a server for each thread, as that begins. It shares among its threads one that speaks
// the protocol without a handshake, and puts off starting one whose tools it remembers.
func (r *router) configure(options *mcp.ServerOptions) {
	if r.Thread == nil {
		return
	}
	const withoutHandshake = "2026-07-28"
	options.SupportedProtocolVersions = slices.DeleteFunc(mcp.SupportedProtocolVersions(),
		func(version string) bool { return version >= withoutHandshake })
	options.Capabilities = &mcp.ServerCapabilities{
		Experimental: map[string]any{"codex/tool-catalog-cache": map[string]bool{"cacheable": false}},
	}
	options.InitializedHandler = func(context.Context, *mcp.InitializedRequest) { r.Greeted() }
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
			return elsewhere.CallTool(ctx,
				&mcp.CallToolParams{Name: call.Params.Name, Arguments: call.Params.Arguments})
		}
		return next(ctx, method, request)
	}
}

func (r *router) find(ctx context.Context, meta mcp.Meta) (*mcp.ClientSession, error) {
	thread, _ := meta["threadId"].(string)
	root, _ := meta["sessionId"].(string)
	r.mu.Lock()
	defer r.mu.Unlock()
	if r.elsewhere != nil || r.Thread == nil || thread == "" {
		return r.elsewhere, nil
	}
	conn, err := r.Route(ctx, codex.ThreadID(thread), codex.ThreadID(root))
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
