package presence

import (
	"testing"

	"github.com/muster/muster/services/internal/rpc"
)

func TestOnlyRepeatsAreShedFromAnAgentThatIsOwedManyAnswers(t *testing.T) {
	t.Parallel()
	asker, err := rpc.NewAsker(nil, "muster.default.agent.loud.beat", "_INBOX.loud")
	if err != nil {
		t.Fatal(err)
	}
	p, loud := &presence{period: period{number: 1}}, &agent{}
	repeater := beat{asker: asker, member: &member{agent: loud}}
	for i := range repeatShare {
		if err := p.count(repeater); err != nil {
			t.Fatalf("beat %d: %v", i, err)
		}
	}
	if p.count(repeater) == nil {
		t.Error("a repeat beyond the share will be answered")
	}
	if err := p.count(beat{asker: asker, member: &member{agent: loud}}); err != nil {
		t.Errorf("the first beat of its other session: %v", err)
	}
}
