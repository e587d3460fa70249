package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

// How many sessions of its history, and how many finished items, an agent's page has.
const (
	timelineRows = 25
	finishedRows = 10
)

// agent is all that one agent's page shows.
type agent struct {
	holdings
	Name     wire.Agent          `json:"name"`
	Frozen   *wire.Freeze        `json:"frozen,omitzero"`
	Live     window[row]         `json:"live"`
	History  wire.History        `json:"history"`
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
	a.Live = windowOf(live, r.FormValue("live"), func(session *listed) row { return s.row(session.ID) })
	a.holdings = s.holdings(r, func(all ordered[*holding]) list[*holding] {
		return all.span(byHolder, func(h *holding) int { return cmp.Compare(h.Agent, name) })
	})

	var p parts
	p.read("sessions", func() (err error) {
		a.History, err = w.history(name, wire.Page(r.FormValue("page")))
		return err
	})
	p.read("freezes", func() (err error) {
		a.Frozen, err = w.freeze(name)
		return err
	})
	p.read("work", func() (err error) {
		a.Work, err = w.itemPage(wire.ItemsRequest{Agent: name, States: unfinished}, r.FormValue("work"), pageRows)
		return err
	})
	p.read("work", func() (err error) {
		request := wire.ItemsRequest{Agent: name, States: finished}
		a.Finished, err = w.itemPage(request, r.FormValue("finished"), finishedRows)
		return err
	})
	p.read("messages", func() (err error) {
		a.Messages, err = w.messagePage(name, searchOf(r), r.FormValue("messages"))
		return err
	})
	a.Missing = p.wait()
	return a, nil
}

func (w *watch) history(name wire.Agent, page wire.Page) (wire.History, error) {
	kinds := []wire.Kind{wire.KindSession, wire.KindItem}
	return recall(w, fmt.Sprintf("history %s %s", name, page), kinds,
		func(ctx context.Context, _ wire.History) (wire.History, error) {
			return w.client.History(ctx, wire.HistoryRequest{Agent: name, Limit: new(timelineRows), Page: page})
		})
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
