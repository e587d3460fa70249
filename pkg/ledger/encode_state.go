package ledger

import (
	"strconv"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// stateWriter writes the states of a mass ending without reflection, which would take most of leases' time.
type stateWriter struct {
	out []byte
	// unusual is set if out is of no use, because the state has something that only reflection writes.
	unusual bool
}

// appendState appends the bytes that [wire.Marshal] would give, unless the state is not one that it knows.
func appendState(out []byte, state any) ([]byte, bool) {
	w := stateWriter{out: out}
	switch state := state.(type) {
	case *wire.Session:
		w.session(state)
	case *wire.Alarm:
		w.alarm(state)
	default:
		return nil, false
	}
	return w.out, !w.unusual
}

func (w *stateWriter) session(s *wire.Session) {
	if s == nil || len(s.Labels) > 0 || len(s.Ancestors) > 0 || s.Retiring != nil {
		w.unusual = true
		return
	}
	w.out = appendText(w.out, `{"id":`, s.ID)
	w.out = appendText(w.out, `,"agent":`, s.Agent)
	w.out = appendText(w.out, `,"agent_id":`, s.AgentID)
	w.out = strconv.AppendUint(append(w.out, `,"serial":`...), uint64(s.Serial), 10)
	w.out = appendText(w.out, `,"status":`, s.Status)
	w.number(`,"interval_ms":`, int64(s.Interval))
	w.number(`,"grace_ms":`, int64(s.Grace))
	w.time(`,"started_at":`, s.StartedAt)
	w.time(`,"expires_at":`, s.ExpiresAt)
	w.out = appendOptional(w.out, `,"seat":`, s.Seat)
	w.out = appendOptional(w.out, `,"parent":`, s.Parent)
	w.out = appendOptional(w.out, `,"title":`, s.Title)
	w.out = appendOptional(w.out, `,"note":`, s.Note)
	if s.Expiring {
		w.raw(`,"expiring":true`)
	}
	w.optionalTime(`,"last_beat_at":`, s.LastBeatAt)
	w.out = appendOptional(w.out, `,"item":`, s.Item)
	w.optionalTime(`,"ended_at":`, s.EndedAt)
	w.out = appendOptional(w.out, `,"reason":`, s.Reason)
	if s.ExitCode != nil {
		w.number(`,"exit_code":`, int64(*s.ExitCode))
	}
	w.out = appendOptional(w.out, `,"ended_by":`, s.EndedBy)
	w.out = appendOptional(w.out, `,"end_note":`, s.EndNote)
	if s.Frozen {
		w.raw(`,"frozen":true`)
	}
	w.raw(`}`)
}

func (w *stateWriter) alarm(a *wire.Alarm) {
	if a == nil {
		w.unusual = true
		return
	}
	w.out = appendText(w.out, `{"kind":`, a.Kind)
	w.out = appendText(w.out, `,"agent":`, a.Agent)
	w.out = appendOptional(w.out, `,"session":`, a.Session)
	w.time(`,"at":`, a.At)
	w.out = appendOptional(w.out, `,"about":`, a.About)
	w.out = appendOptional(w.out, `,"detail":`, a.Detail)
	w.number(`,"suppressed":`, int64(a.Suppressed))
	if a.Since != 0 {
		w.number(`,"since":`, int64(a.Since))
	}
	if a.HeldBack != nil {
		w.heldBack(a.HeldBack)
	}
	w.raw(`}`)
}

func (w *stateWriter) heldBack(h *wire.HeldBack) {
	w.out = appendText(w.out, `,"held_back":{"kind":`, h.Kind)
	w.out = appendText(w.out, `,"agent":`, h.Agent)
	w.number(`,"count":`, int64(h.Count))
	w.raw(`,"sample":[`)
	for i, held := range h.Sample {
		if i > 0 {
			w.raw(`,`)
		}
		w.time(`{"at":`, held.At)
		w.out = appendOptional(w.out, `,"session":`, held.Session)
		w.out = appendOptional(w.out, `,"about":`, held.About)
		w.out = appendOptional(w.out, `,"detail":`, held.Detail)
		w.raw(`}`)
	}
	w.raw(`]`)
	w.optionalTime(`,"summarized_at":`, h.SummarizedAt)
	w.raw(`}`)
}

func (w *stateWriter) raw(text string) { w.out = append(w.out, text...) }

func (w *stateWriter) number(name string, n int64) {
	w.out = strconv.AppendInt(append(w.out, name...), n, 10)
}

func (w *stateWriter) time(name string, t time.Time) {
	w.raw(name)
	w.raw(`"`)
	out, err := t.AppendText(w.out)
	if err != nil {
		w.unusual = true
		return
	}
	w.out = out
	w.raw(`"`)
}

func (w *stateWriter) optionalTime(name string, t time.Time) {
	if !t.IsZero() {
		w.time(name, t)
	}
}
