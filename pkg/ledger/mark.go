package ledger

import (
	"time"

	"github.com/muster/muster/pkg/wire"
)

// Mark is where and when the ledger has an agent's last ending, and how that session ended.
type Mark struct {
	Seq uint64    `json:"seq"`
	At  time.Time `json:"at"`
	// EndedAt is set only if it is not At, as when a restore has carried the ending over.
	EndedAt time.Time `json:"ended_at,omitzero"`
	// Reason is empty if an older version wrote the checkpoint, and the ending was not among its recent ones.
	Reason   wire.Reason `json:"reason,omitzero"`
	ExitCode *int        `json:"exit_code,omitzero"`
}

func markOf(seq uint64, ending *Entry) Mark {
	session := As[wire.Session](ending)
	mark := Mark{Seq: seq, At: ending.At, Reason: session.Reason, ExitCode: session.ExitCode}
	if !session.EndedAt.Equal(ending.At) {
		mark.EndedAt = session.EndedAt
	}
	return mark
}

// completeMarks adds what an older version's checkpoint leaves out, from its recent endings.
func (s *State) completeMarks() {
	for e := range s.Endings.Facts() {
		if mark, marked := s.LastEnding[e.Agent]; marked && mark.At.Equal(e.At) {
			s.LastEnding[e.Agent] = markOf(mark.Seq, e)
		}
	}
}
