package doctor

import (
	"context"
	"fmt"
	"time"

	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/mesh/varz"
)

const (
	giveMonitors = "give --nats-monitor the monitoring URL of each server, here or to `muster serve`"
	syncAlways   = "set `sync_interval: always` in its jetstream block, and restart it"
	// maxSkew is far more than NTP leaves.
	maxSkew = 2 * time.Second
)

func (e *exam) readMonitors(ctx context.Context) {
	for _, monitor := range e.Monitors {
		server, err := ask(ctx, e, func(ctx context.Context) (varz.Server, error) { return varz.Read(ctx, monitor) })
		if err != nil {
			e.found(Monitor, Failed, err.Error(),
				"start that server, or correct --nats-monitor to the address that `http` has in its configuration")
			continue
		}
		e.servers = append(e.servers, *server)
		if e.conn == nil || server.reply.Version != e.conn.ConnectedServerVersion() {
			e.judgeVersion(server.reply.Name, server.reply.Version)
		}
	}
}

// checkSync asks the servers, or else takes the word of the mesh, which may have asked them.
func (e *exam) checkSync() {
	for _, server := range e.servers {
		if name := server.reply.Name; server.reply.JetStream.Config.SyncAlways {
			e.ok(Sync, "server %q syncs every write", name)
		} else {
			e.found(Sync, Failed,
				fmt.Sprintf("server %q does not sync every write, so a power cut can lose what it acknowledged", name),
				syncAlways)
		}
	}
	switch {
	case len(e.servers) > 0:
	case e.status == nil:
		e.found(Sync, Skipped, "NATS shows it only on its monitoring port", giveMonitors)
	case e.meshWarns("does not sync") != "":
		e.found(Sync, Failed, e.meshWarns("does not sync"), syncAlways)
	case e.meshWarns("sync") != "":
		e.found(Sync, Warning, "nothing confirms that NATS syncs every write, and by default it does not", giveMonitors)
	default:
		e.ok(Sync, "the mesh confirms that every write is synced")
	}
}

func (e *exam) checkStorage() {
	for _, server := range e.servers {
		used, limit := server.reply.JetStream.Stats.Store, server.reply.JetStream.Config.MaxStore
		if limit <= 0 {
			continue
		}
		detail := fmt.Sprintf("server %q has used %d%% of its storage limit", server.reply.Name, 100*used/limit)
		if used < limit/10*8 {
			e.ok(Storage, "%s", detail)
		} else {
			e.found(Storage, Warning, detail, "raise its max_file_store, or lower `muster settings --history-size`")
		}
	}
}

func (e *exam) checkClocks() {
	compared, before := 0, len(e.findings)
	// Their reading was taken between our two, so only what lies outside those is skew.
	compare := func(whose string, asked, theirs, got time.Time) {
		if theirs.IsZero() {
			return
		}
		compared++
		skew, way := theirs.Sub(got), "ahead of"
		if theirs.Before(asked) {
			skew, way = asked.Sub(theirs), "behind"
		}
		if skew > maxSkew {
			e.found(Clock, Failed,
				fmt.Sprintf("the clock of %s is %s %s this machine's",
					whose, units.Duration(skew.Round(time.Second)), way),
				"run NTP on both; sessions' lifetimes, work's timeouts and credentials' expiry go by the wall clock")
		}
	}
	if s := e.status; s != nil {
		compare("the mesh", s.asked, s.reply.At, s.got)
	}
	for _, s := range e.servers {
		compare(fmt.Sprintf("server %q", s.reply.Name), s.asked, s.reply.Now, s.got)
	}
	if s := e.stream; s != nil && len(e.servers) == 0 {
		compare("the server that leads the ledger", s.asked, s.reply.TimeStamp, s.got)
	}
	if compared == 0 {
		e.found(Clock, Skipped, "nothing told the time", "start the mesh, or give --nats-monitor")
	} else if len(e.findings) == before {
		e.ok(Clock, "this machine's is within %s of each other that could be read", units.Duration(maxSkew))
	}
}
