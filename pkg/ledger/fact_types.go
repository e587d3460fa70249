package ledger

import "github.com/muster/muster/pkg/wire"

// FactTypes returns every type of fact that this version writes, the services' private ones too, in order. It must not
// be changed.
func FactTypes() []wire.FactType { return factTypes }

// A test holds these to the constants in the source.
var factTypes = []wire.FactType{
	"agent.created", "agent.forgotten", "agent.frozen", "agent.retired", "agent.unfrozen",
	"alarm.cleared", "alarm.forgotten", "alarm.raised", "alarm.summarized", "alarm.suppressed",
	"apply.begun", "apply.done", "apply.undone",
	"budget.charged", "budget.removed", "budget.set", "budget.spent",
	"channel.forgotten", "channel.updated",
	"checkpoint.dropped", "checkpoint.taken",
	"claim.dropped", "claim.taken",
	"commit.refused",
	"edge.added", "edge.removed",
	"effect.absent", "effect.begun", "effect.committed", "effect.unknown",
	"expectation.met", "expectation.removed", "expectation.set",
	"fleet.restored", "fleet.resumed",
	"floor.set",
	"intake.marked",
	"lease.granted", "lease.released",
	"ledger.trimmed",
	"lineup.removed", "lineup.set",
	"listened.noted",
	"member.given", "member.joined", "member.left", "member.moved",
	"message.accepted", "message.closed", "message.delivered", "message.forgotten", "message.overdue",
	"message.returned", "message.sent", "message.written",
	"monitor.ended", "monitor.observed", "monitor.started", "monitor.taken",
	"mute.expired", "mute.lifted", "mute.set",
	"post.forgotten", "post.written",
	"probe.asked",
	"queue.reset", "queue.set",
	"record.put", "record.removed",
	"removal.begun", "removal.ended",
	"request.answered",
	"role.granted", "role.released",
	"sample.forgotten", "sample.kept",
	"schedule.finished", "schedule.fired", "schedule.paused", "schedule.removed", "schedule.resumed", "schedule.set",
	"schedule.skipped",
	"session.ended", "session.expiring", "session.opened", "session.retiring", "session.status",
	"settings.changed",
	"signal.forgotten", "signal.sent",
	"standing.forgotten", "standing.noted",
	"template.removed", "template.set",
	"token.added", "token.expired", "token.revoked",
	"tree.barred", "tree.unbarred",
	"undo.forgotten", "undo.noted",
	"webhook.absent", "webhook.added", "webhook.delivered", "webhook.failed", "webhook.forgotten", "webhook.queued",
	"webhook.set_aside", "webhook.tested",
	"work.added", "work.cancelled", "work.described", "work.done", "work.failed", "work.forgotten", "work.noted",
	"work.ready", "work.taken", "work.updated", "work.waiting",
}
