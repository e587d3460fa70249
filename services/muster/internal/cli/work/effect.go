package work

import (
	"cmp"
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/agent/command"
	"github.com/muster/muster/services/muster/internal/agent/jobs"
	"github.com/muster/muster/services/muster/internal/cli/base"
)

const effectHelp = `Run a command at most once among all attempts at the surrounding item.

It exits 0 once KEY is committed. The command's exit 0 commits it, and the start of
its output is the receipt; from then on the receipt is printed and nothing is run.

Any other exit, or a crash, leaves it unknown. Then the item can neither complete
nor begin another effect. The next time, the readback decides: exit 0 means that
it happened, and its output is the receipt; 1 means that it did not, so the command
runs; anything else leaves it unknown. With no readback, an operator must run:
muster work resolve

With --lease, it exits 75 if the lease is held, and the effect is absent.`

func effectCommand(g *base.Globals) *cobra.Command {
	var effect jobs.Effect
	cmd := &cobra.Command{
		Use:   "effect KEY [flags] -- COMMAND [ARG...]",
		Short: "Run a command at most once among all attempts at an item",
		Long:  effectHelp,
		Example: `  muster effect announce --readback 'grep -qx "$MUSTER_ITEM" sent.log' -- sh -c 'echo ` +
			`"$MUSTER_ITEM" >> sent.log'`,
		Args: func(cmd *cobra.Command, args []string) error {
			if cmd.ArgsLenAtDash() != 1 || len(args) < 2 || args[0] == "" {
				return errors.New("give a key, then --, then the command, as in: muster effect deliver -- git push")
			}
			effect.Key, effect.Args = args[0], args[1:]
			return nil
		},
		RunE: func(cmd *cobra.Command, _ []string) error {
			client, err := g.ConnectInAttempt(cmd.Context())
			if err != nil {
				return err
			}
			defer client.Close()
			attempt, err := client.SurroundingAttempt()
			if err != nil {
				return err
			}
			ctx, stop := command.Interruptible(cmd.Context())
			defer stop(nil)
			effect.Intent = cmp.Or(effect.Intent, jobs.Intent(effect.Args))
			effect.Patience = g.Patience()
			return effect.Take(ctx, client, attempt)
		},
	}
	cmd.Flags().StringVar(&effect.Readback, "readback", "",
		"`shell` command that finds out whether it happened: exit 0 if so, 1 if not")
	cmd.Flags().StringVar(&effect.Intent, "intent", "",
		"`text` that says what it does, the same in every attempt (default: the command line)")
	base.LeaseFlag(cmd, &effect.Resources)
	base.ParsedFlag(cmd, &effect.Wait, "wait", "wait in line for the lease for this `duration`, or \"forever\"",
		base.ParseWait)
	return cmd
}
