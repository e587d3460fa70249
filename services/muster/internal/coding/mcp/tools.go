package mcp

import (
	"context"

	"github.com/modelcontextprotocol/go-sdk/mcp"

	"github.com/muster/muster/services/muster/internal/coding/news"
)

// effect is the most that a tool may do. Agents decide by it whether to ask their user first.
type effect int

const (
	reads effect = iota
	// marks changes only the agent's own note of what it has read.
	marks
	// changes may take away or replace what is there.
	changes
	// speaks may do that, and reaches other agents or people too.
	speaks
)

func (e effect) annotations() *mcp.ToolAnnotations {
	return &mcp.ToolAnnotations{
		ReadOnlyHint: e == reads, DestructiveHint: new(e >= changes), OpenWorldHint: new(e == speaks),
	}
}

type tool struct {
	name, help string
	effect     effect
	actions    []string
}

// The tools that write still take the actions that read, for those who know them by these names.
var (
	rosterTool       = tool{"roster", rosterHelp, reads, nil}
	leasesReadTool   = tool{"leases_read", leasesReadHelp, reads, []string{"list", "claims", "who"}}
	workReadTool     = tool{"work_read", workReadHelp, reads, []string{"list", "show", "tree", "await"}}
	whyTool          = tool{"why", whyHelp, reads, nil}
	outputTool       = tool{"output", outputHelp, reads, nil}
	inboxReadTool    = tool{"inbox_read", inboxReadHelp, reads, []string{"list", "read"}}
	channelsReadTool = tool{"channels_read", channelsReadHelp, reads, []string{"list", "read"}}
	unreadTool       = tool{news.Tool, unreadHelp, marks, nil}

	claimsTool = tool{"claims", claimsHelp, changes, []string{"take", "drop", "list"}}
	leasesTool = tool{"leases", leasesHelp, changes, []string{"acquire", "release", "list", "who"}}
	workTool   = tool{"work", workHelp, speaks, []string{
		"add", "take", "note", "complete", "fail", "wait", "release", "list", "show",
	}}
	leadTool = tool{"lead", leadHelp, speaks, []string{
		"edit", "retry", "skip", "cancel", "pause", "resume", "signal", "retire", "kill", "tree", "await",
	}}
	effectsTool  = tool{"effects", effectsHelp, changes, []string{"begin", "committed", "absent", "unknown"}}
	inboxTool    = tool{"inbox", inboxHelp, speaks, []string{"send", "reply", "close", "list", "read"}}
	channelsTool = tool{"channels", channelsHelp, speaks, []string{"post", "join", "leave"}}
)

// Reading returns the names of the tools that need nobody's permission.
func Reading() (names []string) {
	for _, t := range []tool{
		rosterTool, leasesReadTool, workReadTool, whyTool, outputTool, inboxReadTool, channelsReadTool, unreadTool,
	} {
		names = append(names, t.name)
	}
	return names
}

func (s *server) addTools(ctx context.Context) {
	add(ctx, s, rosterTool, s.roster)
	add(ctx, s, leasesReadTool, s.readLeases)
	add(ctx, s, workReadTool, s.readWork)
	add(ctx, s, whyTool, s.why)
	add(ctx, s, outputTool, s.output)
	add(ctx, s, inboxReadTool, s.readInbox)
	add(ctx, s, channelsReadTool, s.readChannels)
	add(ctx, s, unreadTool, s.unread)
	add(ctx, s, claimsTool, s.claims)
	add(ctx, s, leasesTool, s.leases)
	add(ctx, s, workTool, s.work)
	add(ctx, s, leadTool, s.lead)
	add(ctx, s, effectsTool, s.effects)
	add(ctx, s, inboxTool, s.inbox)
	add(ctx, s, channelsTool, s.channels)
}
