package console

import (
	"cmp"
	"maps"
	"net/http"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// A graph with more than this cannot be read.
const (
	maxNodes = 40
	maxLinks = 160
)

// graph is one page of the edges that were looked for: as many as one picture can show.
type graph struct {
	// Nodes are oldest first, and Links latest first.
	Nodes []row   `json:"nodes"`
	Links []arrow `json:"links"`
	// From is the place of its first link among the Total, and Previous that of the page before.
	From     int `json:"from"`
	Previous int `json:"previous"`
	Total    int `json:"total"`
	// Joined counts the sessions of all pages.
	Joined int `json:"joined"`
}

// arrow stands for all edges of one kind from one session to another.
type arrow struct {
	Kind  wire.EdgeKind  `json:"kind"`
	From  wire.SessionID `json:"from"`
	To    wire.SessionID `json:"to"`
	Count int            `json:"count"`
}

// readGraph draws the edges of one agent, or of the sessions that a search finds.
func readGraph(w *watch, r *http.Request) (graph, error) {
	s, err := w.latest(r.Context())
	if err != nil {
		return graph{}, err
	}
	finds, agent := s.finder(searchOf(r)), wire.Agent(strings.ToLower(r.FormValue("agent")))
	wanted := func(id wire.SessionID) bool {
		session, _ := s.Session(id)
		return (agent == "" || agent == session.Agent) && finds(id, session.Agent)
	}
	kind := wire.EdgeKind(r.FormValue("kind"))
	arrows := arrowsOf(slices.DeleteFunc(s.Edges(), func(edge wire.Edge) bool {
		return kind != "" && kind != edge.Kind || !wanted(edge.From) && !wanted(edge.To)
	}))

	g := graph{Total: len(arrows), Joined: len(endsOf(arrows)), Links: firstPicture(arrows)}
	from, _ := strconv.Atoi(r.FormValue("from")) // Anything else is the start.
	for g.From+len(g.Links) <= min(from, len(arrows)-1) {
		g.Previous, g.From = g.From, g.From+len(g.Links)
		g.Links = firstPicture(arrows[g.From:])
	}
	serial := func(id wire.SessionID) wire.Fence {
		session, _ := s.Session(id)
		return session.Serial
	}
	older := func(a, b wire.SessionID) int { return cmp.Compare(serial(a), serial(b)) }
	for _, id := range slices.SortedFunc(maps.Keys(endsOf(g.Links)), older) {
		g.Nodes = append(g.Nodes, s.row(id))
	}
	return g, nil
}

// arrowsOf returns them latest first.
func arrowsOf(edges []wire.Edge) (arrows []arrow) {
	slices.SortFunc(edges, func(a, b wire.Edge) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.ID, b.ID)) })
	places := map[arrow]int{}
	for _, edge := range edges {
		a := arrow{Kind: edge.Kind, From: edge.From, To: edge.To}
		if _, known := places[a]; !known {
			places[a] = len(arrows)
			arrows = append(arrows, a)
		}
		arrows[places[a]].Count++
	}
	return arrows
}

func endsOf(arrows []arrow) map[wire.SessionID]bool {
	ends := map[wire.SessionID]bool{}
	for _, a := range arrows {
		ends[a.From], ends[a.To] = true, true
	}
	return ends
}

// firstPicture returns as many of the first arrows as fit.
func firstPicture(arrows []arrow) []arrow {
	drawn := map[wire.SessionID]bool{}
	for i, a := range arrows {
		drawn[a.From], drawn[a.To] = true, true
		if len(drawn) > maxNodes || i == maxLinks {
			return arrows[:i]
		}
	}
	return arrows
}
