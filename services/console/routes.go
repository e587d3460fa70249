package console

// routeReads serves the question that each page asks.
func routeReads(c *Console) {
	route(c, "GET /api/pulse", c.pulse)
	route(c, "GET /api/attention", readAttention)
	route(c, "GET /api/roster", readRoster)
	route(c, "GET /api/graph", readGraph)
	route(c, "GET /api/holdings", readHoldings)
	route(c, "GET /api/agent", readAgent)
	route(c, "GET /api/message", readMessage)
	route(c, "GET /api/items", readItems)
	route(c, "GET /api/item", readItem)
	route(c, "GET /api/output", readOutput)
}
