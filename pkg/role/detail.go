package role

import "github.com/muster/muster/pkg/wire"

const (
	// MaxDetailBytes is how much of its detail an [Alarm] keeps.
	MaxDetailBytes = 512
	// HintStart begins what [WithHint] adds.
	HintStart = "; see: muster why "
)

// WithHint ends an alarm's detail with the command that explains it, and cuts the rest to leave room for that.
func WithHint(detail, subject string) string {
	hint := HintStart + subject
	return wire.CutText(detail, MaxDetailBytes-len(hint)) + hint
}
