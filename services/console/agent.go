package console

import (
	"cmp"
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// itemRows is how many of its unfinished items, and how many of its finished ones, an agent's page has.
const itemRows = 10

// agent is all that one agent's page shows.
type agent struct {
	holdings
	Name     wire.Agent          `json:"name"`
	Frozen   *wire.Freeze        `json:"frozen,omitzero"`
	Live     int                 `json:"live"`
	Sessions sessionPage         `json:"sessions"`
	Work     itemPage            `json:"work"`
	Finished itemPage            `json:"finished"`
	Messages window[wire.Letter] `json:"messages"`
	Missing  []string            `json:"missing"`
}

func readAgent(w *watch, r *http.Request) (agent, error) {
	name, err := wire.ParseAgent(r.FormValue("name"))
	if err != nil {
		return agent{}, err
	}
	s, err := w.latest(r.Context())
	if err != nil {
		return agent{}, err
	}
	a := agent{Name: name}
	live := s.sessions.span(byAgent, func(session *listed) int { return cmp.Compare(session.Agent, name) })
	a.Live = live.length
	a.holdings = s.holdings(r, func(all ordered[*holding]) list[*holding] {
		return all.span(byHolder, func(h *holding) int { return cmp.Compare(h.Agent, name) })
	})

	var p parts
	p.read("sessions", func() (err error) {
		a.Sessions, err = w.sessionPage(s, name, live, listViewOf(r, "sessions"))
		return err
	})
	p.read("freezes", func() (err error) {
		a.Frozen, err = w.freeze(name)
		return err
	})
	p.read("work", func() (err error) {
		a.Work, err = w.itemPage(wire.ItemsRequest{Agent: name, States: unfinished}, r.FormValue("work"), itemRows)
		return err
	})
	p.read("work", func() (err error) {
		request := wire.ItemsRequest{Agent: name, States: finished}
		a.Finished, err = w.itemPage(request, r.FormValue("finished"), itemRows)
		return err
	})
	p.read("messages", func() (err error) {
		a.Messages, err = w.messagePage(name, listViewOf(r, "messages"))
		return err
	})
	a.Missing = p.wait()
	return a, nil
}

// listView is how one of a page's several lists is searched, filtered and turned.
type listView struct {
	words      search
	show, from string
}

func listViewOf(r *http.Request, list string) listView {
	return listView{
		words: strings.Fields(strings.ToLower(r.FormValue(list + "-q"))),
		show:  r.FormValue(list + "-show"), from: r.FormValue(list),
	}
}

// freeze returns nil unless the agent is frozen.
func (w *watch) freeze(name wire.Agent) (freeze *wire.Freeze, _ error) {
	status, err := w.status()
	if slices.Contains(status.Frozen, name) {
		freeze = &wire.Freeze{Agent: name}
	}
	if i := slices.IndexFunc(status.Freezes, func(f wire.Freeze) bool { return f.Agent == name }); i >= 0 {
		freeze = &status.Freezes[i]
	}
	return freeze, err
}
