package endpoints

import (
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// AgentInPath stands for the agent's name in an [Entry.Path].
const AgentInPath = "{agent}"

// OverHTTP returns the entries that the gateway serves: all that is not for the services alone.
func OverHTTP() []Entry { return slices.DeleteFunc(All(), Entry.Internal) }

// Path returns its route over HTTP, such as /v1/agent/{agent}/lease/acquire.
func (e Entry) Path() string {
	_, rest, _ := strings.Cut(e.Name.Subject("fleet", AgentInPath), ".fleet.")
	return "/v1/" + strings.ReplaceAll(rest, ".", "/")
}

// IsQuery reports whether it only reads what is open to all, and so takes GET too.
func (e Entry) IsQuery() bool { return e.Callers == Viewers }

// Allows reports whether a user may call it, for an agent's endpoint as that agent. It agrees with [Subjects].
func (e Entry) Allows(user wire.TokenUser, agent wire.Agent) bool {
	callers := map[wire.UserKind]Callers{
		wire.UserViewer: Viewers, wire.UserAgent: Agents, wire.UserOperator: Operators, wire.UserService: Services,
	}[user.Kind]
	if callers == Agents && e.Callers == Agents {
		return agent == user.Agent
	}
	return callers >= e.Callers
}
