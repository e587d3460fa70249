package quick

import "github.com/muster/muster/pkg/wire"

func (w *writer) session(s *wire.Session) {
	if s == nil || len(s.Labels) > 0 || len(s.Ancestors) > 0 || s.Retiring != nil || s.StalledAttempt != 0 {
		w.unusual = true
		return
	}
	text(w, `{"id":`, s.ID)
	text(w, `,"agent":`, s.Agent)
	text(w, `,"agent_id":`, s.AgentID)
	w.unsigned(`,"serial":`, uint64(s.Serial))
	text(w, `,"status":`, s.Status)
	w.number(`,"interval_ms":`, int64(s.Interval))
	w.number(`,"grace_ms":`, int64(s.Grace))
	w.time(`,"started_at":`, s.StartedAt)
	w.time(`,"expires_at":`, s.ExpiresAt)
	optional(w, `,"seat":`, s.Seat)
	optional(w, `,"parent":`, s.Parent)
	optional(w, `,"title":`, s.Title)
	optional(w, `,"note":`, s.Note)
	w.flag(`,"expiring":true`, s.Expiring)
	w.optionalTime(`,"last_beat_at":`, s.LastBeatAt)
	w.optionalNumber(`,"stall_ms":`, int64(s.Stall))
	w.flag(`,"stalled":true`, s.Stalled)
	w.optionalTime(`,"stalled_at":`, s.StalledAt)
	optional(w, `,"item":`, s.Item)
	w.optionalTime(`,"ended_at":`, s.EndedAt)
	optional(w, `,"reason":`, s.Reason)
	if s.ExitCode != nil {
		w.number(`,"exit_code":`, int64(*s.ExitCode))
	}
	optional(w, `,"ended_by":`, s.EndedBy)
	optional(w, `,"end_note":`, s.EndNote)
	w.flag(`,"frozen":true`, s.Frozen)
	w.raw(`}`)
}

func (w *writer) sessionReply(r *wire.SessionReply) {
	w.raw(`{"session":`)
	w.session(&r.Session)
	w.flag(`,"stale":true`, r.Stale)
	w.raw(`}`)
}

func (w *writer) alarm(a *wire.Alarm) {
	if a == nil {
		w.unusual = true
		return
	}
	text(w, `{"kind":`, a.Kind)
	text(w, `,"agent":`, a.Agent)
	optional(w, `,"session":`, a.Session)
	w.time(`,"at":`, a.At)
	optional(w, `,"about":`, a.About)
	optional(w, `,"detail":`, a.Detail)
	if a.ExitCode != nil {
		w.number(`,"exit_code":`, int64(*a.ExitCode))
	}
	w.optionalTime(`,"cleared_at":`, a.ClearedAt)
	w.number(`,"suppressed":`, int64(a.Suppressed))
	w.optionalNumber(`,"since":`, int64(a.Since))
	if a.HeldBack != nil {
		w.heldBack(a.HeldBack)
	}
	w.raw(`}`)
}

func (w *writer) heldBack(h *wire.HeldBack) {
	text(w, `,"held_back":{"kind":`, h.Kind)
	text(w, `,"agent":`, h.Agent)
	w.number(`,"count":`, int64(h.Count))
	w.raw(`,"sample":[`)
	for i, held := range h.Sample {
		if i > 0 {
			w.raw(`,`)
		}
		w.time(`{"at":`, held.At)
		optional(w, `,"session":`, held.Session)
		optional(w, `,"about":`, held.About)
		optional(w, `,"detail":`, held.Detail)
		w.raw(`}`)
	}
	w.raw(`]`)
	w.optionalTime(`,"summarized_at":`, h.SummarizedAt)
	w.raw(`}`)
}
