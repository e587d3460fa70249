package wire

import "strings"

// Endpoint names something that can be asked of a fleet. Its first token says
// who may ask.
type Endpoint string

// What an agent does, as itself.
const (
	SessionOpen  Endpoint = "agent.session.open"
	SessionClose Endpoint = "agent.session.close"
	Beat         Endpoint = "agent.beat"
	EdgePrompt   Endpoint = "agent.edge.prompt"
	LeaseAcquire Endpoint = "agent.lease.acquire"
	LeaseCancel  Endpoint = "agent.lease.cancel"
	LeaseRelease Endpoint = "agent.lease.release"
	ClaimTake    Endpoint = "agent.claim.take"
	ClaimDrop    Endpoint = "agent.claim.drop"
	RecordPut    Endpoint = "agent.record.put"
)

// Reads.
const (
	QuerySnapshot Endpoint = "query.snapshot"
	QueryChanges  Endpoint = "query.changes"
	QueryHistory  Endpoint = "query.history"
	QuerySession  Endpoint = "query.session"
	QueryHolder   Endpoint = "query.holder"
	QueryFence    Endpoint = "query.fence"
	QueryRecord   Endpoint = "query.record"
	QueryAlarms   Endpoint = "query.alarms"
	QueryStatus   Endpoint = "query.status"
)

// What an operator does.
const (
	AgentFreeze   Endpoint = "admin.agent.freeze"
	AgentUnfreeze Endpoint = "admin.agent.unfreeze"
	SessionKill   Endpoint = "admin.session.kill"
	LeaseRevoke   Endpoint = "admin.lease.revoke"
	ClaimRevoke   Endpoint = "admin.claim.revoke"
	SettingsSet   Endpoint = "admin.settings.set"
)

// Sweep is how the sweeper ends sessions.
const Sweep Endpoint = "sys.sweep"

// Subject returns the endpoint's NATS subject in a fleet. Only an agent's
// endpoints use agent; pass "*" to subscribe to them all.
func (e Endpoint) Subject(fleet Fleet, agent Agent) string {
	if rest, ok := strings.CutPrefix(string(e), "agent."); ok {
		return "muster." + string(fleet) + ".agent." + string(agent) + "." + rest
	}
	return "muster." + string(fleet) + "." + string(e)
}

// EventSubject returns the subject on which a fact is announced.
func (f Fleet) EventSubject(agent Agent, fact FactType) string {
	if agent == "" {
		agent = "_"
	}
	return "muster." + string(f) + ".event." + string(agent) + "." + string(fact)
}

// LedgerStream returns the name of the JetStream stream that holds the fleet's facts.
func (f Fleet) LedgerStream() string { return "MUSTER_" + string(f) + "_LEDGER" }

// SessionsBucket returns the name of the KV bucket of the fleet's live sessions.
func (f Fleet) SessionsBucket() string { return "muster_" + string(f) + "_sessions" }

// Service names one of the mesh's services, and the role that it holds.
type Service string

// The services.
const (
	ServiceLeases   Service = "leases"
	ServicePresence Service = "presence"
	ServiceSweeper  Service = "sweeper"
	ServiceEdges    Service = "edges"
	ServiceSnapshot Service = "snapshot"
	ServiceWork     Service = "work"
	ServiceInbox    Service = "inbox"
	ServiceNotify   Service = "notify"
)

// Services lists every service.
func Services() []Service {
	return []Service{ServiceLeases, ServicePresence, ServiceSweeper, ServiceEdges, ServiceSnapshot, ServiceWork, ServiceInbox, ServiceNotify}
}
