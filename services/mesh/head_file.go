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

// headFile is a file that keeps a fleet's life and last known head outside
// JetStream's store, which can lose frames without saying so. It does nothing
// if there is no data directory.
type headFile struct {
	path  string
	saved ledger.Position
}

func headFileOf(config Config) *headFile {
	if config.Data == "" {
		return &headFile{}
	}
	return &headFile{path: filepath.Join(config.Data, string(config.Fleet)+".head.json")}
}

func (h *headFile) load() error {
	if h.path == "" {
		return nil
	}
	data, err := os.ReadFile(h.path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err != nil {
		return err
	}
	var file ledger.Position
	if err := wire.Unmarshal(data, &file); err != nil || file.Life == "" {
		return &ledger.Damage{
			Cause: fmt.Sprintf("%s, which records how far the ledger had got, is damaged", h.path),
			WayOut: "Check the ledger with `muster verify --data DIR`. " +
				"Removing that file then accepts the ledger as it is.",
		}
	}
	h.saved = file
	return ledger.CheckFormat(file.Format)
}

func (h *headFile) save(at ledger.Position) error {
	if h.path == "" || at.Life == h.saved.Life && at.Seq == h.saved.Seq {
		return nil
	}
	data, err := wire.Marshal(at)
	if err == nil {
		err = disk.Write(h.path, disk.Private, append(data, '\n'))
	}
	if err == nil {
		h.saved = at
	}
	return err
}
