package console

import (
	"context"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

// routeReads serves the question that each page asks.
func routeReads(c *Console) {
	route(c, "GET /api/pulse", c.pulse)
	route(c, "GET /api/attention", readAttention)
	route(c, "GET /api/overview", readOverview)
	route(c, "GET /api/roster", readRoster)
	route(c, "GET /api/graph", readGraph)
	route(c, "GET /api/holdings", readHoldings)
	route(c, "GET /api/agent", readAgent)
	route(c, "GET /api/message", readMessage)
	route(c, "GET /api/items", readItems)
	route(c, "GET /api/item", readItemPage)
	routeNewer(c, "GET /api/output", readOutput)
	routeNewer(c, "GET /api/why", readWhy)
	routeNewer(c, "GET /api/goals", readGoals)
	routeNewer(c, "GET /api/goal", readGoal)
	routeQueues(c)
	routeSchedules(c)
	routeChannels(c)
}

func routeQueues(c *Console) {
	routeNewer(c, "GET /api/queues", readQueues)
	route(c, "GET /api/budgets", readBudgets)
	order(c, "set-queue", (*muster.Client).SetQueue)
	order(c, "set-budget", (*muster.Client).SetBudget)
}

func routeSchedules(c *Console) {
	routeNewer(c, "GET /api/schedules", readSchedules)
	routeNewer(c, "GET /api/schedule", readSchedule)
	routeNewer(c, "GET /api/expectations", readExpectations)
	order(c, "run-schedule", (*muster.Client).RunSchedule)
	order(c, "pause-schedule", (*muster.Client).PauseSchedule)
	order(c, "resume-schedule", (*muster.Client).ResumeSchedule)
	order(c, "remove-expectation", (*muster.Client).RemoveExpectation)
}

func routeChannels(c *Console) {
	routeNewer(c, "GET /api/channels", readChannels)
	routeNewer(c, "GET /api/channel", readChannel)
	order(c, "post", func(client *muster.Client, ctx context.Context, r wire.AdminPostRequest) (wire.PostReply, error) {
		return client.ChannelsOnce(by, r.ID()).Post(ctx, r.Channel, r.Text)
	})
}
