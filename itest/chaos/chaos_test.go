//go:build unix

package chaos_test

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger/audit"
)

var (
	seedFlag     = flag.Uint64("chaos.seed", 1, "the first run's seed; 0 draws one")
	timeFlag     = flag.Duration("chaos.time", 10*time.Second, "roughly how long each run's faults last")
	serversFlag  = flag.Int("chaos.servers", 1, "how many NATS servers: 1 or 3")
	runsFlag     = flag.Int("chaos.runs", 1, "how many runs, each with the next seed")
	keepFlag     = flag.Bool("chaos.keep", false, "keep the evidence of a run that passes too")
	evidenceFlag = flag.String("chaos.evidence", "", "judge the evidence in this `file`, and run nothing")
)

func TestMain(m *testing.M) { rig.Main(m) }

func TestPromisesHoldThroughFaults(t *testing.T) {
	if *evidenceFlag != "" {
		data, err := os.ReadFile(*evidenceFlag)
		if err != nil {
			t.Fatal(err)
		}
		e := decode(t, data)
		t.Log(summary(e), totals(e.Faults, check.Stalls(e)))
		judge(t, e)
		return
	}
	first := cmp.Or(*seedFlag, 1+rand.Uint64N(1<<32))
	var stalls []check.Stall
	var faults []check.Fault
	defer func() {
		t.Logf("in all, with -chaos.runs=%d -chaos.servers=%d:%s", *runsFlag, *serversFlag, totals(faults, stalls))
	}()
	for i := range uint64(*runsFlag) {
		t.Run(fmt.Sprint("seed_", first+i), func(t *testing.T) {
			t.Logf("repeat with -chaos.seed=%d -chaos.servers=%d -chaos.time=%v", first+i, *serversFlag, *timeFlag)
			r := start(t, first+i, *serversFlag, *timeFlag)
			defer r.keep()
			r.play(*timeFlag)
			e := decode(t, r.encode())
			t.Log(summary(e))
			faults, stalls = append(faults, e.Faults...), append(stalls, check.Stalls(e)...)
			if r.ctx.Err() != nil {
				t.Fatal(context.Cause(r.ctx))
			}
			t.Run("the ledger passes its audit", r.audit)
			judge(t, e)
		})
	}
}

func decode(t *testing.T, data []byte) *check.Evidence {
	var e check.Evidence
	if err := json.Unmarshal(data, &e); err != nil {
		t.Fatal(err)
	}
	return &e
}

// judge runs each checker on the evidence as it is, and on each doctored copy.
func judge(t *testing.T, genuine *check.Evidence) {
	forgeries := allForgeries()
	for _, checker := range check.All() {
		t.Run(checker.Name, func(t *testing.T) {
			holds := t.Run("holds", func(t *testing.T) {
				if err := checker.Check(genuine); err != nil {
					t.Fatal(err)
				}
			})
			if len(forgeries[checker.Name]) == 0 {
				t.Error("nothing shows that this checker bites; add a forgery")
			}
			for i := 0; holds && i < len(forgeries[checker.Name]); i++ {
				forgery := forgeries[checker.Name][i]
				t.Run("bites on "+forgery.name, func(t *testing.T) {
					d := newDoctor(t, genuine)
					forgery.doctor(d)
					err := checker.Check(d.Evidence)
					if err == nil || errors.Is(err, check.ErrNoEvidence) ||
						!strings.Contains(err.Error(), forgery.verdict) {
						t.Errorf("got %v, want a violation that says %q", err, forgery.verdict)
					}
				})
			}
		})
	}
}

// audit asks what `muster verify` would, which is a second opinion on the ledger.
func (r *run) audit(t *testing.T) {
	var report audit.Report
	rig.Eventually(t, "the ledger has been audited", func() (err error) {
		report, err = audit.Ledger(t.Context(), r.store)
		return err
	})
	for _, violation := range report.Violations {
		t.Error(violation)
	}
	if min(report.Endings, report.Grants, report.Records, report.Alarms) == 0 || report.Partial > 0 {
		t.Errorf("the audit saw too little: %+v", report)
	}
}

func (r *run) encode() (data []byte) {
	r.record(func(e *check.Evidence) {
		var err error
		data, err = json.Marshal(e)
		if err != nil {
			r.t.Error(err)
		}
	})
	return data
}

func (r *run) keep() {
	if !r.t.Failed() && !*keepFlag {
		return
	}
	files := map[string][]byte{"evidence.json": r.encode()}
	for i, process := range r.copies {
		files[fmt.Sprintf("serve-%d.log", i)] = []byte(process.Output())
	}
	for _, server := range r.servers {
		files["nats-"+server.Name+".log"] = []byte(server.Output())
	}
	dir, err := os.MkdirTemp("", fmt.Sprintf("muster-chaos-%d-", r.evidence.Seed))
	for name, data := range files {
		if err == nil {
			err = os.WriteFile(filepath.Join(dir, name), data, 0o600)
		}
	}
	if err != nil {
		r.t.Errorf("keep the evidence: %v", err)
	}
	r.t.Logf("the evidence of seed %d is in %s", r.evidence.Seed, dir)
}
