//go:build !windows

package ledger

import (
	"errors"
	"os"
)

// unnamedFile makes a file that goes when it is closed, however the process ends.
func unnamedFile(dir string) (*os.File, error) {
	file, err := os.CreateTemp(dir, "muster-spill-")
	if err != nil {
		return nil, err
	}
	if err := os.Remove(file.Name()); err != nil {
		return nil, errors.Join(err, file.Close())
	}
	return file, nil
}
