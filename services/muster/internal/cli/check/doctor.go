package check

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/doctor"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/render"
)

func doctorCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "doctor",
		Short: "Check the connection, permissions, servers and roles, and say how to mend each",
		Long: `Check the connection, permissions, servers and roles, and say how to mend each.

If you have Claude Code or Codex, it also checks that Muster's hooks are installed,
trusted and firing in this worktree. It starts Codex to ask what that trusts.

It changes nothing, and exits with 1 if any check failed. It finds out what the
credentials may do by trying, so the server logs each thing that they may not.

It fails if a service has no copy, a write cannot be confirmed, a cluster keeps
fewer than three replicas or has one offline, or a clock is over 2s from this
machine's. With --nats-monitor it also fails if a server does not sync every write,
and warns when a store is four fifths full.`,
		Example: "  muster doctor --nats-monitor http://n0:8222,http://n1:8222,http://n2:8222",
		Args:    base.ExactArgs(0),
	}
	monitors := cmd.Flags().StringSlice("nats-monitor", nil,
		"monitoring `URL` of each NATS server, which shows its sync, storage and clock")
	replicas := cmd.Flags().Int("replicas", 0,
		"check the account's limits for this many replicas (default: as the fleet has, or 1)")
	asJSON := cmd.Flags().Bool("json", false, "print the findings as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		config, err := g.Config()
		if err != nil {
			return err
		}
		patient := doctor.Target{Config: config, Monitors: *monitors, Replicas: *replicas, Timeout: g.Timeout}
		report := doctor.Examine(cmd.Context(), patient)
		if err := base.PrintReply(&base.Invocation{JSON: *asJSON, Out: cmd.OutOrStdout()}, report,
			showFindings); err != nil || report.OK {
			return err
		}
		return exit.Error{Code: exit.Failed}
	}
	return cmd
}

func showFindings(screen *render.Screen, report doctor.Report) {
	for _, f := range report.Findings {
		verdict := string(f.Verdict)
		if f.Verdict == doctor.Failed {
			verdict = "FAIL"
		}
		lead := fmt.Sprintf("%-4s  %-11s  ", verdict, f.Check)
		screen.Line("%s%s", lead, f.Detail)
		if f.Mend != "" {
			screen.Line("%*sMend: %s", len(lead), "", f.Mend)
		}
	}
}
