package doctor

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/mesh/requirements"
)

func (e *exam) checkJetStream(ctx context.Context) {
	absent := requirements.NoJetStream(e.conn)
	if enabled, _ := e.conn.ConnectedServerJetStream(); !enabled {
		e.found(JetStream, Failed, absent.Detail, absent.Mend)
		return
	}
	if !e.mayDescribe {
		e.ok(JetStream, "the server has it")
		return
	}
	var err error
	e.stream, err = ask(ctx, e, func(ctx context.Context) (*jetstream.StreamInfo, error) {
		js, _ := jetstream.New(e.conn) // It fails only on bad options.
		stream, err := js.Stream(ctx, e.Fleet.LedgerStream())
		if err != nil {
			return nil, err
		}
		return stream.CachedInfo(), nil
	})
	switch {
	case errors.Is(err, jetstream.ErrStreamNotFound):
		e.ok(JetStream, "it answers, and has no ledger of fleet %q", e.Fleet)
	case requirements.LacksJetStream(err), errors.Is(err, nats.ErrNoResponders):
		e.found(JetStream, Failed, absent.Detail, absent.Mend)
	case err != nil:
		e.found(JetStream, Failed, fmt.Sprintf("it does not answer for the ledger: %v", err),
			"bring back a majority of the servers, and allow 10 s for an election")
	default:
		e.ok(JetStream, "it answers for the ledger")
	}
}

func (e *exam) checkRoles(ctx context.Context) {
	if !e.mayQuery {
		e.found(Roles, Skipped, "it takes a query", "mend the permissions first")
		return
	}
	var err error
	e.status, err = ask(ctx, e, func(ctx context.Context) (wire.FleetStatus, error) {
		return link.Ask[wire.FleetStatus](ctx, e.conn, wire.QueryStatus.Subject(e.Fleet, ""), nil, e.Timeout)
	})
	if errors.Is(err, nats.ErrNoResponders) {
		e.found(Roles, Failed,
			fmt.Sprintf("nothing answers queries of fleet %q, so snapshot or the whole mesh is not running", e.Fleet),
			"check --fleet, and start the services with `muster serve`; a copy that is running logs what it waits for")
		return
	}
	if err != nil {
		e.found(Roles, Failed, fmt.Sprintf("snapshot did not give the fleet's status: %v", err),
			"see whether its process is paused or starved, and restart it")
		return
	}
	status := e.status.reply
	var vacant []string
	for _, service := range wire.Services() {
		if !status.Roles[service].Live {
			vacant = append(vacant, string(service))
		}
	}
	switch {
	case !status.Roles[wire.ServiceLeases].Live: // Only it knows about the others.
		e.found(Roles, Failed, "no copy of leases is serving, so nothing can change",
			"start one with: muster serve leases")
		return
	case len(vacant) > 0:
		e.found(Roles, Failed, "no copy is serving: "+strings.Join(vacant, ", "),
			"start one with: muster serve "+strings.Join(vacant, " "))
	default:
		e.ok(Roles, "every service of fleet %q is served", e.Fleet)
	}
	e.checkLedger(status)
}

func (e *exam) checkLedger(status wire.FleetStatus) {
	switch {
	case status.Ledger == nil: // A status has it only after a barrier.
		e.found(Ledger, Failed, "a write to it could not be confirmed",
			"check that JetStream has a quorum, and that its disk and its storage limit are not full")
	case status.Stale && status.Roles[wire.ServicePresence].Live:
		e.found(Ledger, Warning, "it takes writes, but presence is not listening, so no silence counts",
			"if that lasts, see whether presence is starved, and whether JetStream has room for its stream")
	default:
		e.ok(Ledger, "it takes writes, and is at fact %d", status.Ledger.Head)
	}
}

func (e *exam) checkReplicas() {
	if e.status == nil || e.status.reply.Ledger == nil {
		e.found(Replicas, Skipped, "the mesh did not describe its ledger", "see the failures above")
		return
	}
	ledger, before := e.status.reply.Ledger, len(e.findings)
	if e.conn.ConnectedClusterName() == "" {
		e.ok(Replicas, "one, on a server that is in no cluster")
		return
	}
	if ledger.Replicas < 3 {
		e.found(Replicas, Failed, fmt.Sprintf("the ledger has %d in a cluster, so it stops with one server",
			ledger.Replicas), "restart the services with --replicas 3")
	}
	for _, server := range ledger.Servers {
		if e.meshWarns(fmt.Sprintf("server %q, which has a replica", server.Name)) != "" {
			e.found(Replicas, Failed, fmt.Sprintf("server %q is offline, so the fleet may not outlive another fault",
				server.Name), "start it; it catches up by itself")
		} else if !server.Current && server.Lag > farBehind {
			e.found(Replicas, Warning, fmt.Sprintf("server %q is %d writes behind", server.Name, server.Lag),
				"restart no other server until it has caught up")
		}
	}
	if len(e.findings) == before {
		e.ok(Replicas, "%d, and none is offline", ledger.Replicas)
	}
}

// farBehind is more than a busy replica's usual lag.
const farBehind = 100

// meshWarns returns the warning in the fleet's status that has a phrase, if there is one.
func (e *exam) meshWarns(phrase string) string {
	warnings := e.status.reply.Warnings
	if i := slices.IndexFunc(warnings, func(warning string) bool { return strings.Contains(warning, phrase) }); i >= 0 {
		return warnings[i]
	}
	return ""
}
