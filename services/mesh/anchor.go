package mesh

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/internal/disk"
)

// anchor is a file that keeps a fleet's life and last known head outside
// JetStream's store, which can lose frames without saying so. It does nothing
// if there is no data directory.
type anchor struct {
	path  string
	saved ledger.Position
}

type anchorFile struct {
	Format int `json:"format"`
	ledger.Position
}

func anchorOf(config Config) *anchor {
	if config.Data == "" {
		return &anchor{}
	}
	return &anchor{path: filepath.Join(config.Data, string(config.Fleet)+".head.json")}
}

func (a *anchor) load() error {
	if a.path == "" {
		return nil
	}
	data, err := os.ReadFile(a.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	var file anchorFile
	if err := wire.Unmarshal(data, &file); err != nil || file.Life == "" {
		return &ledger.Damage{
			Cause:  fmt.Sprintf("%s, which records how far the ledger had got, is damaged", a.path),
			WayOut: "Check the ledger with `muster verify --data DIR`. Removing that file then accepts the ledger as it is.",
		}
	}
	a.saved = file.Position
	return ledger.CheckFormat(file.Format)
}

func (a *anchor) save(at ledger.Position) error {
	if a.path == "" || at.Life == a.saved.Life && at.Seq == a.saved.Seq {
		return nil
	}
	data, err := wire.Marshal(anchorFile{Format: ledger.Format, Position: at})
	if err == nil {
		err = disk.Write(a.path, disk.Private, append(data, '\n'))
	}
	if err == nil {
		a.saved = at
	}
	return err
}
