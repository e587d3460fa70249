package access

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/disk"
)

// Unguard moves every fleet's streams to where a server without authentication looks. No server may be running.
func Unguard(data string) error {
	ledgers, err := fs.Glob(os.DirFS(data), "jetstream/*/streams/"+wire.Fleet("*").LedgerStream())
	before, after, _ := strings.Cut(wire.Fleet("*").LedgerStream(), "*")
	for _, ledger := range ledgers {
		fleet := wire.Fleet(strings.TrimSuffix(strings.TrimPrefix(path.Base(ledger), before), after))
		err = errors.Join(err, adopt(data, fleet, server.DEFAULT_GLOBAL_ACCOUNT))
	}
	return err
}

// adopt moves a fleet's streams into an account's part of the embedded server's
// store, from whichever other has them. So the data stays when authentication is
// turned on or off, or its keys are replaced. No server may be serving those streams.
func adopt(data string, fleet wire.Fleet, account string) error {
	store := filepath.Join(data, "jetstream")
	others, err := os.ReadDir(store)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	for _, other := range others {
		// The ledger goes last, since Unguard looks for that.
		for _, name := range slices.Backward(append(storedStreams(fleet), fleet.OutputStream())) {
			from, to := filepath.Join(store, other.Name(), "streams"), filepath.Join(store, account, "streams")
			if _, absent := os.Stat(filepath.Join(from, name)); absent != nil || from == to {
				continue
			}
			if err := errors.Join(os.MkdirAll(to, 0o700),
				os.Rename(filepath.Join(from, name), filepath.Join(to, name)), disk.SyncDir(to)); err != nil {
				return fmt.Errorf("move fleet %q into its account: %w", fleet, err)
			}
		}
	}
	return err
}
