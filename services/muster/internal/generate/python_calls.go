package main

import (
	"fmt"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire/endpoints"
)

const pythonCallDoc = "Send a request to any endpoint, again and again until it is answered or the client's timeout " +
	"is up. It gets a `request_id` if it takes one and has none. An agent's endpoint needs `agent` and the field " +
	"`session`, both of which a session fills in. Nothing watches a lease or an attempt that is got this way."

func isAgents(e endpoints.Entry) bool { return strings.HasPrefix(string(e.Name), "agent.") }

func pythonRequest(e endpoints.Entry) string { return pascal(string(e.Name)) + "Request" }

func pythonReply(e endpoints.Entry) string { return pascal(string(e.Name)) + "Reply" }

func pythonCallsModule(s *schemas) []byte {
	m := newPythonModule("The table of endpoints, and `call` with a signature for each.")
	m.line("\nfrom abc import ABC, abstractmethod\nfrom collections.abc import Mapping")
	m.line("from typing import Any, Final, Literal, overload\n\nfrom muster import wire\n")
	var requests []string
	for _, e := range endpoints.OverHTTP() {
		requests = append(requests, fmt.Sprintf("%q: wire.%s", e.Name, pythonRequest(e)))
	}
	m.list("", "REQUESTS: Final[Mapping[str, type]] = {", requests, "}")
	m.writeCalls(s, "BlockingCalls", "def", "")
	m.writeCalls(s, "AsyncCalls", "async def", "await ")
	return []byte(m.String())
}

// writeCalls writes a class that gives `call` to whatever has `_call`.
func (m *pythonModule) writeCalls(s *schemas, class, def, await string) {
	const indent = "    "
	m.line("\n\nclass %s(ABC):\n    @abstractmethod", class)
	m.list(indent, def+" _call(", []string{
		"self", "endpoint: str", "request: Mapping[str, object]", "agent: str | None",
	}, ") -> object: ...")
	m.line("")
	for _, e := range endpoints.OverHTTP() {
		parameter := "request: wire." + pythonRequest(e)
		request, _ := s.endpoint(e)
		if !slices.ContainsFunc(request.Required, func(key string) bool { return key != "session" || !isAgents(e) }) {
			parameter += " = ..."
		}
		parameters := []string{"self", fmt.Sprintf("endpoint: Literal[%q]", e.Name), parameter}
		if isAgents(e) {
			parameters = append(parameters, "*", "agent: str = ...")
		}
		m.line("    @overload")
		m.list(indent, def+" call(", parameters, ") -> wire."+pythonReply(e)+": ...")
	}
	m.list(indent, def+" call(", []string{
		"self", "endpoint: str", "request: Any = None", "*", "agent: str | None = None",
	}, ") -> Any:")
	m.docstring(indent+indent, pythonCallDoc)
	m.line("        return %sself._call(endpoint, request or {}, agent)", await)
}
