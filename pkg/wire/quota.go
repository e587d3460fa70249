package wire

import "cmp"

// Quotas bound how much there may be, of one agent or of a whole fleet. Beyond
// one, a request is refused with [CodeFull]. Lowering one takes nothing away.
// In a [SettingsChange], a field that is zero is left alone.
//
// An item's size includes its handoff, effects and spends. Those may take its adder to twice the quota, so that a full
// queue can still be worked off. Kept signals count against a quota as large as that of records.
//
// A remembered request takes about 60 bytes, and the default lets one agent make 50,000 a second. Closing a session,
// releasing a lease, sweeps and operators' orders are never refused for that quota, though an order about an agent
// counts against it. In a quiet fleet a spent quota stays spent for up to 15 more writes or queries; raise it to end
// that at once.
//
//schema:given name=change
type Quotas struct {
	Sessions int64 `json:"sessions,omitzero" schema:"max=maxQuota"`
	// Leases counts each resource of a lease.
	Leases int64 `json:"leases,omitzero" schema:"max=maxQuota"`
	Claims int64 `json:"claims,omitzero" schema:"max=maxQuota"`
	// Records count against the agent that last wrote them.
	Records int64 `json:"records,omitzero" schema:"max=maxQuota"`
	// Waiters is the requests that wait, counted apart for leases, for work and for mail.
	Waiters int64 `json:"waiters,omitzero" schema:"max=maxQuota"`
	// Items and Messages are those not finished or closed, and count against the agent that added or sent them.
	Items    int64 `json:"items,omitzero" schema:"max=maxQuota"`
	Messages int64 `json:"messages,omitzero" schema:"max=maxQuota"`
	// Bytes is the size of sessions, of records, of those items and of those messages, each counted apart.
	Bytes int64 `json:"bytes,omitzero" schema:"max=maxQuota"`
	// Requests is those whose id is remembered. They age out, so one more is [CodeOverloaded]. That takes minutes
	// while the fleet writes to its ledger, but a pause between writes counts as 10s at most, however long it is.
	// An agent may also have no more than the fleet has left free.
	Requests int64 `json:"requests,omitzero" schema:"max=maxQuota"`
}

// Quota names one of [Quotas], as its field does in JSON.
type Quota string

// The quotas.
const (
	QuotaSessions Quota = "sessions"
	QuotaLeases   Quota = "leases"
	QuotaClaims   Quota = "claims"
	QuotaRecords  Quota = "records"
	QuotaWaiters  Quota = "waiters"
	QuotaItems    Quota = "items"
	QuotaMessages Quota = "messages"
	QuotaBytes    Quota = "bytes"
	QuotaRequests Quota = "requests"
)

// AllQuotas lists them.
func AllQuotas() []Quota {
	return []Quota{
		QuotaSessions, QuotaLeases, QuotaClaims, QuotaRecords, QuotaWaiters, QuotaItems, QuotaMessages, QuotaBytes,
		QuotaRequests,
	}
}

// Of returns the field of that name, or nil.
func (q *Quotas) Of(name Quota) *int64 {
	switch name {
	case QuotaSessions:
		return &q.Sessions
	case QuotaLeases:
		return &q.Leases
	case QuotaClaims:
		return &q.Claims
	case QuotaRecords:
		return &q.Records
	case QuotaWaiters:
		return &q.Waiters
	case QuotaItems:
		return &q.Items
	case QuotaMessages:
		return &q.Messages
	case QuotaBytes:
		return &q.Bytes
	case QuotaRequests:
		return &q.Requests
	}
	return nil
}

func (q Quotas) check(field string) (err error) {
	for _, name := range AllQuotas() {
		err = cmp.Or(err, checkRange(field+"."+string(name), q.Of(name), 0, maxQuota))
	}
	return err
}

func (q Quotas) with(change Quotas) Quotas {
	for _, name := range AllQuotas() {
		*q.Of(name) = cmp.Or(*change.Of(name), *q.Of(name))
	}
	return q
}
