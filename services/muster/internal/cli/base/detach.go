package base

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/detached"
	"github.com/muster/muster/services/muster/internal/render"
	"github.com/muster/muster/services/muster/internal/runner"
	"github.com/muster/muster/services/muster/internal/serving"
)

// RunDetached is `run --detach`, in the process that the user started and then in its supervisor.
func RunDetached(cmd *cobra.Command, config runner.Config, asJSON bool) error {
	if err := proc.Check(); err != nil {
		return serving.CannotStart(err)
	}
	if detached.IsSupervisor() {
		return detached.Supervise(cmd.Context(), config)
	}
	session, err := detached.Launch()
	if refusal, ok := errors.AsType[*wire.Error](err); ok && asJSON {
		return errors.Join(err, render.JSON(cmd.OutOrStdout(), wire.Refusal{Error: refusal}))
	} else if err != nil {
		return err
	}
	return PrintReply(&Invocation{JSON: asJSON, Out: cmd.OutOrStdout()}, wire.SessionReply{Session: session},
		func(screen *render.Screen, _ wire.SessionReply) {
			screen.Line("Started %s in session %s. See it with: muster attach %[1]s", session.Agent, session.ID.Short())
		})
}
