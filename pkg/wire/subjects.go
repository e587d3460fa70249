package wire

import "strings"

// Endpoint names something that can be asked of a fleet. Its first token says
// who may ask.
type Endpoint string

// What an agent does, as itself.
const (
	// SessionOpen opens a session.
	SessionOpen Endpoint = "agent.session.open"
	// SessionClose ends a session as signed_out.
	//
	//schema:field session as=ended_session
	SessionClose Endpoint = "agent.session.close"
	// Beat shows that a session is present. An absent status or note is left as it is.
	Beat Endpoint = "agent.beat"
	// EdgePrompt records that one session prompted another.
	EdgePrompt Endpoint = "agent.edge.prompt"
	// LeaseAcquire leases all of the resources, or none.
	LeaseAcquire Endpoint = "agent.lease.acquire"
	// LeaseCancel withdraws a wait, or releases what it was granted.
	LeaseCancel Endpoint = "agent.lease.cancel"
	// LeaseRelease frees a lease of the session.
	LeaseRelease Endpoint = "agent.lease.release"
	// ClaimTake claims all of the resources for the agent, or none.
	ClaimTake Endpoint = "agent.claim.take"
	// ClaimDrop drops the agent's claims on exactly these paths.
	ClaimDrop Endpoint = "agent.claim.drop"
	// RecordPut writes a record under a lease that covers it.
	RecordPut Endpoint = "agent.record.put"
)

// Reads.
const (
	// QuerySnapshot reads the roster. With the current cursor, waits for a change.
	QuerySnapshot Endpoint = "query.snapshot"
	// QueryChanges reads the facts after a cursor, the last few, or those since a time.
	QueryChanges Endpoint = "query.changes"
	// QueryHistory lists an agent's sessions, live and ended, the last to start first.
	QueryHistory Endpoint = "query.history"
	// QuerySession finds a live or recently ended session by its id, by its agent and seat, or by the end of its id.
	QuerySession Endpoint = "query.session"
	// QueryHolder lists the leases and claims that overlap a resource.
	QueryHolder Endpoint = "query.holder"
	// QueryFence asks whether a live session holds a lease with this fence that covers the resource. It is
	// [CodeUnavailable] rather than stale.
	QueryFence Endpoint = "query.fence"
	// QueryRecord reads a record.
	QueryRecord Endpoint = "query.record"
	// QueryAlarms lists the latest alarms, newest first.
	QueryAlarms Endpoint = "query.alarms"
	// QueryStatus describes the fleet and its mesh.
	QueryStatus Endpoint = "query.status"
)

// What an operator does.
const (
	// AgentFreeze kills an agent's sessions and refuses new ones. The agent need not exist yet.
	AgentFreeze Endpoint = "admin.agent.freeze"
	// AgentUnfreeze lets an agent open sessions again. It revives none.
	AgentUnfreeze Endpoint = "admin.agent.unfreeze"
	// SessionKill ends a session as killed. One that has ended is refused as [CodeNotLive], unless its tree is killed
	// too.
	SessionKill Endpoint = "admin.session.kill"
	// LeaseRevoke frees the lease with a fence. A second try is [CodeStaleFence], so it cannot evict a successor.
	LeaseRevoke Endpoint = "admin.lease.revoke"
	// ClaimRevoke drops the claim on exactly one path.
	ClaimRevoke Endpoint = "admin.claim.revoke"
	// SettingsSet changes the settings that it names. Live sessions keep their grace and expiry.
	SettingsSet Endpoint = "admin.settings.set"
)

// Sweep ends sessions on behalf of the sweeper that holds the fence.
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
//
//schema:is min=1 examples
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
	return []Service{
		ServiceLeases, ServicePresence, ServiceSweeper, ServiceEdges, ServiceSnapshot, ServiceWork, ServiceInbox,
		ServiceNotify,
	}
}
