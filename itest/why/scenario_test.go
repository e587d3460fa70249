package why

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// scenario is a wait, and the account that it must get.
type scenario struct {
	stage func(*fleet)
	// ask is about the item "it" by default.
	ask wire.WhyRequest
	// held is that item's obstacle or blocker, and alarm the one that must point to this account.
	held  string
	alarm wire.AlarmKind
	// want is as [outline] writes it, and says a part of the chain's text.
	want, says string
}

// outline writes an account as "outlook: reason reason; fix fix".
func outline(why wire.Why) string {
	text := string(why.Outlook) + ":"
	for _, link := range why.Chain {
		text += " " + string(link.Reason)
	}
	text += ";"
	for _, fix := range why.Fixes {
		text += " " + string(fix.Action)
	}
	return text
}

func allScenarios() []map[string]scenario {
	return []map[string]scenario{itemWaits, queueWaits, resourceWaits, keeperWaits, agentWaits}
}

func eachScenario(t *testing.T, test func(*testing.T, scenario)) {
	t.Parallel()
	for _, group := range allScenarios() {
		for name, s := range group {
			if s.ask == (wire.WhyRequest{}) {
				s.ask.Item = "it"
			}
			t.Run(name, func(t *testing.T) {
				t.Parallel()
				test(t, s)
			})
		}
	}
}

// staged returns a fleet in which the scenario has its account. Some waits begin in the background.
func (s scenario) staged(t *testing.T) (f *fleet, why wire.Why) {
	t.Helper()
	f = start(t)
	s.stage(f)
	rig.Eventually(t, "the account is "+s.want, func() error {
		why = f.why(s.ask)
		if got := outline(why); got != s.want {
			return fmt.Errorf("it is %s\n%s", got, rig.Encode(t, why))
		}
		return nil
	})
	return f, why
}

func TestEveryWaitIsFollowedToItsCause(t *testing.T) {
	eachScenario(t, func(t *testing.T, s scenario) {
		f, why := s.staged(t)
		var texts []string
		for _, link := range why.Chain {
			texts = append(texts, link.Text)
		}
		rig.Says(t, strings.Join(texts, "\n"), s.says)
		if s.held != "" {
			item := f.Show(s.ask.Item).Item
			if !slices.Contains([]string{string(item.WaitingFor), string(item.BlockedBy)}, s.held) {
				t.Errorf("the item is not held by %s: %s", s.held, item.Why)
			}
		}
	})
}

func TestAnAlarmAboutAWaitPointsToItsAccount(t *testing.T) {
	eachScenario(t, func(t *testing.T, s scenario) {
		if s.alarm == "" {
			return
		}
		f, _ := s.staged(t)
		f.losePatience()
		rig.Says(t, f.sh().OK(f.hint(s.alarm)), s.says, "This needs a person.")
	})
}

var placeholders = strings.NewReplacer("COMMAND", "sleep 20", "NAME", "helper")

func TestEveryCommandThatIsOfferedEndsItsWait(t *testing.T) {
	rig.Long(t, "each command takes a fleet")
	eachScenario(t, func(t *testing.T, s scenario) {
		_, actions, _ := strings.Cut(s.want, ";")
		for i := range strings.Fields(actions) {
			f, why := s.staged(t)
			fix := why.Fixes[i]
			command := placeholders.Replace(fix.Command)
			if strings.Contains(fix.Command, "COMMAND") {
				f.sh().Start("exec " + command)
			} else {
				f.sh().OK(command)
			}
			if fix.Action == wire.FixMessage && why.Chain[len(why.Chain)-1].Reason == wire.WaitBlocked {
				rig.Says(t, f.Shell().OK("inbox", "ls", "--agent", string(fix.Agent)), "TEXT") // The rest is its part.
				continue
			}
			rig.Until(t, command+" has changed the account", func() bool { return outline(f.why(s.ask)) != s.want })
		}
	})
}
