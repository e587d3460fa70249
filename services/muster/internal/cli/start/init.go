package start

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/fleetfile"
	"github.com/muster/muster/services/muster/internal/render"
)

const initHelp = `Write a short fleet file to start from: muster.toml, unless you name another.

It has a worker and a schedule, and runs as it is. Its name is that of its
directory. A file that is already there is never overwritten.`

func initCommand() *cobra.Command {
	path := "muster.toml"
	return &cobra.Command{
		Use:     "init [FILE]",
		Short:   "Write a short fleet file to start from",
		Long:    initHelp,
		Example: "  muster init\n  muster up -f muster.toml",
		Args:    base.OptionalArg(&path, parseFleetFilePath),
		RunE: func(cmd *cobra.Command, _ []string) error {
			if err := writeStarter(path); err != nil {
				return err
			}
			screen := render.NewScreen(time.Now())
			screen.Line("Wrote %s. Start it with: muster up -f %s", path, path)
			return screen.Print(cmd.OutOrStdout())
		},
	}
}

// parseFleetFilePath refuses standard input and output, which have no directory for the file's paths to start from.
func parseFleetFilePath(path string) (string, error) {
	if path == "" || path == "-" {
		return "", errors.New("give the path of a fleet file, such as muster.toml")
	}
	return path, nil
}

func writeStarter(path string) error {
	absolute, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, 0o644)
	if errors.Is(err, fs.ErrExist) {
		return fmt.Errorf("%s already exists, and is left as it is; name another file", path)
	}
	if err != nil {
		return err
	}
	_, err = file.WriteString(fleetfile.Starter(absolute))
	if err := errors.Join(err, file.Close()); err != nil {
		return errors.Join(err, os.Remove(path)) // Half a file would be in the way of the next try.
	}
	return nil
}
