package runner

import (
	"os"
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

func (r *run) environment() []string {
	if r.lease == nil {
		return serving.Environment(r.config.Mesh, r.session)
	}
	return serving.Environment(r.config.Mesh, r.session, "MUSTER_FENCE="+r.lease.Fence().String())
}
