package data

import (
	"context"
	"errors"
	"log/slog"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/ledger/audit"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/mesh"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/render"
)

// storageCommand makes cmd work on a fleet's store, which needs no mesh, and gives it --data and --json.
func storageCommand[Result any](g *base.Globals, cmd *cobra.Command,
	run func(context.Context, mesh.Config) (Result, error), show func(*render.Screen, Result),
) *cobra.Command {
	data := cmd.Flags().String("data", "", "data `directory` of a stopped \"muster up\", to use instead of a server")
	asJSON := cmd.Flags().Bool("json", false, "print the result as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		fleet, err := g.FleetName()
		if err != nil {
			return err
		}
		config := mesh.Config{
			Fleet: fleet, Data: *data, Log: base.TextLog(cmd.ErrOrStderr(), slog.LevelInfo),
		}
		switch {
		case !cmd.Flags().Changed("data"): // An empty one, as from an unset variable, must not mean the default server.
			client, err := g.Config()
			if err != nil {
				return err
			}
			config.Server, config.Creds, config.Access = client.Server, client.Creds, client.Access
		case g.Server != "":
			return wire.Errorf(wire.CodeInvalid, "give either --data or --server")
		case g.Context != "":
			return wire.Errorf(wire.CodeInvalid, "give either --data or --context")
		}
		in := &base.Invocation{JSON: *asJSON, Out: cmd.OutOrStdout()}
		result, err := run(cmd.Context(), config)
		if refusal, ok := errors.AsType[*wire.Error](err); ok && in.JSON {
			return errors.Join(err, render.JSON(in.Out, wire.Refusal{Error: refusal}))
		}
		if err != nil {
			return err
		}
		return base.PrintReply(in, result, show)
	}
	return cmd
}

func fileArg(into *string) cobra.PositionalArgs {
	return base.OneArg(into, func(name string) (string, error) {
		if name == "" || name == "-" {
			return "", errors.New("name a file")
		}
		return name, nil
	})
}

func backupCommand(g *base.Globals) *cobra.Command {
	var file string
	cmd := &cobra.Command{
		Use:   "backup FILE",
		Short: "Save the fleet's live state to a file, while it runs",
		Long: `Save the fleet's live state to a file, while it runs.

The file holds all that was acknowledged before the command began, and recent
endings, but not the ledger's history. Only its owner can read it.`,
		Example: "  muster backup fleet.backup\n  muster backup fleet.backup --data ~/.muster   # while \"muster " +
			"up\" is stopped",
		Args: fileArg(&file),
	}
	return storageCommand(g, cmd, func(ctx context.Context, config mesh.Config) (mesh.Saved, error) {
		return mesh.Backup(ctx, config, file)
	}, func(screen *render.Screen, saved mesh.Saved) {
		screen.Line("Saved life %s, up to fact %d, to %s (%s)", saved.Life, saved.Head, saved.File,
			units.Size(units.TruncateSize(saved.Bytes)))
		screen.Line("Agents: %d, sessions: %d, claims: %d, records: %d", saved.Counts.Agents, saved.Counts.Sessions,
			saved.Counts.Claims, saved.Counts.Records)
		if !saved.Confirmed {
			screen.Line(
				"Leases did not answer, so this is the ledger as JetStream shows it. " +
					"A server cut off from its cluster may show an old one.")
		}
	})
}

func verifyCommand(g *base.Globals) *cobra.Command {
	var report audit.Report
	cmd := storageCommand(g, &cobra.Command{
		Use:   "verify",
		Short: "Replay the ledger, and check the promises that it can show",
		Long: `Replay the ledger, and check the promises that it can show.

It changes nothing, and the mesh may be running. It exits with 1 if a promise is broken.`,
		Args: base.ExactArgs(0),
	}, func(ctx context.Context, config mesh.Config) (_ audit.Report, err error) {
		report, err = mesh.Verify(ctx, config)
		return report, err
	}, showAudit)
	cmd.PostRunE = func(*cobra.Command, []string) error {
		if len(report.Violations) > 0 {
			return exit.Error{Code: exit.Failed}
		}
		return nil
	}
	return cmd
}

func showAudit(screen *render.Screen, r audit.Report) {
	if r.Facts > 0 {
		screen.Line("Checked facts %d to %d of life %s", r.First, r.Last, r.Life)
	}
	screen.Line(
		"Facts: %d, frames: %d, checkpoints: %d, endings: %d, leases: %d, record writes: %d, alarms: %d, attempts: "+
			"%d, effects: %d",
		r.Facts, r.Frames, r.Checkpoints, r.Endings, r.Grants, r.Records, r.Alarms, r.Attempts, r.Effects)
	if r.Partial > 0 {
		screen.Line("Facts checked without all that came before them, which is no longer kept: %d", r.Partial)
	}
	if r.Foreign > 0 {
		screen.Line("Messages skipped because Muster did not write them: %d", r.Foreign)
	}
	for _, violation := range r.Violations {
		screen.Line("%s", violation)
	}
	if len(r.Violations) == 0 {
		screen.Line("No promise is broken")
	} else {
		screen.Line("Violations: %d", len(r.Violations)+r.Omitted)
	}
}
