package runner

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/serving"
)

// DetachedLabel is "true" on the sessions of a run that has a supervisor.
const DetachedLabel = "detached"

// describe returns the session to open, but for its parent. The seat is always
// new: an inherited one would make a nested run act as the run around it.
func describe(config Config) muster.SessionConfig {
	host, _ := os.Hostname() // A label is not worth failing for.
	labels := map[string]string{"host": host, "pid": strconv.Itoa(os.Getpid())}
	if config.Supervisor != nil {
		labels[DetachedLabel] = "true"
	}
	return muster.SessionConfig{
		Agent:    config.Agent,
		Interval: config.Interval,
		Lifetime: config.Lifetime,
		Seat:     wire.Seat("run-" + uuid.NewString()),
		Title:    serving.Title(config.Args),
		Labels:   labels,
	}
}

// cut makes s valid UTF-8 of at most limit bytes.
func cut(s string, limit int) string {
	return wire.CutText(strings.ToValidUTF8(s, string(unicode.ReplacementChar)), limit)
}

// environment returns ours, with the variables that tell the command where it
// is. One that does not apply is removed, or an outer run's would show through.
func (r *run) environment() []string {
	creds, fence := r.config.Mesh.Creds, ""
	if absolute, err := filepath.Abs(creds); creds != "" && err == nil {
		creds = absolute // The command may change directory.
	}
	if r.lease != nil {
		fence = r.lease.Fence().String()
	}
	// A job belongs to the session that took it, and this is another.
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc([]string{"MUSTER_ITEM", "MUSTER_MONITOR", "MUSTER_MESSAGE"}, func(job string) bool { return strings.HasPrefix(entry, job) })
	})
	for _, v := range []struct{ name, value string }{
		{"MUSTER_AGENT", string(r.config.Agent)},
		{"MUSTER_SESSION", string(r.session.ID())},
		{"MUSTER_SEAT", string(r.opening.Seat)},
		{"MUSTER_FENCE", fence},
		{"MUSTER_FLEET", string(r.config.Mesh.Fleet)},
		{"NATS_URL", r.config.Mesh.Server},
		{"NATS_CREDS", creds},
	} {
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, v.name+"=") })
		if v.value != "" {
			env = append(env, v.name+"="+v.value)
		}
	}
	return env
}
