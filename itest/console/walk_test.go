//go:build unix

package console

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"github.com/muster/muster/itest/rig"
)

// state waits until the header says Live, Stale or the like.
func (b *tab) state(want string) {
	b.t.Helper()
	b.until(fmt.Sprintf("document.querySelector('#state')?.textContent === %q", want))
}

// show goes to an address, and waits until the answer to its question is drawn, though that be a refusal.
func (b *tab) show(address string) {
	b.t.Helper()
	// The console listened first, so it has put the last page away by the time this listener runs.
	valueOf[bool](b, fmt.Sprintf(`location.hash === %[1]q || new Promise(done => {
		addEventListener('hashchange', () => done(true), {once: true});
		location.hash = %[1]q;
	})`, address))
	b.until("document.querySelector('main > .page:not(.outdated, .unanswered), main > section')")
	b.state("Live")
}

// walk follows links from the header on. It shows the first address that it finds of each page, and of each other
// view of one, such as goal-timeline. It returns those of the console's pages to which no link led.
func (b *tab) walk(look func(view, address string)) (unreached []string) {
	b.t.Helper()
	linksIn := func(part string) []string {
		return valueOf[[]string](b,
			`[...document.querySelectorAll('`+part+` a[href^="#/"]')].map(a => a.getAttribute('href'))`)
	}
	b.state("Live")
	pages := valueOf[[]string](b, "import(new URL('web/pages.js', location)).then(list => list.pageNames)")
	unreached = slices.Clone(pages)
	seen := map[string]bool{}
	for links := linksIn("header"); len(links) > 0; links = links[1:] {
		address := rig.Must(url.Parse(strings.TrimPrefix(links[0], "#")))(b.t)
		page := strings.Split(address.Path, "/")[1]
		view := strings.TrimSuffix(cmp.Or(page, "overview")+"-"+address.Query().Get("view"), "-")
		if seen[view] {
			continue
		}
		seen[view] = true
		if !slices.Contains(pages, page) {
			b.t.Errorf("a link leads to %s, which is no page", links[0])
			continue
		}
		unreached = slices.DeleteFunc(unreached, func(name string) bool { return name == page })
		b.show(links[0])
		links = append(links, linksIn("main")...)
		look(view, links[0])
	}
	return unreached
}
