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
}

type holdings struct {
	Leases window[holding] `json:"leases"`
	Claims window[holding] `json:"claims"`
}

func (s *scene) holdings(r *http.Request, wanted func(holding) bool) holdings {
	var leases, claims []holding
	for _, lease := range s.Leases() {
		for _, resource := range lease.Resources {
			leases = append(leases, holding{
				Resource: resource, Agent: lease.Agent, At: lease.GrantedAt,
				Session: lease.Session, Fence: lease.Fence, Others: len(lease.Resources) - 1,
			})
		}
	}
	for _, claim := range s.Claims() {
		claims = append(claims, holding{Resource: claim.Resource, Agent: claim.Agent, At: claim.At, ETag: claim.ETag})
	}
	show := func(list []holding, from string) window[holding] {
		list = slices.DeleteFunc(list, func(h holding) bool { return !wanted(h) })
		slices.SortFunc(list, func(a, b holding) int {
			return cmp.Or(cmp.Compare(a.Resource, b.Resource), cmp.Compare(a.Fence, b.Fence))
		})
		return windowOf(list, from, func(h holding) holding { return h })
	}
	return holdings{show(leases, r.FormValue("leases")), show(claims, r.FormValue("claims"))}
}

func readHoldings(w *watch, r *http.Request) (holdings, error) {
	s, err := w.latest(r.Context())
	if err != nil {
		return holdings{}, err
	}
	words := searchOf(r)
	return s.holdings(r, func(h holding) bool {
		return len(words) == 0 || words.finds(strings.ToLower(string(h.Resource))+" "+string(h.Agent))
	}), nil
}
