package console

import (
	"cmp"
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
	words, chosen := searchOf(r), leaseFilters[r.FormValue("show")]
	var page allHoldings
	page.holdings = s.holdings(r, func(all ordered[*holding]) list[*holding] {
		if len(words) == 0 && chosen == nil {
			return all.all(byResource)
		}
		return listOf(all.where(func(h *holding) bool {
			isClaim := h.Fence == 0
			return (isClaim || chosen == nil || chosen(h)) && h.foundBy(words)
		}))
	})
	for _, lease := range page.Leases.Rows {
		if !lease.Plain() && !slices.ContainsFunc(page.Pools, func(p pool) bool { return p.Resource == lease.Resource }) {
			page.Pools = append(page.Pools, s.pool(&lease))
		}
	}
	return page, nil
}

// foundBy reports whether each word is in its resource or its agent's name, or is a path that it covers.
func (h *holding) foundBy(words search) bool {
	resource := strings.ToLower(string(h.Resource))
	for _, word := range words {
		if strings.Contains(resource, word) || strings.Contains(string(h.Agent), word) {
			continue
		}
		path, err := wire.ParseResource(word)
		if err != nil || !path.Overlaps(wire.Resource(resource)) {
			return false
		}
	}
	return true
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
