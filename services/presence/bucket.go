package presence

import (
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/ledger/account"
	"github.com/muster/muster/pkg/ledger/chain"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

const (
	// Each flush writes at most flushChanges keys for facts and flushBeats for
	// beats, so a fleet of up to 1,000 beats a second shows every one.
	flushEvery   = 50 * time.Millisecond
	flushChanges = 1000
	flushBeats   = 50
	auditEvery   = 2 * time.Second
	// markerTTL is how long watchers can see that a key was removed.
	markerTTL = 5 * time.Second
)

var errDrift = errors.New("the bucket was written by somebody else")

// bucket keeps the KV bucket of live sessions. Nothing is ever decided from it.
type bucket struct {
	*presence
	name   string
	prefix string
	stream chain.Stream
	// seq is where the bucket's stream ends if only we have written it, and keys how many it then has.
	seq  uint64
	keys uint64
}

// write sets a key, or removes it if there is no session.
type write struct {
	key     string
	session *wire.Session
}

func newBucket(p *presence) *bucket {
	name := p.term.Fleet().SessionsBucket()
	return &bucket{
		presence: p, name: name, prefix: "$KV." + name + ".",
		stream: chain.Stream{Conn: p.term.Conn, Name: "KV_" + name},
	}
}

func (b *bucket) keep(ctx context.Context) error {
	for failures := 0; ctx.Err() == nil; {
		b.dropBacklog()
		err := b.rebuild(ctx)
		if err == nil {
			failures = 0
			err = b.follow(ctx)
		}
		failures++
		if failures%60 == 20 {
			b.term.Log.Warn("cannot keep the bucket of live sessions", "bucket", b.name, "error", err)
		}
		link.Sleep(ctx, auditEvery/4)
	}
	return nil
}

// dropBacklog lets go of members that have ended, however long rebuilding fails. It marks the rest again.
func (b *bucket) dropBacklog() {
	b.mu.Lock()
	defer b.mu.Unlock()
	for _, m := range slices.Concat(b.changed, b.beaten) {
		m.changed, m.beaten = false, false
	}
	b.changed, b.beaten = nil, nil
}

// rebuild creates the bucket if it must, removes strays, and marks every member to be written.
func (b *bucket) rebuild(ctx context.Context) error {
	wait, cancel := context.WithTimeout(ctx, 2*auditEvery)
	defer cancel()
	js := b.stream.JetStream()
	store := b.term.Mirror.Store
	err := store.Account().Allocate(wait, account.Sessions, func(room account.Allocation) error {
		_, err := js.CreateOrUpdateKeyValue(wait, jetstream.KeyValueConfig{
			Bucket: b.name, Description: "Muster: live sessions of fleet " + string(store.Fleet),
			Storage: room.Storage, MaxBytes: room.MaxBytes, Replicas: store.Replicas, LimitMarkerTTL: markerTTL,
		})
		return err
	})
	if err != nil {
		return err
	}
	stream, err := js.Stream(wait, b.stream.Name)
	if err != nil {
		return err
	}
	info, err := stream.Info(ctx, jetstream.WithSubjectFilter(">"))
	if err != nil {
		return err
	}
	var strays []write
	b.mu.Lock()
	for _, m := range b.changed {
		m.inBucket = false
	}
	for _, m := range b.members {
		m.inBucket = false
		b.outdate(m)
	}
	for subject := range info.State.Subjects {
		key := strings.TrimPrefix(subject, b.prefix)
		if m := b.members[wire.SessionID(key)]; m == nil {
			strays = append(strays, write{key: key})
		} else {
			m.inBucket = true
		}
	}
	b.mu.Unlock()
	b.seq, b.keys = info.State.LastSeq, uint64(len(info.State.Subjects)-len(strays))
	return b.flush(ctx, strays)
}

// follow writes what changes, until the bucket turns out to have drifted.
func (b *bucket) follow(ctx context.Context) error {
	audit := time.NewTimer(auditEvery)
	defer audit.Stop()
	for {
		select {
		case <-ctx.Done():
			return nil
		case <-audit.C:
			info, err := b.stream.Info(ctx)
			if errors.Is(err, jetstream.ErrStreamNotFound) ||
				err == nil && (info.State.LastSeq != b.seq || info.State.Msgs < b.keys) {
				return errDrift
			}
			audit.Reset(link.UntilTick(auditEvery))
			continue
		case <-b.feed.Ready():
		case <-b.outdated:
		}
		if err := b.flush(ctx, b.due()); err != nil {
			return err
		}
		link.Sleep(ctx, flushEvery)
	}
}

func (b *bucket) due() (writes []write) {
	b.mu.Lock()
	defer b.mu.Unlock()
	_ = b.catchUp()
	room := flushChanges
	if b.clock.CountLapsed() > flushChanges { // Their endings free leases, and need the processor more.
		room /= 10
	}
	for len(b.changed) > 0 && len(writes) < room {
		m := b.changed[0]
		b.changed[0], b.changed, m.changed = nil, b.changed[1:], false
		writes = b.stage(writes, m)
	}
	// One heard in the open period has no last beat until that period's digest is stored.
	for limit, left := len(writes)+flushBeats, len(b.beaten); left > 0 && len(writes) < limit; left-- {
		m := b.beaten[0]
		b.beaten[0], b.beaten = nil, b.beaten[1:]
		m.beaten = m.period > b.counted
		if m.beaten {
			b.beaten = append(b.beaten, m)
		}
		if m.Session.Live() {
			writes = b.stage(writes, m)
		}
	}
	if len(b.changed) > 0 {
		b.outdated.raise()
	}
	return writes
}

func (b *bucket) stage(writes []write, m *member) []write {
	session := *m.Session
	if !session.Live() {
		if !m.inBucket {
			return writes
		}
		m.inBucket, b.keys = false, b.keys-1
		return append(writes, write{key: string(session.ID)})
	}
	if !m.inBucket {
		m.inBucket, b.keys = true, b.keys+1
	}
	session.Ancestors, session.LastBeatAt = nil, b.clock.Track(m.serial).LastBeat()
	if b.members[session.Parent] == nil {
		session.Parent = ""
	}
	return append(writes, write{key: string(session.ID), session: &session})
}

// flush asks only for the last write's acknowledgement. Its sequence shows
// whether every write before it was stored, and whether anyone else has written.
func (b *bucket) flush(ctx context.Context, writes []write) error {
	for i, w := range writes {
		var msg chain.Message
		if w.session != nil {
			msg.Data, _ = wire.Marshal(w.session) // It was decoded from JSON.
		} else { // A delete would leave a tombstone for good.
			msg.Header = nats.Header{
				"KV-Operation": {"PURGE"}, jetstream.MsgRollup: {jetstream.MsgRollupSubject},
				jetstream.MsgTTLHeader: {markerTTL.String()},
			}
		}
		key := chain.Stream{Conn: b.term.Conn, Subject: b.prefix + w.key}
		b.seq++
		if i < len(writes)-1 && (i+1)%flushChanges != 0 {
			_ = key.Conn.PublishMsg(&nats.Msg{Subject: key.Subject, Header: msg.Header, Data: msg.Data})
		} else if seq, err := key.Publish(ctx, msg); err != nil || seq != b.seq {
			return errors.Join(errDrift, err)
		}
	}
	return nil
}
