package console

import (
	"cmp"
	"maps"
	"net/http"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// A graph with more than this cannot be read.
const (
	maxNodes = 40
	maxLinks = 160
)

// graph is the part of the fleet's edges that one picture shows.
type graph struct {
	// Nodes are oldest first, and Links latest first.
	Nodes []row   `json:"nodes"`
	Links []arrow `json:"links"`
	// Joined counts the sessions that have an edge and were looked for, and Cut is set if anything
	// about them is left out.
	Joined int  `json:"joined"`
	Cut    bool `json:"cut"`
}

// arrow stands for all edges of one kind from one session to another.
type arrow struct {
	Kind  wire.EdgeKind  `json:"kind"`
	From  wire.SessionID `json:"from"`
	To    wire.SessionID `json:"to"`
	Count int            `json:"count"`
}

// readGraph draws the latest edges of the sessions that a search finds.
func readGraph(w *watch, r *http.Request) (graph, error) {
	s, err := w.latest(r.Context())
	if err != nil {
		return graph{}, err
	}
	edges := s.Edges()
	slices.SortFunc(edges, func(a, b wire.Edge) int { return cmp.Or(b.At.Compare(a.At), cmp.Compare(a.ID, b.ID)) })
	words := searchOf(r)

	var g graph
	joined, drawn := map[wire.SessionID]bool{}, map[wire.SessionID]bool{}
	for _, edge := range edges {
		if !s.matches(words, edge.From) && !s.matches(words, edge.To) {
			continue
		}
		joined[edge.From], joined[edge.To] = true, true
		fresh := slices.DeleteFunc([]wire.SessionID{edge.From, edge.To}, func(id wire.SessionID) bool {
			return drawn[id]
		})
		if len(drawn)+len(fresh) <= maxNodes {
			drawn[edge.From], drawn[edge.To] = true, true
		}
	}
	g.Joined, g.Cut = len(joined), len(joined) > len(drawn)

	places := map[arrow]int{}
	for _, edge := range edges {
		a := arrow{Kind: edge.Kind, From: edge.From, To: edge.To}
		place, known := places[a]
		switch {
		case !drawn[a.From] || !drawn[a.To]:
		case known:
			g.Links[place].Count++
		case len(g.Links) >= maxLinks && a.Kind != wire.EdgeKindSpawn:
			g.Cut = true
		default:
			places[a] = len(g.Links)
			a.Count = 1
			g.Links = append(g.Links, a)
		}
	}
	serial := func(id wire.SessionID) wire.Fence {
		session, _ := s.Session(id)
		return session.Serial
	}
	older := func(a, b wire.SessionID) int { return cmp.Compare(serial(a), serial(b)) }
	for _, id := range slices.SortedFunc(maps.Keys(drawn), older) {
		g.Nodes = append(g.Nodes, s.row(id))
	}
	return g, nil
}
