package complete

import (
	"context"

	"github.com/muster/muster/pkg/wire"
)

// The known agents come last, since an older mesh leaves that request unanswered.
var agents = []source{liveAgents, frozenAgents, expectedAgents, budgetedAgents, knownAgents}

var (
	liveAgents = roster(func(s search, page wire.Snapshot) {
		for _, session := range page.Sessions {
			s.add(string(session.Agent), "")
		}
	})
	sessions = roster(func(s search, page wire.Snapshot) {
		for _, session := range page.Sessions {
			s.add(session.ID.Short(), string(session.Agent)+" "+session.Title)
		}
	})
	leasedResources = roster(func(s search, page wire.Snapshot) {
		for _, lease := range page.Leases {
			for _, resource := range lease.Resources {
				s.add(string(resource), "held by "+string(lease.Agent))
			}
		}
	})
	claimedResources = roster(func(s search, page wire.Snapshot) {
		for _, claim := range page.Claims {
			s.add(string(claim.Resource), "claimed by "+string(claim.Agent))
		}
	})
	fences = roster(func(s search, page wire.Snapshot) {
		for _, lease := range page.Leases {
			s.add(lease.Fence.String(), string(lease.Agent)+" holds "+string(lease.Resources[0]))
		}
	})
)

func roster(add func(search, wire.Snapshot)) source {
	return func(ctx context.Context, s search) {
		s.pages(func(page wire.Page) wire.Page {
			reply, _ := s.client.Snapshot(ctx, wire.SnapshotRequest{Page: page})
			add(s, reply)
			return reply.NextPage
		})
	}
}

func knownAgents(ctx context.Context, s search) {
	s.pages(func(page wire.Page) wire.Page {
		reply, _ := s.client.Agents(ctx, wire.AgentsRequest{Page: page, Limit: new(wire.MaxListLimit)})
		for _, agent := range reply.Agents {
			s.add(string(agent.Name), "")
		}
		return reply.NextPage
	})
}

func frozenAgents(ctx context.Context, s search) {
	status, _ := s.client.Status(ctx)
	for _, agent := range status.Frozen {
		s.add(string(agent), "")
	}
}

func expectedAgents(ctx context.Context, s search) {
	s.pages(func(page wire.Page) wire.Page {
		reply, _ := s.client.Expectations(ctx, wire.ExpectationsRequest{Page: page})
		for _, expectation := range reply.Expectations {
			s.add(string(expectation.Agent), "")
		}
		return reply.NextPage
	})
}

func budgetedAgents(ctx context.Context, s search) {
	s.pages(func(page wire.Page) wire.Page {
		reply, _ := s.client.Budgets(ctx, wire.BudgetsRequest{Page: page})
		for _, budget := range reply.Budgets {
			s.add(string(budget.Agent), "")
		}
		return reply.NextPage
	})
}
