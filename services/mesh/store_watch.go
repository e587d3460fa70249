package mesh

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/pkg/wire/units"
)

const (
	storeCheckEvery = 500 * time.Millisecond
	// storeRecheck is the pause before a second look at a fault, since one may fall amid the server's own changes.
	storeRecheck = 100 * time.Millisecond
)

// storeWatch notices when the embedded server's files are deleted, moved or replaced. The server does not: it goes on
// acknowledging writes to files that no restart will find.
type storeWatch struct {
	server *embedded
	data   string
	// names are those of the fleet's durable streams.
	names []string
	// fixed has the paths that must stay the same file for as long as the server runs.
	fixed   map[string]fs.FileInfo
	streams map[string]streamFiles
}

// streamFiles is what one look saw of a stream.
type streamFiles struct {
	created time.Time
	removed uint64
	dir     fs.FileInfo
	// newest is the block that is being written, or nil if there is none yet.
	newest fs.FileInfo
	bytes  uint64
}

// watchStore stops the mesh if its embedded server's files are no longer where a restart would look.
func (m *Mesh) watchStore() {
	if m.server == nil {
		return
	}
	checkpoints := "OBJ_" + ledger.Store{Fleet: m.config.Fleet}.CheckpointBucket()
	w := &storeWatch{
		server: m.server, data: m.config.Data,
		names: []string{m.config.Fleet.LedgerStream(), checkpoints}, fixed: map[string]fs.FileInfo{},
	}
	for {
		if w.check() != nil && link.Sleep(m.ctx, storeRecheck) {
			if err := w.check(); err != nil {
				m.stop(&ledger.Damage{
					Cause: fmt.Sprintf("the store's files were deleted, moved or replaced while in use: %v", err),
					WayOut: "If they were moved, put them back. " +
						"Otherwise `muster verify --data DIR` says what is left, " +
						"and `muster restore` brings back a backup.",
				})
			}
		}
		if !m.untilStoreCheck() {
			return
		}
	}
}

// untilStoreCheck reports false if the mesh stops first. While nothing is written, nothing more can be lost.
func (m *Mesh) untilStoreCheck() bool {
	for checked := time.Now(); link.Tick(m.ctx, storeCheckEvery); {
		if mirror := m.currentMirror(); mirror == nil || !mirror.Resting(checked) {
			return true
		}
	}
	return false
}

// check returns what is wrong. A file that cannot be looked at, as when descriptors run out, proves nothing.
func (w *storeWatch) check() error {
	for _, path := range []string{w.data, w.server.StoreDir(), filepath.Join(w.data, "lock")} {
		if path == "" { // The server has shut JetStream down.
			continue
		}
		now, err := stillThere(path, w.fixed[path])
		if err != nil {
			return err
		}
		w.fixed[path] = now
	}
	// A stream's state is read before its files and after them, so that no trim between the two passes for a loss.
	before, seen := w.describe(), map[string]streamFiles{}
	unread := map[string]error{}
	for dir, stream := range before {
		seen[dir], unread[dir] = readStreamFiles(dir, stream)
	}
	for dir, after := range w.describe() {
		stream, known := before[dir]
		if !known || !stream.Created.Equal(after.Created) || removed(stream) != removed(after) {
			continue
		}
		err := unread[dir]
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return err
		case err != nil:
			seen[dir] = w.streams[dir]
		case !compressed(stream) && seen[dir].bytes < min(stream.State.Bytes, after.State.Bytes):
			return fmt.Errorf("%s has %s of the %s that were stored",
				dir, units.Size(seen[dir].bytes), units.Size(stream.State.Bytes))
		case seen[dir].replaces(w.streams[dir]):
			return fmt.Errorf("%s does not have the files that were being written", dir)
		}
	}
	w.streams = seen
	return nil
}

// stillThere returns the file at a path, unless it is gone or is not the one that was there.
func stillThere(path string, was fs.FileInfo) (fs.FileInfo, error) {
	now, err := os.Stat(path)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil, fmt.Errorf("%s is gone", path)
	case err != nil:
		return was, nil //nolint:nilerr // It proves nothing.
	case was != nil && !os.SameFile(was, now):
		return nil, fmt.Errorf("%s is another file than it was", path)
	}
	return now, nil
}

// describe returns the fleet's durable streams by their directories.
func (w *storeWatch) describe() map[string]server.StreamDetail {
	streams := map[string]server.StreamDetail{}
	info, err := w.server.Jsz(&server.JSzOptions{Accounts: true, Streams: true, Config: true})
	if err != nil {
		return streams
	}
	for _, account := range info.AccountDetails {
		for _, stream := range account.Streams {
			if slices.Contains(w.names, stream.Name) {
				streams[filepath.Join(info.Config.StoreDir, account.Id, "streams", stream.Name)] = stream
			}
		}
	}
	return streams
}

// compressed reports whether an operator has had the server store the stream in fewer bytes than it counts.
func compressed(stream server.StreamDetail) bool {
	return stream.Config != nil && stream.Config.Compression != server.NoCompression
}

// removed counts the messages that the server has taken out of a stream.
func removed(stream server.StreamDetail) uint64 { return stream.State.LastSeq - stream.State.Msgs }

func readStreamFiles(dir string, stream server.StreamDetail) (streamFiles, error) {
	files := streamFiles{created: stream.Created, removed: removed(stream)}
	var err error
	files.dir, err = os.Stat(dir)
	if err != nil {
		return files, err
	}
	for _, name := range []string{server.JetStreamMetaFile, server.JetStreamMetaFileSum} {
		if _, err := os.Stat(filepath.Join(dir, name)); err != nil {
			return files, err
		}
	}
	entries, err := os.ReadDir(filepath.Join(dir, "msgs"))
	if err != nil {
		return files, err
	}
	for _, entry := range entries {
		block, err := entry.Info()
		if err != nil || blockNumber(block) == 0 { // If it has only now gone, the count of bytes shows it.
			continue
		}
		files.bytes += uint64(block.Size())
		if blockNumber(block) > blockNumber(files.newest) {
			files.newest = block
		}
	}
	return files, nil
}

// replaces reports whether these are other files than the stream had. Only a trim may rewrite its newest block.
func (f streamFiles) replaces(old streamFiles) bool {
	switch {
	case old.dir == nil || !f.created.Equal(old.created):
		return false
	case !os.SameFile(f.dir, old.dir):
		return true
	case old.newest == nil || f.removed != old.removed || blockNumber(f.newest) > blockNumber(old.newest):
		return false
	}
	return !os.SameFile(f.newest, old.newest)
}

// blockNumber is 0 for no file, and for one that is not a block of messages.
func blockNumber(file fs.FileInfo) uint64 {
	if file == nil {
		return 0
	}
	number, _ := strconv.ParseUint(strings.TrimSuffix(file.Name(), ".blk"), 10, 64)
	return number
}
