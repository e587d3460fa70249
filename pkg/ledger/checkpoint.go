package ledger

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"time"

	"github.com/google/uuid"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger/account"
	"github.com/muster/muster/pkg/wire"
)

// CheckpointBucket returns the name of the object store that holds checkpoints.
func (s Store) CheckpointBucket() string {
	return strings.TrimPrefix(account.Checkpoints.Stream(s.Fleet), "OBJ_")
}

// CreateCheckpoints creates the store of checkpoints. Its existence shows that the fleet
// has lived, so call it only once the first frame is stored.
func (s Store) CreateCheckpoints(ctx context.Context, life wire.Life) error {
	if _, err := s.objects(ctx); !errors.Is(err, jetstream.ErrBucketNotFound) {
		return err
	}
	return s.Account().Allocate(ctx, account.Checkpoints, func(room account.Allocation) error {
		_, err := s.JetStream().CreateObjectStore(ctx, jetstream.ObjectStoreConfig{
			Bucket: s.CheckpointBucket(), Description: "Muster: checkpoints of fleet " + string(s.Fleet),
			Replicas: s.Replicas, MaxBytes: room.MaxBytes, Metadata: map[string]string{metaLife: string(life)},
		})
		return err
	})
}

func (s Store) objects(ctx context.Context) (jetstream.ObjectStore, error) {
	return s.JetStream().ObjectStore(ctx, s.CheckpointBucket())
}

// SaveCheckpoint stores an image and reads it back. It counts once a fact records the result.
func (s Store) SaveCheckpoint(ctx context.Context, image *Image) (Checkpoint, error) {
	objects, err := s.objects(ctx)
	if err != nil {
		return Checkpoint{}, err
	}
	reader, writer := io.Pipe()
	written := make(chan struct{})
	go func() {
		defer close(written)
		writer.CloseWithError(image.Write(writer))
	}()
	// The random part keeps a deposed writer from replacing its successor's object.
	name := fmt.Sprintf("%d-%s", image.State.Seq, uuid.NewString()[:8])
	chunks := &jetstream.ObjectMetaOptions{ChunkSize: uint32(s.FrameBytes())}
	info, err := objects.Put(ctx, jetstream.ObjectMeta{Name: name, Opts: chunks}, reader)
	reader.CloseWithError(err)
	<-written
	if err != nil {
		return Checkpoint{}, err
	}
	checkpoint := Checkpoint{Object: name, Seq: image.State.Seq, Digest: info.Digest, Bytes: info.Size}
	return checkpoint, s.VerifyCheckpoint(ctx, checkpoint)
}

// VerifyCheckpoint reads an object to its end, and checks its digest.
func (s Store) VerifyCheckpoint(ctx context.Context, checkpoint Checkpoint) error {
	return s.readCheckpoint(ctx, checkpoint, func(object io.Reader) error {
		_, err := io.Copy(io.Discard, object)
		return err
	})
}

// LoadCheckpoint returns the state that an object holds.
func (s Store) LoadCheckpoint(ctx context.Context, checkpoint Checkpoint) (state *State, err error) {
	err = s.readCheckpoint(ctx, checkpoint, func(object io.Reader) error {
		state, err = ReadImage(object, s.Spill)
		return err
	})
	return state, err
}

func (s Store) readCheckpoint(ctx context.Context, checkpoint Checkpoint, read func(io.Reader) error) error {
	// An object that has lost a chunk never ends, so allow a slow disk and no more.
	ctx, cancel := context.WithTimeout(ctx, 10*time.Second+time.Duration(checkpoint.Bytes>>20)*time.Second)
	defer cancel()
	objects, err := s.objects(ctx)
	if err != nil {
		return err
	}
	object, err := objects.Get(ctx, checkpoint.Object)
	if err != nil {
		return err
	}
	defer object.Close() //nolint:errcheck // It was only read.
	if info, err := object.Info(); err != nil || info.Digest != checkpoint.Digest {
		return cmp.Or[error](err, jetstream.ErrDigestMismatch)
	}
	return read(object) // The object checks its digest as it ends.
}

// Checkpoints lists the stored objects, newest first, whether or not a fact records them.
func (s Store) Checkpoints(ctx context.Context) ([]Checkpoint, error) {
	ctx, cancel := context.WithTimeout(ctx, 5*time.Second)
	defer cancel()
	objects, err := s.objects(ctx)
	var infos []*jetstream.ObjectInfo
	if err == nil {
		infos, err = objects.List(ctx)
	}
	if errors.Is(err, jetstream.ErrBucketNotFound) || errors.Is(err, jetstream.ErrNoObjectsFound) {
		return nil, nil
	}
	var found []Checkpoint
	for _, info := range infos {
		checkpoint := Checkpoint{Object: info.Name, Digest: info.Digest, Bytes: info.Size}
		if _, err := fmt.Sscanf(info.Name, "%d-", &checkpoint.Seq); err == nil {
			found = append(found, checkpoint)
		}
	}
	slices.SortFunc(found, func(a, b Checkpoint) int { return cmp.Compare(b.Seq, a.Seq) })
	return found, err
}

// DeleteCheckpoint removes an object, leaving no marker behind.
func (s Store) DeleteCheckpoint(ctx context.Context, checkpoint Checkpoint) error {
	objects, err := s.objects(ctx)
	if err != nil {
		return err
	}
	if err := objects.Delete(ctx, checkpoint.Object); err != nil {
		return err
	}
	stream, err := s.JetStream().Stream(ctx, "OBJ_"+s.CheckpointBucket())
	if err != nil {
		return err
	}
	marker := "$O." + s.CheckpointBucket() + ".M." + base64.URLEncoding.EncodeToString([]byte(checkpoint.Object))
	return stream.Purge(ctx, jetstream.WithPurgeSubject(marker))
}

// Checkpoints returns those that facts record, oldest first.
func (s *State) Checkpoints() []Checkpoint {
	var recorded []Checkpoint
	for e := range s.All(KindCheckpoint) {
		recorded = append(recorded, *As[Checkpoint](e))
	}
	slices.SortFunc(recorded, func(a, b Checkpoint) int { return cmp.Compare(a.Seq, b.Seq) })
	return recorded
}

// Start returns the first frame that the ledger must still have.
func (s *State) Start() uint64 {
	if trim := As[Trim](s.Get(KeyTrim)); trim != nil {
		return trim.Seq
	}
	return 1
}
