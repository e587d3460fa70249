// Package quota counts things against a fleet's quotas. It serves the mesh alone, and its API may change.
package quota

import "github.com/muster/muster/pkg/wire"

// Tally is how much of one thing there is, for each agent and in all. Its zero value is none.
type Tally struct {
	total   int64
	byAgent map[wire.Agent]int64
}

// Add counts more, or with a negative amount less. The operator, whose name is empty, counts only towards the fleet's.
func (t *Tally) Add(agent wire.Agent, amount int) {
	t.total += int64(amount)
	if agent == "" {
		return
	}
	if t.byAgent == nil {
		t.byAgent = map[wire.Agent]int64{}
	}
	t.byAgent[agent] += int64(amount)
	if t.byAgent[agent] == 0 {
		delete(t.byAgent, agent)
	}
}

// Room refuses an agent so much more, if that would be beyond its quota or the fleet's.
func (t *Tally) Room(settings *wire.Settings, name wire.Quota, agent wire.Agent, more int) error {
	if most := *settings.AgentQuotas.Of(name); agent != "" && more > 0 && t.byAgent[agent]+int64(more) > most {
		return wire.Errorf(wire.CodeFull,
			"agent %q would be over its quota of %d %s; an operator raises that with: "+
				"muster settings --agent-quota %[3]s=N", agent, most, name)
	}
	if most := *settings.FleetQuotas.Of(name); more > 0 && t.total+int64(more) > most {
		return wire.Errorf(wire.CodeFull,
			"the fleet would be over its quota of %d %s; an operator raises that with: "+
				"muster settings --fleet-quota %[2]s=N", most, name)
	}
	return nil
}

// Load is a [Tally] of things that are limited both in number and in bytes.
type Load struct{ count, bytes Tally }

// Add counts so many more, of that size together. Both are negative for fewer.
func (l *Load) Add(agent wire.Agent, count, bytes int) {
	l.count.Add(agent, count)
	l.bytes.Add(agent, bytes)
}

// Room refuses so many more, of that size together.
func (l *Load) Room(settings *wire.Settings, name wire.Quota, agent wire.Agent, count, bytes int) error {
	if err := l.count.Room(settings, name, agent, count); err != nil {
		return err
	}
	return l.bytes.Room(settings, wire.QuotaBytes, agent, bytes)
}
