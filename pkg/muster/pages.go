package muster

import (
	"context"
	"iter"

	"github.com/muster/muster/pkg/wire"
)

// Pages yields each page of a list, until the last or an error. Read asks for
// one page, beginning with "", and returns it with its reply's NextPage.
func Pages[Reply any](read func(wire.Page) (Reply, wire.Page, error)) iter.Seq2[Reply, error] {
	return func(yield func(Reply, error) bool) {
		for page := wire.Page(""); ; {
			reply, next, err := read(page)
			if !yield(reply, err) || err != nil || next == "" {
				return
			}
			page = next
		}
	}
}

// SnapshotPages yields each page of the roster, or of one agent's part of it.
// They may be of different moments; [Client.View] makes them agree.
func (c *Client) SnapshotPages(ctx context.Context, agent wire.Agent) iter.Seq2[wire.Snapshot, error] {
	return Pages(func(page wire.Page) (wire.Snapshot, wire.Page, error) {
		reply, err := c.Snapshot(ctx, wire.SnapshotRequest{Agent: agent, Page: page})
		return reply, reply.NextPage, err
	})
}
