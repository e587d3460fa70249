package console

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// holding is a claim, or one resource of a lease.
type holding struct {
	Resource wire.Resource `json:"resource"`
	Agent    wire.Agent    `json:"agent"`
	At       time.Time     `json:"at"`
	// ETag is a claim's.
	ETag wire.ETag `json:"etag,omitzero"`
	// The rest is a lease's. Others counts its other resources.
	Session wire.SessionID `json:"session,omitzero"`
	Fence   wire.Fence     `json:"fence,omitzero"`
	Others  int            `json:"others,omitzero"`
	wire.Sharing
	Slot *int `json:"slot,omitzero"`
}

type holdings struct {
	Leases window[holding] `json:"leases"`
	Claims window[holding] `json:"claims"`
}

// holdings shows what pick chooses of the leases, and of the claims.
func (s *scene) holdings(r *http.Request, pick func(ordered[*holding]) list[*holding]) holdings {
	show := func(h *holding) holding { return *h }
	return holdings{
		Leases: windowOf(pick(s.leased), r.FormValue("leases"), show),
		Claims: windowOf(pick(s.claimed), r.FormValue("claims"), show),
	}
}

// maxDrawnSlots is the most slots that are shown one by one.
const maxDrawnSlots = 64

// pool is a resource that several may hold: in slots, or else as readers.
type pool struct {
	Resource wire.Resource `json:"resource"`
	Slots    int           `json:"slots,omitzero"`
	Holders  int           `json:"holders"`
	// Taken has the slots that are, if there are no more than [maxDrawnSlots].
	Taken []int `json:"taken"`
}

// allHoldings is what the page of holdings shows. Pools has those of the leases on it.
type allHoldings struct {
	holdings
	Pools []pool `json:"pools"`
}

var leaseFilters = filters[holding]{
	"plain":  func(h *holding) bool { return h.Plain() },
	"slots":  func(h *holding) bool { return h.Slots > 0 },
	"shared": func(h *holding) bool { return h.Shared },
}

func readHoldings(w *watch, r *http.Request) (allHoldings, error) {
	s, err := w.latest(r.Context())
	if err != nil {
		return allHoldings{}, err
	}
	var page allHoldings
	page.holdings = s.holdings(r, func(all ordered[*holding]) list[*holding] { return all.all(byResource) })
	if words, show := searchOf(r), r.FormValue("show"); len(words) > 0 || leaseFilters[show] != nil {
		found, err := w.findHoldings(words, show)
		if err != nil {
			return allHoldings{}, err
		}
		page.Leases = windowOf(listOf(found.leases), r.FormValue("leases"), func(h *holding) holding { return *h })
		page.Claims = windowOf(listOf(found.claims), r.FormValue("claims"), func(h *holding) holding { return *h })
	}
	for _, lease := range page.Leases.Rows {
		known := slices.ContainsFunc(page.Pools, func(p pool) bool { return p.Resource == lease.Resource })
		if !lease.Plain() && !known {
			page.Pools = append(page.Pools, s.pool(&lease))
		}
	}
	return page, nil
}

type foundHoldings struct{ leases, claims []*holding }

// findHoldings takes a pass over them all, so pages share its answer until one changes.
func (w *watch) findHoldings(words search, show string) (foundHoldings, error) {
	key := fmt.Sprintf("holdings %q %q", words, show)
	return recallCostly(w, key, []wire.Kind{wire.KindLease, wire.KindClaim},
		func(ctx context.Context) (foundHoldings, error) {
			s, err := w.latest(ctx)
			if err != nil {
				return foundHoldings{}, err
			}
			chosen, finds := leaseFilters[show], holdingFinder(words)
			return foundHoldings{
				leases: s.leased.where(func(h *holding) bool { return (chosen == nil || chosen(h)) && finds(h) }),
				claims: s.claimed.where(finds),
			}, nil
		})
}

// holdingFinder returns the test of whether each word is in a holding's
// resource or its agent's name, or is a path that it covers.
func holdingFinder(words search) func(*holding) bool {
	paths := make([]wire.Resource, len(words))
	for i, word := range words {
		paths[i], _ = wire.ParseResource(word) // Nothing covers what is no path.
	}
	return func(h *holding) bool {
		resource := strings.ToLower(string(h.Resource))
		for i, word := range words {
			covered := paths[i] != "" && paths[i].Overlaps(wire.Resource(resource))
			if !covered && !strings.Contains(resource, word) && !strings.Contains(string(h.Agent), word) {
				return false
			}
		}
		return true
	}
}

func (s *scene) pool(lease *holding) pool {
	holders := s.leased.span(byResource, func(h *holding) int { return cmp.Compare(h.Resource, lease.Resource) })
	p := pool{Resource: lease.Resource, Slots: lease.Slots, Holders: holders.length}
	if p.Slots == 0 || p.Slots > maxDrawnSlots {
		return p
	}
	for i := range holders.length {
		if slot := holders.at(i).Slot; slot != nil {
			p.Taken = append(p.Taken, *slot)
		}
	}
	return p
}
