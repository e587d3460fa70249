package why

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/shell"
	"github.com/muster/muster/services/work/budgets"
)

// command takes the words that name it, and then arguments that may be anybody's text.
func command(words string, args ...string) string {
	if slices.ContainsFunc(args, func(arg string) bool { return strings.HasPrefix(arg, "-") }) {
		args = append([]string{"--"}, args...)
	}
	return strings.TrimSpace("muster " + words + " " + shell.Line(args...))
}

func onItem(item *wire.Item, action wire.FixAction, text string) wire.Fix {
	line := command("work "+string(action), item.ID.Short())
	return wire.Fix{Action: action, Command: line, Text: text, Item: item.ID}
}

// decide names the gate's revision, so that the command does nothing once the question is about another.
func decide(item *wire.Item, gate wire.Gate) []wire.Fix {
	fixes := []wire.Fix{
		onItem(item, wire.FixApprove, "lets it go on"), onItem(item, wire.FixReject, "fails it"),
	}
	if gate.Stage == wire.StageReview {
		fixes[0].Text = "accepts its result"
	}
	if gate.Revision != "" {
		for i := range fixes {
			fixes[i].Command += " --revision " + shell.Line(string(gate.Revision))
		}
	}
	return fixes
}

func resolve(item *wire.Item, effect *wire.Effect) (fixes []wire.Fix) {
	for _, as := range [][2]string{{"committed", "if it did happen"}, {"absent", "if it did not, so that it is run"}} {
		fixes = append(fixes, wire.Fix{
			Action: wire.FixResolve, Command: command("work resolve", item.ID.Short(), effect.Key, as[0]),
			Text: as[1], Item: item.ID,
		})
	}
	return fixes
}

func raiseCap(item *wire.Item, spent int64) wire.Fix {
	return wire.Fix{
		Action: wire.FixRaise, Item: item.ID, Text: "lets it spend as much again",
		Command: fmt.Sprintf("muster work edit %s --max-spend %d", item.ID.Short(), budgets.Sum(spent, item.MaxSpend)),
	}
}

func raiseBudget(b *wire.Budget) wire.Fix {
	units := strconv.FormatInt(budgets.Sum(b.Spent, max(b.Units, 1)), 10)
	return wire.Fix{
		Action: wire.FixRaise, Agent: b.Agent, Command: command("budget set", string(b.Agent), units),
		Text: "raises its budget, for later windows too",
	}
}

func raiseMaxRunning(queue wire.Queue, running int) wire.Fix {
	return wire.Fix{
		Action: wire.FixRaise, Queue: queue, Text: "lets one more run, if a worker is free",
		Command: command("queue set --max-running "+strconv.Itoa(running+1), string(queue)),
	}
}

func resumeQueue(queue wire.Queue) wire.Fix {
	return wire.Fix{
		Action: wire.FixResume, Queue: queue, Command: "muster work resume --queue " + string(queue),
		Text: "lets its items start",
	}
}

func startWorker(queue wire.Queue, agent wire.Agent) wire.Fix {
	return wire.Fix{
		Action: wire.FixStart, Queue: queue, Agent: agent, Text: "starts a worker",
		Command: fmt.Sprintf("muster work serve --queue %s --agent %s -- COMMAND", queue, cmp.Or(agent, "NAME")),
	}
}

func startAgent(agent wire.Agent, verb string) wire.Fix {
	return wire.Fix{
		Action: wire.FixStart, Agent: agent, Text: "starts it",
		Command: fmt.Sprintf("muster %s --agent %s -- COMMAND", verb, agent),
	}
}

func revokeLease(lease *wire.Lease) wire.Fix {
	return wire.Fix{
		Action: wire.FixRevoke, Agent: lease.Agent, Resource: lease.Resources[0], Fence: lease.Fence,
		Command: command("lease revoke", lease.Fence.String()),
		Text:    fmt.Sprintf("takes the lease from agent %s, which must then stop", lease.Agent),
	}
}

func revokeClaim(claim *wire.Claim) wire.Fix {
	return wire.Fix{
		Action: wire.FixRevoke, Agent: claim.Agent, Resource: claim.Resource,
		Command: command("claim revoke", string(claim.Resource)),
		Text:    "takes the claim from agent " + string(claim.Agent),
	}
}

func kill(agent wire.Agent, session wire.SessionID) wire.Fix {
	return wire.Fix{
		Action: wire.FixKill, Agent: agent, Session: session, Command: command("kill", session.Short()),
		Text: "ends that session, and frees its leases and its item",
	}
}

func unfreeze(agent wire.Agent) wire.Fix {
	return wire.Fix{
		Action: wire.FixUnfreeze, Agent: agent, Command: command("unfreeze", string(agent)),
		Text: "lets it start again",
	}
}
