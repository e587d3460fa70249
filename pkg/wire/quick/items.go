package quick

import "github.com/muster/muster/pkg/wire"

func (w *writer) item(i *wire.Item) {
	if i == nil || len(i.After) > 0 || len(i.Needs) > 0 || len(i.Gates) > 0 {
		w.unusual = true
		return
	}
	text(w, `{"id":`, i.ID)
	w.unsigned(`,"serial":`, i.Serial)
	text(w, `,"state":`, i.State)
	optional(w, `,"waiting_for":`, i.WaitingFor)
	text(w, `,"queue":`, i.Queue)
	text(w, `,"title":`, i.Title)
	optional(w, `,"body":`, i.Body)
	optional(w, `,"key":`, i.Key)
	w.number(`,"priority":`, int64(i.Priority))
	optional(w, `,"assignee":`, i.Assignee)
	w.optionalNumber(`,"timeout_ms":`, int64(i.Timeout))
	w.number(`,"max_failures":`, int64(i.MaxFailures))
	w.number(`,"backoff_ms":`, int64(i.Backoff))
	w.number(`,"cost":`, i.Cost)
	w.flag(`,"review":true`, i.Review)
	optional(w, `,"revision":`, i.Revision)
	w.raw(`,"attempts":[`)
	for n := range i.Attempts {
		w.flag(`,`, n > 0)
		w.attempt(&i.Attempts[n])
	}
	w.raw(`]`)
	w.optionalNumber(`,"failures":`, int64(i.Failures))
	w.optionalNumber(`,"crashes":`, int64(i.Crashes))
	w.optionalNumber(`,"sign_outs":`, int64(i.SignOuts))
	w.optionalTime(`,"not_before":`, i.NotBefore)
	optional(w, `,"awaits":`, i.Awaits)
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

func (w *writer) attempt(a *wire.Attempt) {
	w.number(`{"number":`, int64(a.Number))
	w.unsigned(`,"fence":`, uint64(a.Fence))
	text(w, `,"agent":`, a.Agent)
	text(w, `,"session":`, a.Session)
	w.time(`,"started_at":`, a.StartedAt)
	w.optionalTime(`,"deadline":`, a.Deadline)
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
		r.Idle != nil {
		w.unusual = true
		return
	}
	w.raw(`{"item":`)
	w.item(r.Item)
	w.raw(`,"attempt":`)
	w.attempt(r.Attempt)
	w.optionalNumber(`,"left_ms":`, int64(r.Left))
	w.raw(`,"effects":[]}`)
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
