package why

import (
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// maxWaits bounds the time and the memory of one account. It has room for the largest family.
const maxWaits = 4 * wire.MaxFamilyItems

// thing is whatever can wait. Equal values are the same thing.
type thing interface {
	// waits returns at least one.
	waits(*world) []wait
}

// eitherWay marks a thing that goes on as soon as any one of its waits ends.
type eitherWay interface{ needsOnlyOne() }

// wait leads to another thing, or else is a cause.
type wait struct {
	on thing
	// person is set for a cause that does not end by itself.
	person bool
	// minor is set if any other cause with the same outlook says more.
	minor bool
	// tell is nil for one that adds no link to a chain.
	tell func() step
}

// step is a link, with what would end that wait.
type step struct {
	wire.WaitLink
	fixes []wire.Fix
}

// severity orders the outlooks.
type severity int

const (
	fine severity = iota
	needsPerson
	deadlocked
)

var outlooks = [...]wire.Outlook{wire.OutlookClear, wire.OutlookPerson, wire.OutlookDeadlock}

type vertex struct {
	thing    thing
	either   bool
	out, in  []*edge
	severity severity
}

type edge struct {
	wait
	// to is nil for a cause.
	from, to *vertex
}

func (e *edge) severity() severity {
	switch {
	case e.to != nil:
		return e.to.severity
	case e.person:
		return needsPerson
	}
	return fine
}

// graph has all the waits that can be reached from some things.
type graph struct {
	world    *world
	byThing  map[thing]*vertex
	vertices []*vertex
	// followed counts the vertices whose waits are known, and edges those waits.
	followed, edges int
}

// partial reports whether it has stopped short.
func (g *graph) partial() bool { return g.followed < len(g.vertices) }

func (g *graph) vertex(t thing) *vertex {
	v := g.byThing[t]
	if v == nil {
		_, either := t.(eitherWay)
		v = &vertex{thing: t, either: either}
		g.byThing[t], g.vertices = v, append(g.vertices, v)
	}
	return v
}

// follow adds all that the things wait for, and works out every severity afresh.
func (g *graph) follow(things ...thing) {
	for _, t := range things {
		g.vertex(t)
	}
	for ; g.partial() && g.edges < maxWaits; g.followed++ {
		v := g.vertices[g.followed]
		for _, w := range v.thing.waits(g.world) {
			e := &edge{wait: w, from: v}
			v.out = append(v.out, e)
			if w.on != nil {
				e.to = g.vertex(w.on)
				e.to.in = append(e.to.in, e)
			}
		}
		g.edges += len(v.out)
	}
	for _, v := range g.vertices {
		v.severity = deadlocked
	}
	g.settle(needsPerson)
	g.settle(fine)
}

// settle gives a severity to all that would go on if the causes of at most that severity ended.
func (g *graph) settle(most severity) {
	left := make(map[*vertex]int, len(g.vertices))
	var settled []*vertex
	for _, v := range g.vertices {
		needed := len(v.out)
		if v.either {
			needed = min(needed, 1)
		}
		for _, e := range v.out {
			if e.to == nil && e.severity() <= most {
				needed--
			}
		}
		left[v] = needed
		if needed <= 0 {
			settled = append(settled, v)
		}
	}
	for ; len(settled) > 0; settled = settled[1:] {
		settled[0].severity = most
		for _, e := range settled[0].in {
			left[e.from]--
			if left[e.from] == 0 {
				settled = append(settled, e.from)
			}
		}
	}
}

// trail has the edge by which a search first reached each vertex.
type trail map[*vertex]*edge

// causes returns the causes of a vertex's severity, the nearest first, and how it is reached from there.
func (v *vertex) causes(minorToo bool) (causes []*edge, reached trail) {
	reached = trail{v: nil}
	for open := []*vertex{v}; len(open) > 0; open = open[1:] {
		for _, e := range open[0].out {
			switch _, seen := reached[e.to]; {
			case seen || e.severity() != v.severity || e.minor && !minorToo:
			case e.to == nil:
				causes = append(causes, e)
			default:
				reached[e.to], open = e, append(open, e.to)
			}
		}
	}
	return causes, reached
}

// pathToCause is for a vertex that is not deadlocked. It is empty if the graph stopped short of every cause.
func (v *vertex) pathToCause() (path []*edge) {
	causes, reached := v.causes(false)
	if len(causes) == 0 {
		causes, reached = v.causes(true)
	}
	if len(causes) == 0 {
		return nil
	}
	for e := causes[0]; e != nil; e = reached[e.from] {
		path = append(path, e)
	}
	slices.Reverse(path)
	return path
}

// pathToCycle is for a vertex that is deadlocked. The path's last edge leads back to where its edge at start begins.
func (v *vertex) pathToCycle() (path []*edge, start int) {
	left := map[*vertex]int{}
	for {
		if start, seen := left[v]; seen {
			return path, start
		}
		left[v] = len(path)
		var next *edge
		for _, e := range v.out {
			_, closes := left[e.to]
			if e.severity() == deadlocked && (next == nil || closes) {
				next = e
			}
		}
		path, v = append(path, next), next.to
	}
}

// pathFromFarthest returns a shortest path to one of the targets, from the vertex with the highest rank that needs a
// person because they do. Among equals, that is the farthest. A rank of 0 is never chosen.
func pathFromFarthest(targets []*vertex, rank func(thing) int) (path []*edge) {
	reached, best := trail{}, 1
	for _, target := range targets {
		reached[target] = nil
	}
	var first *edge
	for open := targets; len(open) > 0; open = open[1:] {
		for _, e := range open[0].in {
			if _, seen := reached[e.from]; seen || e.from.severity < needsPerson {
				continue
			}
			reached[e.from], open = e, append(open, e.from)
			if r := rank(e.from.thing); r >= best {
				first, best = e, r
			}
		}
	}
	for e := first; e != nil; e = reached[e.to] {
		path = append(path, e)
	}
	return path
}
