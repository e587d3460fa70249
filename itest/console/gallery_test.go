//go:build unix

package console

import (
	"fmt"
	"regexp"
	"slices"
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
		...first('controls have no name', shown(controls).filter(e => !named(e))),
	];
})()`

var addressKind = regexp.MustCompile(`^#/([^/?]*)`)

// eachPage shows the pages that the header leads to, and then the first that any leads to of each other kind.
func (b *tab) eachPage(look func(kind string)) (kinds []string) {
	linksIn := func(part string) []string {
		return valueOf[[]string](b,
			`[...document.querySelectorAll('`+part+` a[href^="#/"]')].map(a => a.getAttribute('href'))`)
	}
	b.until("document.querySelector('#state')?.textContent === 'Live'")
	for links := linksIn("header"); len(links) > 0; links = links[1:] {
		kind := addressKind.FindStringSubmatch(links[0])[1]
		if kind == "" {
			kind = "overview"
		}
		if slices.Contains(kinds, kind) {
			continue
		}
		kinds = append(kinds, kind)
		b.goTo(links[0])
		b.reload() // What is then drawn cannot be the last page.
		b.until("document.querySelector('main .page') && document.querySelector('#state').textContent === 'Live'")
		links = append(links, linksIn("main")...)
		look(kind)
	}
	return kinds
}

func TestEveryPageFitsADeskAndAPhoneAndNamesItsControls(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	for name, c := range map[string]struct {
		start   func(*testing.T) *fleet
		reaches []string
	}{
		"empty":   {func(t *testing.T) *fleet { return startFleet(t, "") }, []string{"overview", "work"}},
		"usual":   {usualFleet, []string{"overview", "agent", "item"}},
		"crowded": {crowdedFleet, []string{"overview", "agent", "item"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			b := browse(t, c.start(t).server.URL)
			kinds := b.eachPage(func(kind string) {
				for _, width := range []int{375, 1280} {
					b.resize(width, 800)
					b.pictureOf("document", fmt.Sprint(name, "-", kind, "-", width))
					for _, fault := range valueOf[[]string](b, layoutFaults) {
						t.Errorf("%s at %d px: %s", kind, width, fault)
					}
				}
			})
			for _, kind := range c.reaches {
				if !slices.Contains(kinds, kind) {
					t.Errorf("no link led to the page %s, only to %v", kind, kinds)
				}
			}
		})
	}
}

func TestEachFaultOfLayoutIsFound(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	b := browse(t, `data:text/html,<!doctype html><button style="margin-left: 2000px">Far</button><input>`+
		`<div style="overflow: auto"><p style="width: 2000px">Wide</div>`)
	rig.Says(t, fmt.Sprint(valueOf[[]string](b, layoutFaults)),
		"the page scrolls sideways", "1 scroll sideways", "1 buttons are off screen", "1 controls have no name")
}
