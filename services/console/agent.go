package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	"github.com/muster/muster/pkg/wire"
)

const (
	// How many sessions, finished items and messages an agent's page has.
	timelineRows = 25
	finishedRows = 10
	messageRows  = 30
)

// agent is all that one agent's page shows.
type agent struct {
	holdings
	Name    wire.Agent   `json:"name"`
	Frozen  *wire.Freeze `json:"frozen,omitzero"`
	Live    int          `json:"live"`
	History wire.History `json:"history"`
	Work    wire.Items   `json:"work"`
	// Finished is oldest first, and Messages latest first.
	Finished []wire.Item   `json:"finished"`
	Messages []wire.Letter `json:"messages"`
	Missing  []string      `json:"missing"`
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
	a.Live = s.sessions.span(byAgent, func(session *listed) int { return cmp.Compare(session.Agent, name) }).length
	a.holdings = s.holdings(r, func(all ordered[*holding]) list[*holding] {
		return all.span(byHolder, func(h *holding) int { return cmp.Compare(h.Agent, name) })
	})

	var p parts
	var sent, received []wire.Letter
	page := wire.Page(r.FormValue("page"))
	p.read("sessions", func() (err error) { a.History, err = w.history(name, page); return err })
	p.read("freezes", func() (err error) { a.Frozen, err = w.freeze(name); return err })
	p.read("work", func() (err error) { a.Finished, err = w.finished(name); return err })
	p.read("work", func() (err error) {
		a.Work, err = w.items(wire.ItemsRequest{Agent: name, States: unfinished})
		return err
	})
	p.read("messages", func() (err error) { sent, err = w.messages(wire.MessagesQuery{From: name}); return err })
	p.read("messages", func() (err error) { received, err = w.messages(wire.MessagesQuery{To: name}); return err })
	a.Missing = p.wait()

	a.Messages = slices.Concat(sent, received)
	slices.SortFunc(a.Messages, func(a, b wire.Letter) int { return cmp.Compare(b.Serial, a.Serial) })
	a.Messages = slices.CompactFunc(a.Messages, func(a, b wire.Letter) bool { return a.ID == b.ID })
	a.Messages = a.Messages[:min(len(a.Messages), messageRows)]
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

func (w *watch) finished(name wire.Agent) ([]wire.Item, error) {
	items, err := recall(w, "finished "+string(name), workKinds,
		func(ctx context.Context, last tail[wire.Item]) (tail[wire.Item], error) {
			return last.follow(finishedRows, func(page wire.Page) ([]wire.Item, wire.Page, error) {
				list, err := w.client.Items(ctx, wire.ItemsRequest{
					Agent: name, States: finished, Limit: new(wire.MaxListLimit), Page: page,
				})
				return list.Items, list.NextPage, err
			})
		})
	return items.rows, err
}

func (w *watch) messages(query wire.MessagesQuery) ([]wire.Letter, error) {
	key := fmt.Sprintf("messages %s>%s", query.From, query.To)
	letters, err := recall(w, key, []wire.Kind{wire.KindMessage},
		func(ctx context.Context, last tail[wire.Letter]) (tail[wire.Letter], error) {
			return last.follow(messageRows, func(page wire.Page) ([]wire.Letter, wire.Page, error) {
				query.Limit, query.Page = new(wire.MaxListLimit), page
				list, err := w.client.Mail(by).List(ctx, query)
				return list.Messages, list.NextPage, err
			})
		})
	return letters.rows, err
}

// readMessage returns a whole text, of which a list has only the start.
func readMessage(w *watch, r *http.Request) (wire.Exchange, error) {
	ctx, cancel := context.WithTimeout(r.Context(), queryTimeout)
	defer cancel()
	return w.client.Mail(by).Show(ctx, wire.MessageRef(r.FormValue("id")))
}
