//go:build unix

package console

import (
	"fmt"
	"testing"

	"github.com/muster/muster/itest/rig"
)

// layoutFaults lists what makes a page hard to use. A drawing and a strip of links may scroll within their own boxes.
const layoutFaults = `(() => {
	const width = document.documentElement.clientWidth;
	const shown = selector => [...document.querySelectorAll(selector)].filter(e => e.checkVisibility());
	const scrolls = e => e.scrollWidth > e.clientWidth + 1 && /auto|scroll/.test(getComputedStyle(e).overflowX);
	const mayScroll = e => e.matches('nav, .tabs, :has(> svg)');
	const offScreen = ({left, right}) => left < -1 || right > width + 1;
	const controls = 'a[href], button, input, select, textarea, summary';
	const labels = e => (e.getAttribute('aria-labelledby') ?? '').split(' ').map(id => document.getElementById(id));
	const named = e => [
		e.getAttribute('aria-label'), e.getAttribute('title'), e.querySelector('img')?.alt,
		e.matches('input, select, textarea') ? '' : e.textContent,
		...[...e.labels ?? [], ...labels(e)].map(label => label?.textContent),
	].some(name => name?.trim());
	const first = (fault, found) => found.slice(0, 1).map(e =>
		found.length + ' ' + fault + ', such as ' + e.outerHTML.slice(0, 200));
	return [
		...document.documentElement.scrollWidth > width ? ['the page scrolls sideways'] : [],
		...first('scroll sideways', shown('body *').filter(e => scrolls(e) && !mayScroll(e))),
		...first('buttons are off screen', shown('button').filter(e => offScreen(e.getBoundingClientRect()))),
		...first('figures are cut', shown('.gauge, a:has(time)').filter(e => e.scrollWidth > e.clientWidth + 1)),
		...first('controls have no name', shown(controls).filter(e => !named(e))),
	];
})()`

func TestEveryPageFitsADeskAndAPhoneAndNamesItsControls(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	fleets := map[string]func(*testing.T) *fleet{
		"empty":   func(t *testing.T) *fleet { return startFleet(t, "") },
		"usual":   usualFleet,
		"crowded": crowdedFleet,
	}
	for name, start := range fleets {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := browse(t, start(t).server.URL)
			look := func(view, _ string) {
				for _, width := range []int{375, 1280} {
					b.resize(width, 800)
					b.pictureOf("document", fmt.Sprint(name, "-", view, "-", width))
					for _, fault := range valueOf[[]string](b, layoutFaults) {
						t.Errorf("%s at %d px: %s", view, width, fault)
					}
				}
			}
			for _, page := range b.walk(look) {
				if name != "empty" {
					t.Errorf("no link leads to the page %s; give this fleet what it shows", page)
				}
				address := "#/" + page + "/nothing"
				b.show(address)
				look(page, address)
			}
		})
	}
}

func TestEachFaultOfLayoutIsFound(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	b := browse(t, `data:text/html,<!doctype html><button style="margin-left: 2000px">Far</button><input>`+
		`<div style="overflow: auto"><p style="width: 2000px">Wide</div>`+
		`<div class="gauge" style="width: 9px">1,000</div>`)
	rig.Says(t, fmt.Sprint(valueOf[[]string](b, layoutFaults)),
		"the page scrolls sideways", "1 scroll sideways", "1 buttons are off screen", "1 controls have no name",
		"1 figures are cut")
}
