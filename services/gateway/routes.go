package gateway

import (
	"net/http"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
)

const (
	pathEvents  = "/v1/events"
	pathOpenAPI = "/v1/openapi.json"
	pathAgents  = "/v1/agent/"
)

// route is where a request goes.
type route struct {
	// path has [endpoints.AgentInPath] in place of agent.
	path    string
	agent   wire.Agent
	methods []string
	// entry has only its Callers, unless the route is an endpoint's.
	entry endpoints.Entry
}

var routes = func() map[string]route {
	byPath := map[string]route{}
	for _, path := range []string{pathEvents, pathOpenAPI} {
		byPath[path] = route{
			path: path, methods: []string{http.MethodGet}, entry: endpoints.Entry{Callers: endpoints.Viewers},
		}
	}
	for _, entry := range endpoints.OverHTTP() {
		to := route{path: entry.Path(), methods: []string{http.MethodPost}, entry: entry}
		if entry.IsQuery() {
			to.methods = append(to.methods, http.MethodGet)
		}
		byPath[to.path] = to
	}
	return byPath
}()

func findRoute(r *http.Request) (route, error) {
	path, agent := r.URL.Path, ""
	if rest, ok := strings.CutPrefix(path, pathAgents); ok {
		agent, rest, _ = strings.Cut(rest, "/")
		path = pathAgents + endpoints.AgentInPath + "/" + rest
	}
	to, found := routes[path]
	if !found {
		return to, wire.Errorf(wire.CodeNotFound, "there is no route %q; %s lists them",
			wire.CutText(r.URL.Path, wire.MaxTitleBytes), pathOpenAPI)
	}
	if !slices.Contains(to.methods, r.Method) {
		return to, statusError{
			wire.Errorf(wire.CodeInvalid, "%s takes %s", path, strings.Join(to.methods, " or ")),
			http.StatusMethodNotAllowed, [2]string{"Allow", strings.Join(to.methods, ", ")},
		}
	}
	to.agent = wire.Agent(agent)
	if to.entry.Callers == endpoints.Agents {
		return to, to.agent.Check() // It goes into a subject.
	}
	return to, nil
}

func (to route) permit(user wire.TokenUser) error {
	switch {
	case to.entry.Allows(user, to.agent):
		return nil
	case to.entry.Callers == endpoints.Agents:
		return forbidden("permission denied: this token is not for agent %q; get one with: "+
			"muster creds issue --http --agent %[1]s", to.agent)
	default:
		return forbidden("permission denied: %s needs an operator's token", to.path)
	}
}
