package console

import (
	"net/http"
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

func readHoldings(w *watch, r *http.Request) (holdings, error) {
	s, err := w.latest(r.Context())
	if err != nil {
		return holdings{}, err
	}
	words := searchOf(r)
	return s.holdings(r, func(all ordered[*holding]) list[*holding] {
		if len(words) == 0 {
			return all.all(byResource)
		}
		return listOf(all.where(func(h *holding) bool {
			return words.finds(strings.ToLower(string(h.Resource)) + " " + string(h.Agent))
		}))
	}), nil
}
