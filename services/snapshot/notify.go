package snapshot

import (
	"fmt"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
)

// setAsideWarning is for how long a notification that was set aside is warned of.
const setAsideWarning = 24 * time.Hour

// notifyWarnings says why alarms may be reaching nobody.
func notifyWarnings(state *ledger.State) (warnings []string) {
	for e := range state.All(ledger.KindWebhook) {
		box := ledger.As[ledger.Outbox](e)
		if aside := box.SetAside; aside != nil && state.At.Sub(aside.At) < setAsideWarning {
			warnings = append(warnings, fmt.Sprintf(
				"webhook %q refused %d notification(s), which are set aside (%s); see: muster notify ls",
				box.Name, aside.Notifications, aside.Error))
		}
		if box.Absent {
			warnings = append(warnings, fmt.Sprintf(
				"the copy of notify that serves was not given webhook %q; give it to every copy, or drop it with: "+
					"muster notify forget %[1]s", box.Name))
		} else if box.Failing() {
			warnings = append(warnings,
				fmt.Sprintf("webhook %q has failed %d times in a row (%s); see: muster notify ls", box.Name,
					box.Failures, box.LastError))
		}
	}
	if mutes := state.Count(wire.KindMute); mutes > 0 {
		warnings = append(warnings,
			fmt.Sprintf("%d mute(s) keep alarms out of notifications; see: muster notify ls", mutes))
	}
	return warnings
}
