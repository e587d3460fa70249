package restore

import (
	"fmt"
	"slices"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/overlap"
)

// mender collects the changes that make a state with lost facts consistent again.
type mender struct {
	state   *ledger.State
	changes []ledger.Change
	notes   []string
}

// mend gives everything in a state its owner, and says what that took. It leaves a whole state alone.
func mend(state *ledger.State) ([]string, error) {
	m := &mender{state: state}
	if state.Get(ledger.KeySettings) == nil {
		m.change(ledger.Change{
			Type: wire.FactSettingsChanged, Key: ledger.KeySettings, State: ledger.Of(new(wire.DefaultSettings())),
		},
			"the settings were lost, and are now the defaults")
	}
	m.identities()
	m.claims()
	for e := range state.All(wire.KindLease) {
		if lease := ledger.As[wire.Lease](e); state.Session(lease.Session) == nil {
			m.change(ledger.Change{Type: wire.FactLeaseReleased, Key: e.Key, State: ledger.Of(lease), Removed: true},
				"lease %d was dropped, since its session was lost", lease.Fence)
		}
	}
	if len(m.changes) == 0 {
		return nil, nil
	}
	frame := &ledger.Frame{
		Seq: state.Seq + 1, Life: state.Life, Term: termPrefix + "mend", First: state.N + 1, At: state.At,
	}
	for i, change := range m.changes {
		e, err := change.Number(frame.First+wire.Fence(i), frame.At)
		if err != nil {
			return nil, err
		}
		frame.Entries = append(frame.Entries, e)
	}
	return m.notes, state.Apply(frame)
}

func (m *mender) change(change ledger.Change, format string, args ...any) {
	m.changes, m.notes = append(m.changes, change), append(m.notes, fmt.Sprintf(format, args...))
}

// identities recreates those that were lost. Every fact about an agent carries its UUID.
func (m *mender) identities() {
	facts := slices.Collect(m.state.All(wire.KindSession, wire.KindClaim, wire.KindAlarm))
	made := map[wire.Agent]bool{}
	for _, e := range slices.Backward(byNumber(facts)) {
		key := wire.KindAgent.Key(string(e.Agent))
		if m.state.Get(key) != nil || made[e.Agent] {
			continue
		}
		made[e.Agent] = true
		identity := &wire.Identity{Name: e.Agent, ID: e.AgentID, CreatedAt: e.At}
		m.change(ledger.Change{
			Type: wire.FactAgentCreated, Key: key, State: ledger.Of(identity), Agent: e.Agent, AgentID: e.AgentID,
		},
			"the identity of agent %q was lost, and was made again with the same id", e.Agent)
	}
}

// claims drops each that another agent's later claim overlaps, which shows that its dropping was lost.
func (m *mender) claims() {
	var later overlap.Index[*wire.Claim]
	for _, e := range slices.Backward(byNumber(slices.Collect(m.state.All(wire.KindClaim)))) {
		claim := ledger.As[wire.Claim](e)
		for other := range later.Overlapping(claim.Resource) {
			if other.Agent != claim.Agent {
				m.change(ledger.Change{
					Type: wire.FactClaimDropped, Key: e.Key, State: ledger.Of(claim), Removed: true, Agent: e.Agent,
					AgentID: e.AgentID,
				},
					"the claim of agent %q on %q was dropped, since agent %q claimed %q later", claim.Agent,
					claim.Resource, other.Agent, other.Resource)
				break
			}
		}
		later.Add(claim, claim.Resource)
	}
}
