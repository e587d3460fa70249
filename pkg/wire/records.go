package wire

import "cmp"

// Listing and removing records.
const (
	// QueryRecords lists records, in the order of their resources.
	QueryRecords Endpoint = "query.records"
	// RecordRemove removes a record under a lease that covers it. None of its versions is used again.
	RecordRemove Endpoint = "agent.record.remove"
	// AdminRecordRemove removes a record, whoever holds its resource. None of its versions is used again.
	AdminRecordRemove Endpoint = "admin.record.remove"
)

// FactRecordRemoved has the record as it last was.
const FactRecordRemoved FactType = "record.removed" //schema:fact removes

// RecordsRequest is sent to [QueryRecords], and answered with [Records].
type RecordsRequest struct {
	// Prefix keeps the record of that resource, and those beneath it.
	Prefix Resource `json:"prefix,omitzero"`
	// Limit is the most to list; 100 if absent.
	Limit *int `json:"limit,omitzero" schema:"min=1 max=MaxListLimit default=100"`
	Page  Page `json:"page,omitzero"`
}

// Check implements [Request].
func (r *RecordsRequest) Check() error {
	if r.Prefix != "" {
		if err := checkResource(&r.Prefix); err != nil {
			return err
		}
	}
	return checkRange("limit", r.Limit, 1, MaxListLimit)
}

// Records carries one page of records.
type Records struct {
	Records  []Record `json:"records"`
	Stale    bool     `json:"stale"`
	NextPage Page     `json:"next_page,omitzero"`
}

// RemoveRecordRequest is sent to [RecordRemove], and answered with a [RecordReply] that has the record as it last was.
type RemoveRecordRequest struct {
	Mutation
	Session  SessionID `json:"session"`
	Fence    Fence     `json:"fence"`
	Resource Resource  `json:"resource"`
	// IfVersion makes it a conflict unless the record is at that version.
	IfVersion *uint64 `json:"if_version,omitzero"`
}

// Check implements [Request].
func (r *RemoveRecordRequest) Check() error {
	return cmp.Or(r.Mutation.Check(), checkSessionID("session", &r.Session), checkFence("fence", r.Fence),
		checkResource(&r.Resource))
}

// RecordOrder is sent to [AdminRecordRemove], and answered with a [RecordReply] that has the record as it last was.
type RecordOrder struct {
	Order
	Resource Resource `json:"resource"`
	// IfVersion makes it a conflict unless the record is at that version.
	IfVersion *uint64 `json:"if_version,omitzero"`
}

// Check implements [Request].
func (r *RecordOrder) Check() error { return cmp.Or(r.Order.Check(), checkResource(&r.Resource)) }
