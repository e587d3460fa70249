package console

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// attention is the counts that every page shows.
type attention struct {
	// Needs counts what waits for a person, but for the events that the browser has seen.
	Needs int `json:"needs"`
	// Crashing has the agents that are in a crash loop.
	Crashing []wire.Agent `json:"crashing"`
	// More is set if a list of needs was longer than is read.
	More    bool            `json:"more"`
	Counts  wire.Counts     `json:"counts"`
	Work    wire.WorkCounts `json:"work"`
	Missing []string        `json:"missing"`
	// Upgraded is set if the mesh can skip an item.
	Upgraded bool `json:"upgraded"`
}

func readAttention(w *watch, r *http.Request) (attention, error) {
	s, err := w.latest(r.Context())
	if err != nil {
		return attention{}, err
	}
	found, needs, err := w.unseenNeeds(r)
	if err != nil {
		return attention{}, err
	}
	a := attention{
		Needs: len(needs.rows), More: found.more(), Work: found.workCounts(), Missing: found.missing,
		Upgraded: hasGoals(found.status),
	}
	a.Counts = wire.Counts{Sessions: s.sessions[byAgent].Len(), Leases: s.leases, Claims: s.claimed[byResource].Len()}
	for _, loop := range needs.where("crashing", func(n *need) bool { return n.Kind == needCrashLoop }).rows {
		a.Crashing = append(a.Crashing, loop.Agent)
	}
	return a, nil
}

// sharedNeeds is the list of needs at one reading of the watch's clock.
type sharedNeeds struct {
	sync.Mutex
	clock   uint64
	missing []string
	list    *listing[need]
}

// unseenNeeds returns all but the events that a request says were seen. Pages that ask between two changes share them.
func (w *watch) unseenNeeds(r *http.Request) (*findings, *listing[need], error) {
	w.mu.Lock()
	clock := w.clock
	w.mu.Unlock()
	found, err := w.findings()
	if err != nil {
		return nil, nil, err
	}
	shared := &w.needs
	shared.Lock()
	defer shared.Unlock()
	if shared.list == nil || shared.clock < clock || !slices.Equal(shared.missing, found.missing) {
		shared.clock, shared.missing, shared.list = clock, found.missing, listNeeds(found.needs(time.Now()))
	}
	seen := seenUntil(r, w.client.Fleet())
	unseen := func(n *need) bool { return !n.Event || n.At.UnixMilli() > seen }
	return found, shared.list.where(fmt.Sprint("unseen ", seen), unseen), nil
}

// listNeeds gives each kind that there is a filter.
func listNeeds(needs []need) *listing[need] {
	kinds := filters[need]{}
	for i := range needs {
		if kind := needs[i].Kind; kinds[string(kind)] == nil {
			kinds[string(kind)] = func(n *need) bool { return n.Kind == kind }
		}
	}
	return listKind[need]{(*need).text, kinds}.of(needs)
}

// overview is what the first page shows.
type overview struct {
	Needs filtered[need] `json:"needs"`
	More  bool           `json:"more"`
	// LatestEvent is the time of the newest that the browser has not seen.
	LatestEvent time.Time           `json:"latest_event,omitzero"`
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
	found, needs, err := w.unseenNeeds(r)
	if err != nil {
		o.Missing = []string{"its status"}
		return o, nil //nolint:nilerr // The page shows the sessions, and says that the rest is missing.
	}
	o.More, o.Missing = found.more(), found.missing
	o.Frozen = windowOf(listOf(freezes(&found.status, searchOf(r))), r.FormValue("frozen"), itself)
	o.Needs = needs.page(r)
	if r.FormValue("show") != "" && needs.filters[r.FormValue("show")] == nil {
		o.Needs.window = window[need]{Size: pageRows} // The last of that kind has been dealt with.
	}
	for _, event := range needs.where("events", func(n *need) bool { return n.Event }).rows {
		o.LatestEvent = later(o.LatestEvent, event.At)
	}
	return o, nil
}

// seenUntil reads "<fleet> <Unix milliseconds>", a browser's own note, since the mesh does not know who has seen what.
func seenUntil(r *http.Request, fleet wire.Fleet) int64 {
	text, _ := strings.CutPrefix(r.FormValue("seen"), string(fleet)+" ")
	millis, _ := strconv.ParseInt(text, 10, 64) // The note of another fleet hides nothing.
	return millis
}

// freezes returns those that a search finds, by name.
func freezes(status *wire.FleetStatus, words search) (found []wire.Freeze) {
	for _, agent := range status.Frozen {
		freeze := freezeOf(status, agent)
		if len(words) == 0 || words.finds(string(agent)+" "+strings.ToLower(freeze.Note)) {
			found = append(found, freeze)
		}
	}
	return found
}

// freezeOf takes an agent that is frozen. The status may have no room to say why.
func freezeOf(status *wire.FleetStatus, agent wire.Agent) wire.Freeze {
	i, explained := slices.BinarySearchFunc(status.Freezes, agent, func(f wire.Freeze, agent wire.Agent) int {
		return cmp.Compare(f.Agent, agent)
	})
	if !explained {
		return wire.Freeze{Agent: agent}
	}
	return status.Freezes[i]
}
