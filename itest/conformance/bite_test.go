//go:build unix

package conformance

import (
	"testing"

	"github.com/muster/muster/itest/conformance/drivers/golang"
	"github.com/muster/muster/itest/conformance/journal"
	"github.com/muster/muster/itest/rig"
)

func TestCheckBitesOnADriverThatIsWrong(t *testing.T) {
	slow(t)
	for name, c := range map[string]struct {
		flaw     golang.Flaw
		scenario func(*run)
		want     error
	}{
		"it ignores its deadline when cut off":  {golang.IgnoresDeadline, (*run).cutOff, journal.ErrOverlap},
		"it ignores its deadline after a pause": {golang.IgnoresDeadline, (*run).pause, journal.ErrLateStep},
		"it guesses that an effect is absent":   {golang.GuessesAbsent, (*run).kill, journal.ErrRepeat},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			r := newRun(t, goDriver(c.flaw), goDriver(c.flaw))
			c.scenario(r)
			rig.Is(t, r.verdict(), c.want)
		})
	}
}
