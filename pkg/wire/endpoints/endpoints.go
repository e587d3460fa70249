// Package endpoints is the table of all that can be asked of a fleet. Permissions, subscriptions, the operators'
// priority, readiness, the HTTP routes, the schemas and the reference follow from it. It serves this module alone,
// and its API may change.
package endpoints

import (
	"fmt"
	"reflect"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
)

// Callers says who may call an endpoint. What one may call, so may those that are declared after it.
type Callers int

// The callers, from the least trusted.
const (
	// Viewers is everyone who has a credential for the fleet.
	Viewers Callers = iota + 1
	// Agents call it under their own names.
	Agents
	Operators
	Services
)

// Probe returns an endpoint that shows whether a credential is one of these callers'. An empty message to it, with no
// reply subject, does nothing.
func (c Callers) Probe() wire.Endpoint {
	return [...]wire.Endpoint{
		Viewers: wire.QueryStatus, Agents: wire.Beat, Operators: wire.SessionKill, Services: "sys.pulse",
	}[c]
}

// Entry is one endpoint.
type Entry struct {
	Name wire.Endpoint
	// Request and Reply are structs of package wire. They are nil for a message that is private to the services.
	Request, Reply reflect.Type
	Service        wire.Service
	Callers        Callers
}

// All returns the table.
func All() []Entry { return slices.Clone(table) }

// Public returns the entries of the public protocol.
func Public() []Entry { return slices.DeleteFunc(All(), Entry.Private) }

// Of returns a service's entries. The service subscribes to the first of them last, so an answer there shows that it
// listens to all.
func Of(service wire.Service) []Entry {
	return slices.DeleteFunc(All(), func(e Entry) bool { return e.Service != service })
}

// Find returns an endpoint's entry, if it has one.
func Find(name wire.Endpoint) (Entry, bool) {
	i := slices.IndexFunc(table, func(e Entry) bool { return e.Name == name })
	if i < 0 {
		return Entry{}, false
	}
	return table[i], true
}

// Served is [Find] for a service that handles the endpoint with that request. It panics if the table disagrees.
func Served[Request any](service wire.Service, name wire.Endpoint) Entry {
	entry, _ := Find(name)
	if request := reflect.TypeFor[Request](); entry.Service != service || !entry.Private() && entry.Request != request {
		panic(fmt.Sprintf("%s handles %s with a %v, which needs a line in pkg/wire/endpoints/table.go",
			service, name, request))
	}
	return entry
}

// NewRequest returns an empty request of a public endpoint.
func (e Entry) NewRequest() wire.Request { return reflect.New(e.Request).Interface().(wire.Request) }

// Private reports whether its messages are the services' own, and so may change.
func (e Entry) Private() bool { return e.Request == nil }

// Trusted reports whether no agent or viewer can call it, so that it is never throttled and goes first.
func (e Entry) Trusted() bool { return e.Callers >= Operators }

// Internal reports whether it is served on the connection that the services share, which no agent can flood.
func (e Entry) Internal() bool { return e.Private() || e.Callers == Services }

// Siblings returns a wildcard for the endpoints whose names differ from its own only in the last token, such as
// "agent.work.*". It returns its own name if it has none, or if one of them is internal or another service's.
func (e Entry) Siblings() wire.Endpoint {
	all := slices.DeleteFunc(All(), func(o Entry) bool { return o.parent() != e.parent() })
	if len(all) < 2 || slices.ContainsFunc(all, func(o Entry) bool { return o.Service != e.Service || o.Internal() }) {
		return e.Name
	}
	return e.parent() + "*"
}

// parent returns its name without the last token.
func (e Entry) parent() wire.Endpoint { return e.Name[:strings.LastIndexByte(string(e.Name), '.')+1] }

// family returns the first token of its name.
func (e Entry) family() string {
	first, _, _ := strings.Cut(string(e.Name), ".")
	return first
}

// Subjects returns the NATS subjects that allow a caller all that it may call and nothing else. A family that is open
// to it is one wildcard, so that its credential also covers what a later version adds. Pass "*" for every agent.
func Subjects(caller Callers, fleet wire.Fleet, agent wire.Agent) (subjects []string) {
	for _, e := range table {
		if caller < e.Callers {
			continue
		}
		subject := e.Name.Subject(fleet, agent)
		if !slices.ContainsFunc(table, func(o Entry) bool { return o.family() == e.family() && caller < o.Callers }) {
			subject = strings.Replace(wire.Endpoint(e.family()+".>").Subject(fleet, agent), ".*.>", ".>", 1)
		}
		if !slices.Contains(subjects, subject) {
			subjects = append(subjects, subject)
		}
	}
	return subjects
}

func public[Request, Reply any, _ interface {
	*Request
	wire.Request
}](name wire.Endpoint, service wire.Service, callers Callers) Entry {
	return Entry{name, reflect.TypeFor[Request](), reflect.TypeFor[Reply](), service, callers}
}

func private(name wire.Endpoint, service wire.Service, callers Callers) Entry {
	return Entry{Name: name, Service: service, Callers: callers}
}
