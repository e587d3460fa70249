package rpc

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

func TestServiceThatDepartsFromTheTableCannotStart(t *testing.T) {
	for want, start := range map[string]func(*Server){
		"edges handles query.tide": func(s *Server) {
			Handle(s, "query.tide", func(Asker, *wire.StatusRequest) {})
		},
		"edges handles query.status": func(s *Server) {
			Handle(s, wire.QueryStatus, func(Asker, *wire.StatusRequest) {})
		},
		"with a wire.BeatRequest": func(s *Server) {
			Handle(s, wire.EdgePrompt, func(Asker, *wire.BeatRequest) {})
		},
		"no handler for agent.edge.prompt": (*Server).Listen,
	} {
		t.Run(want, func(t *testing.T) {
			defer func() {
				if got := fmt.Sprint(recover()); !strings.Contains(got, want) {
					t.Errorf("it panicked with %s", got)
				}
			}()
			start(&Server{env: role.Env{Service: wire.ServiceEdges}, handlers: map[wire.Endpoint]handler{}})
		})
	}
}
