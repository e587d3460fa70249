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
	route(c, "GET /api/output", readOutput)
	route(c, "GET /api/why", readWhy)
	route(c, "GET /api/goals", readGoals)
	route(c, "GET /api/goal", readGoal)
	routeQueues(c)
	routeSchedules(c)
	routeChannels(c)
}

func routeQueues(c *Console) {
	route(c, "GET /api/queues", readQueues)
	route(c, "GET /api/budgets", readBudgets)
	order(c, "set-queue", (*muster.Client).SetQueue)
	order(c, "set-budget", (*muster.Client).SetBudget)
}

func routeSchedules(c *Console) {
	route(c, "GET /api/schedules", readSchedules)
	route(c, "GET /api/schedule", readSchedule)
	route(c, "GET /api/expectations", readExpectations)
	order(c, "run-schedule", (*muster.Client).RunSchedule)
	order(c, "pause-schedule", (*muster.Client).PauseSchedule)
	order(c, "resume-schedule", (*muster.Client).ResumeSchedule)
	order(c, "remove-expectation", (*muster.Client).RemoveExpectation)
}

func routeChannels(c *Console) {
	route(c, "GET /api/channels", readChannels)
	route(c, "GET /api/channel", readChannel)
	order(c, "post", func(client *muster.Client, ctx context.Context, r wire.AdminPostRequest) (wire.PostReply, error) {
		return client.ChannelsOnce(by, r.ID()).Post(ctx, r.Channel, r.Text)
	})
}
