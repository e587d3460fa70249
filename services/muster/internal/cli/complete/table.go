package complete

import (
	"github.com/muster/muster/pkg/wire"
)

// table says what completes each placeholder and flag. A key may begin with a command or a group, and then holds
// only there. A flag that has no line goes by the placeholder in its help. NAME has no line, since it can be anything.
var table = map[string]completer{
	"ITEM":              live(unfinishedItems, finishedItems),
	"--item":            live(unfinishedItems, finishedItems),
	"why ITEM":          live(unfinishedItems, itemsIn(wire.ItemFailed)),
	"work approve ITEM": live(itemsAtAGate),
	"work reject ITEM":  live(itemsAtAGate),
	"work retry ITEM":   live(itemsIn(wire.ItemFailed, wire.ItemCancelled), restoredItems),
	"work skip ITEM":    live(skippableItems),
	"work cancel ITEM":  live(unfinishedItems),
	"work pause ITEM":   live(unpausedItems),
	"work resume ITEM":  live(pausedItems),
	"work edit ITEM":    live(unfinishedItems, itemsIn(wire.ItemFailed, wire.ItemCancelled)),
	"work rm ITEM":      live(finishedRoots),
	"work resolve ITEM": live(itemsWithUnknownEffects),
	"work resolve KEY":  live(unknownEffects),
	"work add --parent": live(unfinishedItems),

	"AGENT":               live(agents...),
	"--agent":             live(agents...),
	"--assignee":          live(agents...),
	"--from":              live(agents...),
	"unfreeze AGENT":      live(frozenAgents),
	"expect rm AGENT":     live(expectedAgents),
	"budget remove AGENT": live(budgetedAgents),

	"SESSION":              live(sessions),
	"AGENT|SESSION":        live(liveAgents, sessions),
	"attach AGENT|SESSION": runningHere,
	"logs AGENT|SESSION":   everRunHere,

	"RESOURCE":              live(leasedResources, claimedResources),
	"--resource":            live(leasedResources, claimedResources),
	"record PREFIX":         live(recordPaths),
	"record RESOURCE":       live(leasedResources, claimedResources, records),
	"record rm RESOURCE":    live(records),
	"claim drop RESOURCE":   live(claimedResources),
	"claim revoke RESOURCE": live(claimedResources),
	"FENCE":                 live(fences),

	"QUEUE":                live(queues),
	"--queue":              live(queues),
	"schedule NAME":        live(schedules),
	"schedule pause NAME":  live(schedulesPaused(false)),
	"schedule resume NAME": live(schedulesPaused(true)),
	"channel NAME":         live(channels),
	"post NAME":            live(channels),
	"MESSAGE":              live(openMessages),
	"inbox show MESSAGE":   live(openMessages, allMessages),
	"signal TARGET":        live(monitoredTargets),
	"WEBHOOK":              live(webhooks),

	"SERVICE":      oneOf(wire.Services()...),
	"--kind":       oneOf(wire.AlarmKinds()...),
	"--type":       factTypes,
	"--log-format": oneOf("text", "json"),
	"--log-level":  oneOf("debug", "info", "warn", "error"),
	"--preset":     oneOf("claude", "codex"),
	"--leases":     oneOf("worktree", "repo"),
	"--overlap":    oneOf(wire.OverlapSkip, wire.OverlapQueue),
	"--missed":     oneOf(wire.MissedLatest, wire.MissedNone),
	"--blocked-by": oneOf(wire.ByChildren, wire.ByPause, wire.ByBudget, wire.ByLease),
	"--waiting-for": oneOf(wire.ForOperator, wire.ForGate, wire.ForPrerequisites, wire.ForMonitor, wire.ForEffect,
		wire.ForTime),
	"--status": oneOf(wire.StatusStarting, wire.StatusIdle, wire.StatusWorking, wire.StatusBlocked, wire.StatusDone),
	"--state": listOf(wire.ItemReady, wire.ItemRunning, wire.ItemWaiting, wire.ItemDone, wire.ItemFailed,
		wire.ItemCancelled),
	"NAME=N": quotas,

	"FILE": files, "FILE|ID": files, "COMMAND": files, "ARG": files, "CODEX": files, "DIRECTORY": directories,

	// These are the user's to make up, or the mesh has no list of them.
	"TEXT": nothing, "TITLE": nothing, "NOTE": nothing, "PROGRESS": nothing, "RESULT": nothing, "VALUE": nothing,
	"OBSERVATION": nothing, "QUESTION": nothing, "TARGET": nothing, "KEY": nothing, "REVISION": nothing,
	"ETAG": nothing, "LINE": nothing, "ZONE": nothing, "SHELL": nothing, "OWNER": nothing, "PREFIX": nothing,
	"N": nothing, "NUMBER": nothing, "INT": nothing, "UNITS": nothing, "DURATION": nothing, "SIZE": nothing,
	"URL": nothing, "HOST:PORT": nothing, "NAME[:PORT]": nothing,
	"--by": nothing, "--name": nothing, "--fleet": nothing, "--context": nothing, "--agents-context": nothing,
	"--since": nothing,

	"help command": nothing, // Cobra completes it.
}
