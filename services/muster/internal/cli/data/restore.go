package data

import (
	"context"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/mesh"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

const aboutNewLives = `

Stop the mesh first. Every session ends, every cursor expires, fences start
above the old ones, and no lease is granted until the old holders' grace has
passed. Whatever is replaced is first saved as a backup.`

func restoreCommand(g *base.Globals) *cobra.Command {
	var file string
	var replicas int
	cmd := &cobra.Command{
		Use:     "restore FILE",
		Short:   "Begin a new life of the fleet from a backup",
		Long:    "Begin a new life of the fleet from a backup." + aboutNewLives,
		Example: "  muster restore fleet.backup --data ~/.muster",
		Args:    fileArg(&file),
	}
	options := restoreFlags(cmd)
	cmd.Flags().IntVar(&replicas, "replicas", 0,
		"how many servers of a cluster store the fleet (default: as it has, or 1)")
	return storageCommand(g, cmd, func(ctx context.Context, config mesh.Config) (mesh.Restored, error) {
		config.Replicas = replicas
		return mesh.Restore(ctx, config, file, *options)
	}, showRestored)
}

func repairCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{
		Use:   "repair",
		Short: "Begin a new life of a damaged fleet from what can still be read",
		Long: "Begin a new life of a damaged fleet from what can still be read, and say what was lost." +
			aboutNewLives,
		Example: "  muster repair --data ~/.muster",
		Args:    base.ExactArgs(0),
	}
	options := restoreFlags(cmd)
	return storageCommand(g, cmd, func(ctx context.Context, config mesh.Config) (mesh.Restored, error) {
		return mesh.Repair(ctx, config, *options)
	}, showRestored)
}

func restoreFlags(cmd *cobra.Command) *mesh.RestoreOptions {
	options := &mesh.RestoreOptions{}
	cmd.Flags().BoolVar(&options.Force, "force", false, "replace a fleet even though it loads without damage")
	cmd.Flags().StringVar(&options.Save, "save", "",
		"new `file` for what is replaced (default: one in the data or working directory)")
	base.ParsedFlag(cmd, &options.Hold, "hold",
		"`duration` for which no lease is granted (default: the longest grace known of)",
		func(value string) (*time.Duration, error) {
			hold, err := units.ParseDuration(value)
			return &hold, err
		})
	return options
}

func showRestored(screen *render.Screen, r mesh.Restored) {
	if r.Damage != "" {
		screen.Line("Found: %s", r.Damage)
	}
	if r.Replaced != nil {
		screen.Line("Saved what could be read of life %s to %s", r.Replaced.Life, r.Replaced.File)
	}
	for _, loss := range r.Losses {
		screen.Line("  %s", loss)
	}
	screen.Line("Life %s follows life %s, from fact %d", r.Life, r.From, r.First)
	screen.Line("Agents: %d, claims: %d, records: %d; sessions ended: %d", r.Counts.Agents, r.Counts.Claims,
		r.Counts.Records, r.Ended)
	if r.Paused > 0 {
		screen.Line("Paused schedules: %d. Once the mesh is up, let them go on with: muster schedule resume --all",
			r.Paused)
	}
	screen.Line("Start the mesh. It grants no lease in its first %s.", units.Duration(r.Hold.Duration()))
}
