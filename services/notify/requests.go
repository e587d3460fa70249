package notify

import (
	"maps"
	"slices"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/etag"
	"github.com/muster/muster/services/internal/txn"
)

// maxMuteText bounds a mute's note and author, so that one reply holds every mute. Its fact has them whole.
const maxMuteText = 1024

// requests answers operators and queries. It changes no webhook that has a sender.
type requests struct {
	core    *txn.Core
	senders map[wire.WebhookName]*sender
	mutes   map[wire.Key]*wire.Mute
	// webhooks is as the term found them, which stays true of those that are absent.
	webhooks map[wire.WebhookName]*ledger.Outbox
}

func open(c *txn.Core, state *ledger.State, senders map[wire.WebhookName]*sender) *requests {
	q := &requests{
		core: c, senders: senders, mutes: map[wire.Key]*wire.Mute{}, webhooks: map[wire.WebhookName]*ledger.Outbox{},
	}
	c.Follow(state, q, ledger.KindsOf(wire.ServiceNotify)...)
	txn.Handle(c, wire.NotifyMute, q.mute,
		func(_ *txn.Tx, _ *wire.MuteRequest, first *ledger.Entry) (wire.MuteReply, error) {
			return wire.MuteReply{Mute: withETag(*ledger.As[wire.Mute](first))}, nil
		})
	txn.Handle(c, wire.NotifyUnmute, q.unmute, done)
	txn.Handle(c, wire.NotifyTest, q.test,
		func(_ *txn.Tx, _ *wire.WebhookRequest, first *ledger.Entry) (wire.TestReply, error) {
			return *ledger.As[wire.TestReply](first), nil
		})
	txn.Handle(c, wire.QueryNotify, q.status, nil)
	txn.Handle(c, wire.NotifyForget, q.forget, done)
	return q
}

func done[Request wire.Request](*txn.Tx, Request, *ledger.Entry) (wire.EmptyReply, error) {
	return wire.EmptyReply{}, nil
}

// Apply implements [txn.Rules].
func (q *requests) Apply(change ledger.Change) {
	mute, box := ledger.Is[wire.Mute](change.State), ledger.Is[ledger.Outbox](change.State)
	switch {
	case mute != nil && change.Removed:
		delete(q.mutes, change.Key)
		q.core.TendAt(change.Key, time.Time{})
	case mute != nil:
		q.mutes[change.Key] = mute
		q.core.TendAt(change.Key, mute.Until)
	case box != nil && change.Removed:
		delete(q.webhooks, box.Name)
	case box != nil:
		q.webhooks[box.Name] = box
	}
}

// Tend implements [txn.Rules]. Only a mute that has run out is ever due.
func (q *requests) Tend(tx *txn.Tx, key wire.Key) error {
	return tx.Commit(q.end(wire.FactMuteExpired, key))
}

// end leaves the mute's text out, so that one commit can end them all.
func (q *requests) end(fact wire.FactType, key wire.Key) ledger.Change {
	mute := *q.mutes[key]
	mute.By, mute.Note = "", ""
	return ledger.Change{Type: fact, Key: key, State: ledger.Of(&mute), Removed: true}
}

// withETag returns a mute as replies have it.
func withETag(mute wire.Mute) wire.Mute {
	mute.ETag = etag.Mute(&mute)
	return mute
}

func (q *requests) mute(tx *txn.Tx, r *wire.MuteRequest) (wire.MuteReply, error) {
	if err := etag.Check(r.IfMatch, q.mutes[r.Key()], etag.Mute, "the mute"); err != nil {
		return wire.MuteReply{}, err
	}
	if q.mutes[r.Key()] == nil && len(q.mutes) >= wire.MaxMutes {
		return wire.MuteReply{}, wire.Errorf(wire.CodeTooLarge,
			"there are %d mutes, which is the limit; lift some, or mute a whole kind", wire.MaxMutes)
	}
	mute := wire.Mute{
		MuteScope: r.MuteScope, At: tx.Now, Until: tx.Now.Add(r.Duration.Duration()),
		By: wire.CutText(r.By, maxMuteText), Note: wire.CutText(r.Note, maxMuteText),
	}
	change := ledger.Change{Type: wire.FactMuteSet, Key: r.Key(), State: ledger.Of(&mute)}
	return wire.MuteReply{Mute: withETag(mute)}, tx.Commit(change)
}

func (q *requests) unmute(tx *txn.Tx, r *wire.UnmuteRequest) (wire.EmptyReply, error) {
	if err := etag.Check(r.IfMatch, q.mutes[r.Key()], etag.Mute, "the mute"); err != nil {
		return wire.EmptyReply{}, err
	}
	var changes []ledger.Change
	for _, key := range slices.Sorted(maps.Keys(q.mutes)) {
		if !tx.Repeat && (r.All || key == r.Key()) {
			changes = append(changes, q.end(wire.FactMuteLifted, key))
		}
	}
	switch {
	case len(changes) > 0:
		return wire.EmptyReply{}, tx.Commit(changes...)
	case r.All:
		return wire.EmptyReply{}, nil
	}
	return wire.EmptyReply{}, wire.Errorf(wire.CodeNotFound,
		"no mute has exactly that agent and kind; list them with: muster notify ls, or lift them all with: "+
			"muster unmute --all")
}

// test commits a fact that the webhook's sender acts on when it reads it.
func (q *requests) test(tx *txn.Tx, r *wire.WebhookRequest) (wire.TestReply, error) {
	if q.senders[r.Webhook] == nil {
		return wire.TestReply{}, wire.Errorf(wire.CodeNotFound,
			"the copy of notify that serves has no webhook %q; list them with: muster notify ls", r.Webhook)
	}
	reply := wire.TestReply{Serial: uint64(tx.Fence())}
	return reply, tx.Commit(ledger.Change{
		Type: ledger.FactProbeAsked, Key: ledger.KindProbe.Key(string(r.Webhook)), State: ledger.Of(&reply),
		Removed: true,
	})
}

func (q *requests) forget(tx *txn.Tx, r *wire.WebhookRequest) (wire.EmptyReply, error) {
	switch {
	case q.webhooks[r.Webhook] == nil:
		return wire.EmptyReply{}, wire.Errorf(wire.CodeNotFound,
			"there is no webhook %q; list them with: muster notify ls", r.Webhook)
	case q.senders[r.Webhook] != nil:
		return wire.EmptyReply{}, wire.Errorf(wire.CodeConflict,
			"webhook %q is still configured; restart notify without it first", r.Webhook)
	}
	return wire.EmptyReply{}, tx.Commit(outboxChange(ledger.FactWebhookForgotten, *q.webhooks[r.Webhook]))
}

func (q *requests) status(*txn.Tx, *wire.NotifyRequest) (status wire.NotifyStatus, _ error) {
	for _, name := range slices.Sorted(maps.Keys(q.webhooks)) {
		webhook := &q.webhooks[name].WebhookStatus
		if c := q.senders[name]; c != nil {
			webhook = c.shown.Load()
		}
		status.Webhooks = append(status.Webhooks, *webhook)
	}
	for _, key := range slices.Sorted(maps.Keys(q.mutes)) {
		status.Mutes = append(status.Mutes, withETag(*q.mutes[key]))
	}
	return status, nil
}
