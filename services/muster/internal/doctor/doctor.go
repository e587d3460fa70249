// Package doctor looks for what is wrong with a deployment, and says how to mend it. It writes no fact.
package doctor

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/mesh/varz"
)

// Check names something that is looked at.
type Check string

// The checks.
const (
	Connection  Check = "connection"
	Permissions Check = "permissions"
	Version     Check = "version"
	JetStream   Check = "jetstream"
	Roles       Check = "roles"
	Ledger      Check = "ledger"
	Replicas    Check = "replicas"
	Limits      Check = "limits"
	Monitor     Check = "monitor"
	Sync        Check = "sync"
	Storage     Check = "storage"
	Clock       Check = "clock"
	Hooks       Check = "hooks"
)

// Verdict is how a check came out.
type Verdict string

// The verdicts.
const (
	OK      Verdict = "ok"
	Warning Verdict = "warn"
	Failed  Verdict = "fail"
	Skipped Verdict = "skip" // It could not be checked.
)

// Finding is one result. A check has one for each server that it is about.
type Finding struct {
	Check   Check   `json:"check"`
	Verdict Verdict `json:"verdict"`
	Detail  string  `json:"detail"`
	// Mend is what to do about it, unless the verdict is ok.
	Mend string `json:"mend,omitzero"`
}

// Report is every finding. OK is set if none failed.
type Report struct {
	OK       bool      `json:"ok"`
	Findings []Finding `json:"findings"`
}

// Target is what to examine.
type Target struct {
	muster.Config
	// Monitors are the URLs of the servers' monitoring ports.
	Monitors []string
	// Replicas is how many the fleet is to have, if that is more than it has.
	Replicas int
	// Timeout bounds each question.
	Timeout time.Duration
}

// exam is what has been learnt so far. A check uses what those before it left.
type exam struct {
	Target
	findings []Finding

	conn                  *nats.Conn
	mayQuery, mayDescribe bool
	// status and stream are nil if they could not be had.
	status  *answer[wire.FleetStatus]
	stream  *answer[*jetstream.StreamInfo]
	servers []answer[varz.Server]
}

// answer is a reply, and the times on this machine between which it was made.
type answer[Reply any] struct {
	reply      Reply
	asked, got time.Time
}

func ask[Reply any](
	ctx context.Context, e *exam, question func(context.Context) (Reply, error),
) (*answer[Reply], error) {
	ctx, cancel := context.WithTimeout(ctx, e.Timeout)
	defer cancel()
	asked := time.Now()
	reply, err := question(ctx)
	if err != nil {
		return nil, err
	}
	return &answer[Reply]{reply: reply, asked: asked, got: time.Now()}, nil
}

// Examine makes every check that what it finds allows.
func Examine(ctx context.Context, patient Target) Report {
	e := &exam{Target: patient}
	e.connect()
	if e.conn != nil {
		defer e.conn.Close()
		e.checkPermissions()
		e.checkVersion()
		e.checkJetStream(ctx)
		e.checkRoles(ctx)
		e.checkReplicas()
		e.checkLimits(ctx)
		e.checkStreamSizes(ctx)
	}
	// The monitoring ports may answer when the clients' port does not.
	e.readMonitors(ctx)
	if e.conn != nil || len(e.servers) > 0 {
		e.checkSync()
		e.checkStorage()
		e.checkClocks()
	}
	e.checkHooks(ctx)
	return Report{Findings: e.findings, OK: !slices.ContainsFunc(e.findings, func(f Finding) bool {
		return f.Verdict == Failed
	})}
}

func (e *exam) ok(check Check, format string, args ...any) {
	e.found(check, OK, fmt.Sprintf(format, args...), "")
}

func (e *exam) found(check Check, verdict Verdict, detail, mend string) {
	e.findings = append(e.findings, Finding{Check: check, Verdict: verdict, Detail: detail, Mend: mend})
}
