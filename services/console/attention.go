package console

import (
	"cmp"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// attention is the counts that every page shows.
type attention struct {
	// Standing counts the needs that last until they are dealt with, and Events has the time of each of the others.
	// Only a browser knows which of those it has seen.
	Standing int         `json:"standing"`
	Events   []time.Time `json:"events"`
	// More is set if a list of needs was longer than is read.
	More    bool            `json:"more"`
	Counts  wire.Counts     `json:"counts"`
	Work    wire.WorkCounts `json:"work"`
	Missing []string        `json:"missing"`
}

func readAttention(w *watch, r *http.Request) (attention, error) {
	s, err := w.latest(r.Context())
	if err != nil {
		return attention{}, err
	}
	found, err := w.findings()
	if err != nil {
		return attention{}, err
	}
	a := attention{More: found.more(), Work: found.status.Work, Missing: found.missing}
	a.Counts = wire.Counts{Sessions: s.sessions[byAgent].Len(), Leases: s.leases, Claims: s.claimed[byResource].Len()}
	for _, n := range found.needs(time.Now()) {
		if n.Event {
			a.Events = append(a.Events, n.At)
		} else {
			a.Standing++
		}
	}
	return a, nil
}

// overview is what the first page shows.
type overview struct {
	Needs filtered[need] `json:"needs"`
	More  bool           `json:"more"`
	// LatestEvent is the time of the newest that the browser has not seen, and Unseen counts those.
	LatestEvent time.Time           `json:"latest_event,omitzero"`
	Unseen      int                 `json:"unseen"`
	Roster      roster              `json:"roster"`
	Frozen      window[wire.Freeze] `json:"frozen"`
	Missing     []string            `json:"missing"`
}

func readOverview(w *watch, r *http.Request) (overview, error) {
	s, err := w.latest(r.Context())
	if err != nil {
		return overview{}, err
	}
	o := overview{Roster: s.roster(nil, "", "")}
	found, err := w.findings()
	if err != nil {
		o.Missing = []string{"its status"}
		return o, nil //nolint:nilerr // The page shows the sessions, and says that the rest is missing.
	}
	o.More, o.Missing = found.more(), found.missing
	o.Frozen = windowOf(listOf(freezes(found.status, searchOf(r))), r.FormValue("frozen"),
		func(f wire.Freeze) wire.Freeze { return f })

	seen := seenUntil(r, w.client.Fleet())
	needs := slices.DeleteFunc(found.needs(time.Now()), func(n need) bool { return n.Event && n.At.UnixMilli() <= seen })
	kinds := filters[need]{}
	for _, n := range needs {
		if kind := n.Kind; kinds[string(kind)] == nil {
			kinds[string(kind)] = func(n *need) bool { return n.Kind == kind }
		}
		if n.Event {
			o.Unseen++
			o.LatestEvent = later(o.LatestEvent, n.At)
		}
	}
	o.Needs = filter(r, needs, (*need).text, kinds)
	w.addExamples(o.Needs.Rows)
	return o, nil
}

// seenUntil reads "<fleet> <Unix milliseconds>", a browser's own note, since the mesh does not know who has seen what.
func seenUntil(r *http.Request, fleet wire.Fleet) int64 {
	text, _ := strings.CutPrefix(r.FormValue("seen"), string(fleet)+" ")
	millis, _ := strconv.ParseInt(text, 10, 64) // The note of another fleet hides nothing.
	return millis
}

// freezes returns those that a search finds, by name. The status may have no room to say why for all of them.
func freezes(status wire.FleetStatus, words search) (found []wire.Freeze) {
	for _, agent := range status.Frozen {
		freeze := wire.Freeze{Agent: agent}
		i, explained := slices.BinarySearchFunc(status.Freezes, agent, func(f wire.Freeze, agent wire.Agent) int {
			return cmp.Compare(f.Agent, agent)
		})
		if explained {
			freeze = status.Freezes[i]
		}
		if words.finds(string(agent) + " " + strings.ToLower(freeze.Note)) {
			found = append(found, freeze)
		}
	}
	return found
}

// addExamples gives each need that is about a queue the item that has been longest in it, to ask why of.
func (w *watch) addExamples(needs []need) {
	var p parts
	for i := range needs {
		n := &needs[i]
		if n.Queue == nil {
			continue
		}
		state := wire.ItemReady
		if n.Queue.Paused {
			state = wire.ItemWaiting
		}
		p.read("work", func() error {
			list, err := w.someItems(wire.ItemsRequest{Queue: n.Queue.Name, States: []wire.ItemState{state}}, 1)
			if len(list.Items) > 0 {
				n.Example = list.Items[0].ID
			}
			return err
		})
	}
	p.wait() // A row does without its example.
}
