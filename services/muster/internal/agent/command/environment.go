package command

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/agent/session"
)

// jobPrefixes begin the variables that describe one job. An outer server's must not show through.
var jobPrefixes = []string{
	"MUSTER_ITEM", "MUSTER_ATTEMPT", "MUSTER_MONITOR", "MUSTER_MESSAGE", "MUSTER_CHANNEL", "MUSTER_POST",
}

// Environment returns ours, with the variables that tell a command where it is, and then
// more, as NAME=VALUE. One with no value is removed, or an outer run's would show through.
func Environment(k *session.Keeper, more ...string) []string {
	mesh := link.Target{Server: k.Mesh.Server, Creds: k.Mesh.Creds, Access: link.Access(k.Mesh.Access)}
	for _, path := range mesh.Files() {
		if *path != "" && !filepath.IsAbs(*path) {
			*path = filepath.Join(startDir, *path) // The command may change directory.
		}
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc(jobPrefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	return WithVariables(env, slices.Concat([]string{
		"MUSTER_AGENT=" + string(k.Session.Agent()),
		"MUSTER_SESSION=" + string(k.Session.ID()),
		"MUSTER_SEAT=" + string(k.Opening.Seat),
		"MUSTER_FENCE=",
		"MUSTER_SLOT=",
		"MUSTER_FLEET=" + string(k.Mesh.Fleet),
	}, mesh.Environ(), more)...)
}

// LeaseVariables returns those that tell a command what it holds: the first lease's fence, and the first slot.
func LeaseVariables(first wire.Lease, others ...wire.Lease) []string {
	variables := []string{"MUSTER_FENCE=" + first.Fence.String()}
	for _, lease := range append([]wire.Lease{first}, others...) {
		if lease.Slot != nil {
			return append(variables, "MUSTER_SLOT="+strconv.Itoa(*lease.Slot))
		}
	}
	return variables
}

// WithVariables changes env to have those, as NAME=VALUE, and none of their names that has no value.
func WithVariables(env []string, variables ...string) []string {
	for _, variable := range variables {
		name, value, _ := strings.Cut(variable, "=")
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		// No program can be started with a NUL in its environment, and one job must not stop the server.
		if value != "" && !strings.ContainsRune(value, 0) {
			env = append(env, variable)
		}
	}
	return env
}
