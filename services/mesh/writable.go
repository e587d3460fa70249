package mesh

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/muster/muster/pkg/role"
)

// probeBytes is more than a file system keeps beside a file's name, so that writing it takes room.
const probeBytes = 8 << 10

// CheckStore says why the embedded server cannot store a write, as when its disk or its storage limit is full.
// It appends nothing. On an existing NATS it returns nil, since no restart of this process would mend that.
func (m *Mesh) CheckStore(ctx context.Context) error {
	if m.server == nil {
		return nil
	}
	if err := probeDisk(m.config.Data); err != nil {
		return fmt.Errorf("the data directory cannot be written: %w", err)
	}
	if !m.server.JetStreamEnabled() {
		return errors.New("the embedded server has shut its store down; see the log, and restart it")
	}
	mirror := m.currentMirror()
	if mirror == nil {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, time.Second)
	defer cancel()
	env := role.Env{Backstage: m.backstage, Mirror: mirror}
	pulse, _ := role.Ask[role.PulseReply](ctx, env, role.Pulse, struct{}{}) // No answer says nothing about the store.
	if pulse.Stuck {
		return errors.New("the ledger cannot be written; see whether the disk or the storage limit is full")
	}
	return nil
}

// probeDisk leaves the path out of its error, which anyone may be shown.
func probeDisk(dir string) error {
	file, err := os.CreateTemp(dir, "probe")
	if err == nil {
		_, err = file.Write(make([]byte, probeBytes))
		err = errors.Join(err, file.Close(), os.Remove(file.Name()))
	}
	if failed, ok := errors.AsType[*os.PathError](err); ok {
		return failed.Err
	}
	return err
}
