//go:build unix

package console

import (
	"fmt"
	"strconv"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func crowdMember(i int) wire.Agent { return wire.Agent(fmt.Sprintf("agent-%05d", i)) }

// crowd opens sessions in families of ten, each of which holds a lease.
func (f *fleet) crowd(sessions int) {
	var families errgroup.Group
	families.SetLimit(100)
	for first := 0; first < sessions; first += 10 {
		families.Go(func() error {
			var parent wire.SessionID
			for i := first; i < first+10; i++ {
				session := f.open(muster.SessionConfig{
					Agent: crowdMember(i), Parent: parent,
					Title: "Working through shard " + strconv.Itoa(i),
				})
				if i == first {
					parent = session.ID()
				}
				if _, err := session.AcquireUnwatched(f.T.Context(), 0,
					wire.Resource("shard/"+strconv.Itoa(i))); err != nil {
					return err
				}
			}
			return nil
		})
	}
	rig.Check(f.T, families.Wait())
}

func TestALargeFleetIsShownAPageAtATime(t *testing.T) {
	rig.Long(t, "it drives a browser")
	t.Parallel()
	f := startFleet(t, "")
	f.crowd(120)
	for i := range 520 { // The mesh lists them oldest first, in pages of 500.
		rig.Must(f.Mail("").Send(t.Context(), wire.Draft{
			To: "agent-00000", Text: fmt.Sprintf("note %d.", i), FYI: true,
		}))(t)
	}
	b := browse(t, f.server.URL+"/#/agents")
	b.sees("1–50 of 120")
	b.activate("Next")
	b.sees("51–100 of 120", "agent-00099")
	b.until("document.querySelectorAll('tbody tr').length === 50")
	b.press("/shard/117")
	b.sees("agent-00117")
	b.until("document.querySelectorAll('tbody tr').length === 1")
	b.goTo("#/graph")
	b.sees("of 120 sessions")
	b.until("document.querySelectorAll('.node').length <= 40")
	b.goTo("#/graph?q=agent-00010")
	b.until("document.querySelectorAll('.node').length === 10")
	b.goTo("#/agent/agent-00000")
	b.sees("note 519.", "note 490.")
	rig.Must(f.Mail("").Send(t.Context(), wire.Draft{To: "agent-00000", Text: "one more"}))(t)
	b.sees("one more", "note 491.")
}
