package muster

import (
	"context"

	"github.com/muster/muster/pkg/wire"
)

// Expect says what is expected of an agent, in place of what was. Its absence then raises [wire.AlarmAgentAbsent].
func (c *Client) Expect(ctx context.Context, request wire.ExpectRequest) (wire.Expectation, error) {
	if err := lower(&request.Agent); err != nil {
		return wire.Expectation{}, err
	}
	reply, err := order[wire.ExpectationReply](ctx, c, wire.ExpectSet, &request.Order, &request)
	return reply.Expectation, err
}

// RemoveExpectation expects nothing more of an agent.
func (c *Client) RemoveExpectation(ctx context.Context, request wire.ExpectationOrder) (wire.Expectation, error) {
	if err := lower(&request.Agent); err != nil {
		return wire.Expectation{}, err
	}
	reply, err := order[wire.ExpectationReply](ctx, c, wire.ExpectRemove, &request.Order, &request)
	return reply.Expectation, err
}

// Expectations returns one page of expectations.
func (c *Client) Expectations(ctx context.Context, request wire.ExpectationsRequest) (wire.Expectations, error) {
	return call[wire.Expectations](ctx, c, route{endpoint: wire.QueryExpectations}, &request)
}
