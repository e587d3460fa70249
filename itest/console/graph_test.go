//go:build unix

package console

import (
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

const (
	noEdgeIsBehindABox = `[...document.querySelectorAll('.picture .edge')].every(edge => {
		const boxes = [...document.querySelectorAll('foreignObject')].map(e => e.getBBox());
		for (let at = 0; at < edge.getTotalLength(); at += 4) {
			const {x, y} = edge.getPointAtLength(at);
			if (boxes.some(b => x > b.x + 1 && x < b.x + b.width - 1 && y > b.y && y < b.y + b.height)) return false;
		}
		return true;
	})`
	noNameIsCut = `[...document.querySelectorAll('.node, .node .name')].every(e =>
		e.scrollWidth <= e.clientWidth && e.scrollHeight <= e.clientHeight)`
)

func TestAGraphHidesNoEdgeAndCutsNoName(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f, ctx := startFleet(t, ""), t.Context()
	line := []*muster.Session{f.agent("lead")}
	for _, name := range []wire.Agent{"checkout-reviewer-1", "checkout-reviewer-2", "tester"} {
		line = append(line, f.open(muster.SessionConfig{Agent: name, Parent: line[len(line)-1].ID()}))
	}
	rig.Check(t, line[0].Prompt(ctx, line[3].ID()))
	rig.Check(t, line[3].Prompt(ctx, line[1].ID()))
	b := browse(t, f.server.URL+"/#/graph")
	b.hasRows(5)
	b.picture("graph-skipping")
	b.until(noEdgeIsBehindABox)
	b.until(noNameIsCut)

	f.open(muster.SessionConfig{Agent: wire.Agent(strings.Repeat("w", wire.MaxNameBytes)), Parent: line[0].ID()})
	b.hasRows(6)
	b.until(noEdgeIsBehindABox)
	b.until(noNameIsCut)
	b.activate("prompt")
	b.hasRows(2)
}

func TestAnAgentsGraphHasOnlyItsEdgesAndALargeOneIsTurned(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	f.open(muster.SessionConfig{Agent: "linter", Parent: f.agent("ci").ID()})
	pricing := f.agent("pricing")
	for range 50 {
		f.open(muster.SessionConfig{Agent: "quoter", Parent: pricing.ID()})
	}
	b := browse(t, f.server.URL+"/#/agent/ci")
	b.until(`document.querySelector('main a[href^="#/graph"]')?.focus() === undefined && ` +
		`document.activeElement.textContent === 'Graph'`)
	b.press("\r")
	b.hasRows(1)
	b.sees("linter")
	b.activate("Show all agents")
	b.sees("1–39 of 51")
	b.activate("Next")
	b.sees("40–51 of 51", "linter")
	b.activate("Previous")
	b.sees("1–39 of 51")
}
