package console

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

const (
	// historyRows is how many sessions are asked for at a time. The mesh reads a frame of the ledger for each.
	historyRows = 2 * pageRows
	// maxHistory is the most that are read for a page, which asks again whenever one of them ends.
	maxHistory = 10 * historyRows
)

// sessionPage is one page of an agent's sessions: the live ones, and then those that have ended, each latest first.
type sessionPage struct {
	window[sessionRow]
	// More is set if there are older ones, which have not been read or counted.
	More bool `json:"more,omitzero"`
	// Limit is [maxHistory] if that is why.
	Limit int `json:"limit,omitzero"`
}

type sessionRow struct {
	wire.Session
	// FrozenAgent is the one whose freeze killed it, if that is known: its own, or an ancestor's.
	FrozenAgent wire.Agent `json:"frozen_agent,omitzero"`
}

var sessionFilters = filters[wire.Session]{
	"live":  func(s *wire.Session) bool { return s.Reason == "" },
	"ended": func(s *wire.Session) bool { return s.Reason != "" },
	"failed": func(s *wire.Session) bool {
		return s.Reason == wire.ReasonAbandoned || s.ExitCode != nil && *s.ExitCode != 0
	},
	"killed": func(s *wire.Session) bool { return s.Reason == wire.ReasonKilled },
}

// sessionText is what a session can be found by, in lower case.
func sessionText(s *wire.Session) string {
	text := []string{string(s.Agent), string(s.ID), string(s.Status), string(s.Seat), s.Title, s.Note, s.EndNote}
	for key, value := range s.Labels {
		text = append(text, key+"="+value)
	}
	return strings.ToLower(strings.Join(text, " "))
}

// sessionPage reads the agent's history only as far as the page needs. If that fails, it still has the live ones.
func (w *watch) sessionPage(
	s *scene, name wire.Agent, live list[*listed], view listView,
) (page sessionPage, err error) {
	var kept []*wire.Session
	chosen := sessionFilters[view.show]
	consider := func(session *wire.Session) {
		if (chosen == nil || chosen(session)) && (len(view.words) == 0 || view.words.finds(sessionText(session))) {
			kept = append(kept, session)
		}
	}
	for i := live.length - 1; i >= 0; i-- {
		session, _ := s.Session(live.at(i).ID)
		consider(&session)
	}
	from, _ := strconv.Atoi(view.from) // Anything else is the start.
	var history wire.History
	read := 0
	for more := view.show != "live"; more; more = page.More && len(kept)-pageRows <= from {
		if read >= maxHistory {
			page.Limit = maxHistory
			break
		}
		read += historyRows
		history, err = w.history(name, history.NextPage)
		page.More = err == nil && history.NextPage != ""
		for i, session := range history.Sessions {
			if _, shown := s.Session(session.ID); !shown && session.Reason != "" {
				consider(&history.Sessions[i])
			}
		}
	}
	status, _ := w.status() // The page says if the freezes could not be read.
	page.window = windowOf(listOf(kept), view.from, func(session *wire.Session) sessionRow {
		return sessionRow{*session, frozenAgent(session, status.Freezes)}
	})
	return page, err
}

// history asks for a later page once. Its name changes when a session of the agent ends.
func (w *watch) history(name wire.Agent, page wire.Page) (wire.History, error) {
	var kinds []wire.Kind
	if page == "" {
		kinds = []wire.Kind{wire.KindSession}
	}
	return recall(w, fmt.Sprintf("history %s %s", name, page), kinds,
		func(ctx context.Context, _ wire.History) (wire.History, error) {
			return w.client.History(ctx, wire.HistoryRequest{Agent: name, Limit: new(historyRows), Page: page})
		})
}

// frozenAgent cannot tell once the freeze is lifted, if the session has ancestors: an ending does not say whose it was.
func frozenAgent(session *wire.Session, freezes []wire.Freeze) wire.Agent {
	if !session.Frozen {
		return ""
	}
	if session.Parent == "" {
		return session.Agent
	}
	for _, freeze := range freezes {
		above := slices.ContainsFunc(session.Ancestors, func(up wire.Ancestor) bool { return up.Agent == freeze.Agent })
		if !freeze.At.After(session.EndedAt) && (freeze.Agent == session.Agent || freeze.Tree && above) {
			return freeze.Agent
		}
	}
	return ""
}
