package render

import (
	"cmp"
	"fmt"
	"strconv"

	"github.com/muster/muster/pkg/wire"
)

// KnownAgents shows the agents that a fleet remembers, and how the last session of each ended.
func (s *Screen) KnownAgents(list wire.KnownAgents) {
	s.warnIfStale(list.Stale)
	if s.isEmpty(len(list.Agents)) {
		s.Line("The fleet remembers no agent. Start one with: muster run --agent NAME -- COMMAND")
		return
	}
	rows := []row{{"AGENT", "LIVE", "LAST ENDED", "OUTCOME", "DETAIL"}}
	for _, agent := range list.Agents {
		ended, exit := blank, ""
		if !agent.EndedAt.IsZero() {
			ended = s.stamp(agent.EndedAt)
		}
		if agent.ExitCode != nil {
			exit = fmt.Sprintf("exit %d", *agent.ExitCode)
		}
		rows = append(rows, row{
			string(agent.Name), strconv.Itoa(agent.Live), ended, cmp.Or(string(agent.Reason), blank),
			join("; ", exit, when(agent.Frozen, "frozen now")),
		})
	}
	s.table(rows)
	if list.NextPage != "" {
		s.Line("Raise --limit to see more agents.")
	}
}
