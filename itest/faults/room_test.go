//go:build unix

package faults

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/role"
	"github.com/muster/muster/pkg/wire"
)

func streamInfo(f *rig.Fleet, name string) *jetstream.StreamInfo {
	return rig.Must(f.Store().JetStream().Stream(f.Ctx, name))(f.T).CachedInfo()
}

func editStream(f *rig.Fleet, name string, edit func(*jetstream.StreamConfig)) {
	config := streamInfo(f, name).Config
	edit(&config)
	rig.Must(f.Store().JetStream().UpdateStream(f.Ctx, config))(f.T)
}

// It is not parallel, since the rival must bid within a lapse of the grant, however busy the other tests are.
func TestRoleIsNotTakenFromAWinnerWhoseGrantWasSlowToBeStored(t *testing.T) {
	f := rig.Start(t)
	f.Mesh.StopService(t, wire.ServiceSweeper)
	ledger, bids := f.Fleet().LedgerStream(), role.Bid.Subject(f.Fleet(), "")

	editStream(f, ledger, func(c *jetstream.StreamConfig) { c.MaxMsgSize = 1 })
	rig.Post(t, f.Conn, bids, rig.Encode(t, role.Claimant{Service: wire.ServiceSweeper, Instance: "winner"}))
	time.Sleep(role.Lapse * 5 / 4)
	editStream(f, ledger, func(c *jetstream.StreamConfig) { c.MaxMsgSize = -1 })

	var granted wire.Role
	rig.Until(t, "the grant is stored", func() bool {
		status, err := f.Status(f.Ctx)
		granted = status.Roles[wire.ServiceSweeper].Role
		return err == nil && granted.Instance == "winner"
	})
	rival := role.Claimant{Service: wire.ServiceSweeper, Instance: "rival", Fence: granted.Fence}
	rig.Refused(rig.Ask[role.Grant](f, "", role.Bid, rival))(t, wire.CodeConflict)
}

func TestLedgerThatCannotBeTrimmedKeepsItsLastRoomForOperators(t *testing.T) {
	t.Parallel()
	f := rig.Start(t, rig.NoBeats)
	ledger, session := f.Fleet().LedgerStream(), f.Session("alice")
	limit := func(name string, bytes int64) {
		editStream(f, name, func(c *jetstream.StreamConfig) { c.MaxBytes = bytes })
	}
	for range 60 {
		rig.Must(session.AddItem(f.Ctx, wire.ItemSpec{Title: "ballast", Body: strings.Repeat("x", 50<<10)}))(t)
	}
	limit("OBJ_"+f.Store().CheckpointBucket(), 1) // With no checkpoint there is no trim.
	limit(ledger, int64(streamInfo(f, ledger).State.Bytes)*100/85)
	rig.Eventually(t, "agents are turned away", func() error {
		unheld := wire.ResourcesRequest{Session: session.ID(), Resources: []wire.Resource{"a"}}
		_, err := rig.AskOnce[wire.ClaimsReply](f, "alice", wire.ClaimDrop, unheld)
		if !errors.Is(err, wire.CodeOverloaded) {
			return fmt.Errorf("a request gave %w", err)
		}
		return nil
	})

	commits := rig.Overhear(t, f.Conn, role.Commit.Subject(f.Fleet(), ""))
	go func() { _, _ = session.AddItem(t.Context(), wire.ItemSpec{Title: "refused"}) }()
	rig.Next(t, commits)
	before := streamInfo(f, ledger).State.LastSeq
	for range 5 {
		rig.Next(t, commits)
	}

	rig.Same(t, "the last frame, after five refused commits", streamInfo(f, ledger).State.LastSeq, before)
	f.KillSession(session.ID())
}
