package quick

import "github.com/muster/muster/pkg/wire"

func (w *writer) item(i *wire.Item) {
	if i == nil || len(i.Imposed) > 0 || len(i.Leases) > 0 || len(i.Gates) > 0 {
		w.unusual = true
		return
	}
	text(w, `{"id":`, i.ID)
	w.unsigned(`,"serial":`, i.Serial)
	text(w, `,"state":`, i.State)
	optional(w, `,"waiting_for":`, i.WaitingFor)
	optional(w, `,"blocked_by":`, i.BlockedBy)
	optional(w, `,"held_by":`, i.HeldBy)
	text(w, `,"queue":`, i.Queue)
	text(w, `,"title":`, i.Title)
	optional(w, `,"body":`, i.Body)
	optional(w, `,"key":`, i.Key)
	w.number(`,"priority":`, int64(i.Priority))
	optional(w, `,"assignee":`, i.Assignee)
	optional(w, `,"parent":`, i.Parent)
	w.ids(`,"after":[`, i.After)
	w.ids(`,"needs":[`, i.Needs)
	w.ids(`,"after_any":[`, i.AfterAny)
	w.optionalNumber(`,"stall_ms":`, int64(i.Stall))
	w.optionalNumber(`,"max_spend":`, i.MaxSpend)
	optional(w, `,"capped_by":`, i.CappedBy)
	w.optionalNumber(`,"timeout_ms":`, int64(i.Timeout))
	w.number(`,"max_failures":`, int64(i.MaxFailures))
	w.number(`,"backoff_ms":`, int64(i.Backoff))
	w.number(`,"cost":`, i.Cost)
	w.flag(`,"review":true`, i.Review)
	w.flag(`,"goal":true`, i.Goal)
	optional(w, `,"revision":`, i.Revision)
	w.raw(`,"attempts":[`)
	for n := range i.Attempts {
		w.flag(`,`, n > 0)
		w.attempt(&i.Attempts[n])
	}
	w.raw(`]`)
	w.course(i)
}

// course writes the fields that follow an item's attempts.
func (w *writer) course(i *wire.Item) {
	w.optionalNumber(`,"failures":`, int64(i.Failures))
	w.optionalNumber(`,"crashes":`, int64(i.Crashes))
	w.optionalNumber(`,"sign_outs":`, int64(i.SignOuts))
	w.optionalTime(`,"not_before":`, i.NotBefore)
	optional(w, `,"awaits":`, i.Awaits)
	optional(w, `,"paused_by":`, i.PausedBy)
	optional(w, `,"cancelled_by":`, i.CancelledBy)
	w.optionalNumber(`,"edits":`, int64(i.Edits))
	w.flag(`,"awaits_children":true`, i.AwaitsChildren)
	w.flag(`,"stuck":true`, i.Stuck)
	w.flag(`,"paused":true`, i.Paused)
	w.flag(`,"skipped":true`, i.Skipped)
	w.flag(`,"with_parent":true`, i.WithParent)
	w.flag(`,"restored":true`, i.Restored)
	optional(w, `,"result":`, i.Result)
	optional(w, `,"added_by":`, i.AddedBy)
	w.time(`,"added_at":`, i.AddedAt)
	w.optionalTime(`,"finished_at":`, i.FinishedAt)
	optional(w, `,"why":`, i.Why)
	optional(w, `,"next":`, i.Next)
	optional(w, `,"etag":`, i.ETag)
	w.raw(`}`)
}

// ids writes a list that is left out if it is empty.
func (w *writer) ids(opening string, ids []wire.ItemID) {
	for _, id := range ids {
		text(w, opening, id)
		opening = ","
	}
	w.flag(`]`, len(ids) > 0)
}

func (w *writer) inputs(inputs []wire.Input) {
	opening := `,"inputs":[{"id":`
	for _, in := range inputs {
		text(w, opening, in.ID)
		optional(w, `,"key":`, in.Key)
		text(w, `,"title":`, in.Title)
		text(w, `,"state":`, in.State)
		optional(w, `,"result":`, in.Result)
		optional(w, `,"revision":`, in.Revision)
		w.flag(`,"skipped":true`, in.Skipped)
		w.flag(`,"result_omitted":true`, in.ResultOmitted)
		opening = `},{"id":`
	}
	w.flag(`}]`, len(inputs) > 0)
}

func (w *writer) attempt(a *wire.Attempt) {
	w.number(`{"number":`, int64(a.Number))
	w.unsigned(`,"fence":`, uint64(a.Fence))
	text(w, `,"agent":`, a.Agent)
	text(w, `,"session":`, a.Session)
	w.time(`,"started_at":`, a.StartedAt)
	w.optionalTime(`,"deadline":`, a.Deadline)
	w.optionalNumber(`,"stall_ms":`, int64(a.Stall))
	w.optionalNumber(`,"spent":`, a.Spent)
	w.optionalTime(`,"ended_at":`, a.EndedAt)
	optional(w, `,"outcome":`, a.Outcome)
	optional(w, `,"note":`, a.Note)
	w.raw(`}`)
}

func (w *writer) addReply(r *wire.AddReply) {
	w.raw(`{"item":`)
	w.item(&r.Item)
	w.flag(`,"existing":true`, r.Existing)
	w.raw(`}`)
}

func (w *writer) takeReply(r *wire.TakeReply) {
	if r.Attempt == nil || r.Handoff != nil || len(r.Effects) > 0 || r.Monitor != nil || r.Budget != nil ||
		r.Idle != nil || r.Lease != nil || len(r.OtherLeases) > 0 {
		w.unusual = true
		return
	}
	w.raw(`{"item":`)
	w.item(r.Item)
	w.raw(`,"attempt":`)
	w.attempt(r.Attempt)
	w.optionalNumber(`,"left_ms":`, int64(r.Left))
	w.raw(`,"effects":[]`)
	w.inputs(r.Inputs)
	w.optionalNumber(`,"inputs_omitted":`, int64(r.InputsOmitted))
	w.raw(`}`)
}

func (w *writer) completeReply(r *wire.CompleteReply) {
	w.raw(`{"item":`)
	w.item(&r.Item)
	if r.Next != nil {
		w.raw(`,"next":`)
		w.takeReply(r.Next)
	}
	w.raw(`}`)
}
