package console

import (
	"context"
	"io"
	"net/http"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/internal/guard"
)

const (
	// by is who the ledger says sent a message. Pages sign their orders alike, since the console
	// does not know the person.
	by           = "console"
	orderTimeout = 10 * time.Second
)

func routeOrders(c *Console) {
	order(c, "freeze", (*muster.Client).Freeze)
	order(c, "kill", (*muster.Client).Kill)
	order(c, "revoke-lease", (*muster.Client).RevokeLease)
	order(c, "revoke-claim", (*muster.Client).RevokeClaim)
	order(c, "resolve", (*muster.Client).ResolveEffect)
	order(c, "retry", (*muster.Client).RetryItem)
	order(c, "cancel", (*muster.Client).CancelItem)
	order(c, "skip", (*muster.Client).SkipItem)
	order(c, "edit", (*muster.Client).EditItem)
	order(c, "pause", (*muster.Client).Pause) // Of an item or a queue.
	order(c, "resume", (*muster.Client).Resume)
	order(c, "unfreeze", func(client *muster.Client, ctx context.Context, r wire.FreezeRequest) (struct{}, error) {
		return struct{}{}, client.Unfreeze(ctx, r)
	})
	order(c, "send", func(client *muster.Client, ctx context.Context, r wire.AdminSendRequest) (wire.SendReply, error) {
		return client.MailOnce(by, r.ID()).Send(ctx, r.Draft)
	})
	order(c, "reply", func(client *muster.Client, ctx context.Context, r wire.AdminReplyRequest) (wire.Message, error) {
		return client.MailOnce(by, r.ID()).Reply(ctx, r.Message, r.Answer)
	})
	order(c, "close", func(client *muster.Client, ctx context.Context, r wire.MessageOrder) (wire.Message, error) {
		return client.MailOnce(by, r.ID()).Close(ctx, r.Message)
	})
	order(c, "approve", func(client *muster.Client, ctx context.Context, d decision) (wire.Item, error) {
		if err := d.pin(ctx, client); err != nil {
			return wire.Item{}, err
		}
		return client.Approve(ctx, d.ApproveRequest)
	})
	order(c, "reject", func(client *muster.Client, ctx context.Context, d decision) (wire.Item, error) {
		if err := d.pin(ctx, client); err != nil {
			return wire.Item{}, err
		}
		return client.Reject(ctx, d.RejectRequest)
	})
}

// order serves one of an operator's requests, in the protocol's own form.
func order[R, Reply any, P interface {
	*R
	wire.Request
}](c *Console, name string, give func(*muster.Client, context.Context, R) (Reply, error)) {
	route(c, "POST /api/"+name, func(w *watch, r *http.Request) (reply Reply, err error) {
		if !guard.IsJSON(r) {
			return reply, wire.Errorf(wire.CodeInvalid, "send the order as application/json")
		}
		body, err := io.ReadAll(io.LimitReader(r.Body, wire.MaxBodyBytes+1))
		if err != nil {
			return reply, err
		}
		if len(body) > wire.MaxBodyBytes {
			return reply, wire.Errorf(wire.CodeTooLarge,
				"that is over %s, which is more than one request may be; shorten it", units.Size(wire.MaxBodyBytes))
		}
		var request R
		if err := wire.ParseRequest(body, P(&request)); err != nil {
			return reply, err
		}
		ctx, cancel := context.WithTimeout(w.ctx, orderTimeout) // Closing the page does not take an order back.
		defer cancel()
		defer w.change(func() { clear(w.memos) }) // Whoever gave it must see it, even before the watch does.
		return give(w.client, ctx, request)
	})
}

// decision answers the gate that a person was looking at. It names that by the item's etag, or by when it was asked.
type decision struct {
	wire.RejectRequest
	AskedAt time.Time `json:"asked_at"`
}

// pin gives a decision that has no etag the item's, provided that its gate is the one that was seen.
func (d *decision) pin(ctx context.Context, client *muster.Client) error {
	if d.IfMatch != "" {
		return nil
	}
	detail, err := client.Item(ctx, d.Item)
	if err != nil {
		return err
	}
	if gates := detail.Item.Gates; len(gates) > 0 {
		if gate := gates[len(gates)-1]; gate.Revision != d.Revision || !gate.AskedAt.Equal(d.AskedAt) {
			return etag.Changed("item " + detail.Item.ID.Short())
		}
	}
	d.IfMatch = detail.Item.ETag
	return nil
}
