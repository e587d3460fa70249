package snapshot

import (
	"context"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/rpc"
)

// A request that follows gets at most maxReplies, and no more after one of over smallReply. So
// little is sent to a watcher that has stopped reading, and one of a busy fleet gets its facts in bulk.
const maxReplies, smallReply = 32, 8 << 10

func (d *dispatch) askChanges(a rpc.Asker, body *wire.ChangesRequest) {
	d.admit(&request{
		asker: a, changes: body, await: func() (wire.Cursor, wire.Millis) { return d.changesAwait(body) },
	})
}

// readChanges also returns the cursor from which the request is to be answered again, if it is.
func (d *dispatch) readChanges(ctx context.Context, r *request) (body []byte, next wire.Cursor, err error) {
	reply, err := d.changes(ctx, r.query, r.changes)
	if err != nil {
		return nil, "", err
	}
	if r.changes.Follow {
		reply.After = r.changes.Cursor
		reply.Continues = r.mayContinue() && len(reply.Facts) > 0 && reply.bytes <= smallReply &&
			!reply.More && !reply.Stale
	}
	if body, err = wire.Marshal(reply); err != nil || !reply.Continues {
		return body, "", err
	}
	return body, reply.Cursor, nil
}

// mayContinue reports whether a request for the changes may have a reply after its next.
func (r *request) mayContinue() bool {
	return r.changes.Follow && r.wait > 0 && r.replies+1 < maxReplies
}

// goOn has a request that has had a reply wait for the facts after it.
func (r *request) goOn(cursor wire.Cursor) {
	r.cursor, r.changes.Cursor = cursor, cursor
	r.changes.Last, r.changes.Since = nil, time.Time{}
	r.replies++
}
