package access

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh/internal/disk"
)

// Adopt moves a fleet's streams into an account's part of the embedded server's
// store, from whichever other has them. So the data stays when authentication is
// turned on or off, or its keys are replaced. No server may be serving those streams.
func Adopt(data string, fleet wire.Fleet, account string) error {
	store := filepath.Join(data, "jetstream")
	others, err := os.ReadDir(store)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, other := range others {
		for _, name := range storedStreams(fleet) {
			from, to := filepath.Join(store, other.Name(), "streams"), filepath.Join(store, account, "streams")
			if _, absent := os.Stat(filepath.Join(from, name)); absent != nil || from == to {
				continue
			}
			if err := errors.Join(os.MkdirAll(to, 0o700), os.Rename(filepath.Join(from, name), filepath.Join(to, name)), disk.SyncDir(to)); err != nil {
				return fmt.Errorf("move fleet %q into its account: %w", fleet, err)
			}
		}
	}
	return err
}
