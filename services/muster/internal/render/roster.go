package render

import (
	"cmp"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// maxIndent bounds the depth that the tree draws, so that one long chain of
// sessions cannot push every other column off the screen.
const maxIndent = 12

// Roster shows the live sessions as a spawn tree, and then the claims. Agent is
// the one that the snapshot was narrowed to, if any.
func (s *Screen) Roster(snapshot wire.Snapshot, agent wire.Agent) {
	s.warnIfStale(snapshot.Stale)
	switch {
	case len(snapshot.Sessions) > 0:
		s.sessionTree(snapshot)
	case agent != "":
		s.Line("Agent %s has no live session. See its past ones with: muster history %[1]s", agent)
	default:
		s.Line("No live sessions. Start one with: muster run --agent NAME -- COMMAND")
	}
	if len(snapshot.Claims) > 0 {
		s.gap()
		s.claimTable(snapshot.Claims)
	}
	if snapshot.Work != (wire.WorkCounts{}) {
		s.gap()
		s.Line("Work: %s", workSummary(snapshot.Work))
	}
}

func (s *Screen) sessionTree(snapshot wire.Snapshot) {
	held := map[wire.SessionID][]string{}
	for _, lease := range snapshot.Leases {
		held[lease.Session] = append(held[lease.Session], leased(lease)...)
	}
	rows := []row{{"AGENT", "SESSION", "STATUS", "AGE", "LAST BEAT", "HOLDS", "ITEM", "DOING"}}
	for _, node := range spawnTree(snapshot.Sessions) {
		status := string(node.Status)
		if node.Stalled {
			status += ",stalled"
		}
		if node.Expiring {
			status += ",expiring"
		}
		if node.Retiring != nil {
			status += ",retiring"
		}
		rows = append(rows, row{
			node.branch + string(node.Agent), node.ID.Short(), status,
			roughly(s.now.Sub(node.StartedAt)), s.ago(node.LastBeatAt),
			cmp.Or(clip(some(held[node.ID], 3), textWidth/2), blank), cmp.Or(node.Item.Short(), blank),
			titled(clip(s.Localize(node.Note), textWidth), node.Title),
		})
	}
	if snapshot.Work == (wire.WorkCounts{}) { // A fleet that has no work is spared the column.
		item := slices.Index(rows[0], "ITEM")
		for i := range rows {
			rows[i] = slices.Delete(rows[i], item, item+1)
		}
	}
	s.table(rows)
}

// treeNode is a session and the lines drawn to its left.
type treeNode struct {
	wire.Session
	branch string
}

// spawnTree returns every session once, each after its parent and its older siblings.
func spawnTree(sessions []wire.Session) []treeNode {
	unplaced := map[wire.SessionID]bool{}
	children := map[wire.SessionID][]wire.Session{}
	for _, session := range sessions {
		unplaced[session.ID] = true
		children[session.Parent] = append(children[session.Parent], session)
	}
	var roots []wire.Session
	for _, session := range sessions {
		if !unplaced[session.Parent] {
			roots = append(roots, session)
		}
	}
	var nodes []treeNode
	var place func(session wire.Session, branch string, trunk []string)
	place = func(session wire.Session, branch string, trunk []string) {
		if !unplaced[session.ID] {
			return
		}
		delete(unplaced, session.ID)
		nodes = append(nodes, treeNode{session, branch})
		indent := strings.Join(trunk[:min(len(trunk), maxIndent)], "")
		for i, child := range children[session.ID] {
			if i == len(children[session.ID])-1 {
				place(child, indent+"└─ ", append(trunk, "   "))
			} else {
				place(child, indent+"├─ ", append(trunk, "│  "))
			}
		}
	}
	// Parents follow seats, so they can form a ring, which no root leads to.
	for _, session := range append(roots, sessions...) {
		place(session, "", nil)
	}
	return nodes
}
