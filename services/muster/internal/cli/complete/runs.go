package complete

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/agent/detach/runs"
)

var (
	runningHere = runsHere((*runs.Run).Running)
	everRunHere = runsHere(func(*runs.Run) bool { return true })
)

// runsHere offers this machine's detached runs, for which it needs no mesh.
func runsHere(keep func(*runs.Run) bool) completer {
	return func(r request) ([]cobra.Completion, cobra.ShellCompDirective) {
		mesh, err := r.globals.Config()
		if err != nil {
			return nothing(r)
		}
		all, _ := runs.List() // A prompt has no place for an error.
		found := newOffers(r.prefix)
		for _, run := range all {
			switch {
			case !run.In(mesh) || !keep(run):
			case run.Replica != nil:
				found.add(fmt.Sprintf("%s/%d", run.Agent, *run.Replica), "")
			default:
				found.add(string(run.Agent), "")
			}
		}
		return found.lines, cobra.ShellCompDirectiveNoFileComp
	}
}
