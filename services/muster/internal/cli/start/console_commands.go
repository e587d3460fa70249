package start

import (
	"path/filepath"
	"strings"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/shell"
	"github.com/muster/muster/services/mesh"
)

// firstCommands are those that the console's empty pages give. They can be pasted in any directory.
type firstCommands struct {
	hosted *mesh.Mesh
	config mesh.Config
}

// join adds an agent to the fleet.
func (c firstCommands) join() string {
	return "muster run" + c.reach("alice.creds") + " --agent alice -- sleep 1000"
}

// operator is how an operator's command begins.
func (c firstCommands) operator() string { return "muster" + c.reach("operator.creds") }

// issue makes the credential that join needs. It is empty unless the keys are in this process's data.
func (c firstCommands) issue() string {
	if !c.config.Auth {
		return ""
	}
	data, err := filepath.Abs(c.config.Data)
	if err != nil {
		data = c.config.Data
	}
	return "muster creds issue --data " + shell.Line(data) + c.fleet() + " --agent alice --out alice.creds"
}

func (c firstCommands) reach(creds string) (flags string) {
	first, _, _ := strings.Cut(c.hosted.URL(), ",")
	// What comes before is a password.
	if server := first[strings.LastIndex(first, "@")+1:]; server != "" && server != nats.DefaultURL {
		flags = " --server " + server
	}
	flags += c.fleet()
	if c.hosted.Guarded() {
		flags += " --creds " + creds
	}
	return flags
}

func (c firstCommands) fleet() string {
	if c.config.Fleet == wire.DefaultFleet {
		return ""
	}
	return " --fleet " + string(c.config.Fleet)
}
