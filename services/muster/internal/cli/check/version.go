package check

import (
	"fmt"

	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/build"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

// versionCommand also gives root its --version.
func versionCommand(root *cobra.Command) *cobra.Command {
	built := build.Read()
	root.Version = built.String()
	root.Flags().Bool("version", false, "print the version") // Cobra's own would take -v as well.
	root.SetVersionTemplate("{{.Version}}\n")
	cmd := &cobra.Command{Use: "version", Short: "Show which build this is", Args: base.ExactArgs(0)}
	asJSON := cmd.Flags().Bool("json", false, "print it as JSON")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		if *asJSON {
			return render.JSON(cmd.OutOrStdout(), built)
		}
		_, err := fmt.Fprintln(cmd.OutOrStdout(), built)
		return err
	}
	return cmd
}
