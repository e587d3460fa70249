package protocol

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// tourGoals takes a goal through each way of being held and mended, by an operator and by a lead.
func tourGoals(f *fleet) {
	l := &labourer{session: f.open("lead", `"stall_ms":3600000`)}
	do := func(endpoint wire.Endpoint, body string) { l.asks(endpoint, body).ok() }
	do(wire.QueueSet, `{"queue":"default","max_running":5}`)
	do(wire.BudgetSet, `{"agent":"lead","units":1000,"hard":true}`)
	do(wire.WorkImport, `{$S,"goal":{"title":"ship","key":"ship","max_spend":10},"items":[
		{"title":"tidy","key":"tidy","after_any":["build"],"queue":"tidying"},
		{"title":"build","key":"build","leases":[{"resource":"tour/src"}],"stall_ms":3600000,"priority":9},
		{"title":"part","key":"part","parent":"build","queue":"parts","gate":true}]}`)
	l.takes()
	l.beat().with(`"progress":true,"status":"working"`).ok()
	do(wire.BudgetSpend, `{$A,"key":"tokens","units":10}`)
	do(wire.QueryItems, `{"blocked_by":"budget","parent":"ship"}`)
	do(wire.AgentWorkEdit, `{$S,"item":"ship","max_spend":20}`)
	l.takes()
	do(wire.WorkWait, `{$A,"children":true}`)
	do(wire.WorkEdit, `{"item":"part","body":"in short","after":[]}`)
	for _, endpoint := range []wire.Endpoint{
		wire.AgentWorkPause, wire.AgentWorkResume, wire.AgentWorkCancel, wire.AgentWorkRetry, wire.AgentWorkSkip,
		wire.WorkPause, wire.WorkResume, wire.WorkSkip,
	} {
		if strings.HasPrefix(string(endpoint), "agent.") {
			do(endpoint, `{$S,"item":"part"}`)
		} else {
			do(endpoint, `{"item":"tidy"}`)
		}
	}
	l.takes()
	do(wire.WorkFail, `{$A,"final":true,"exit_code":3}`)
	do(wire.QueryAwait, `{"item":"ship","wait_ms":30000}`)
	do(wire.QueryTree, `{"item":"ship"}`)
	do(wire.QueryWhy, `{"item":"ship"}`)
	do(wire.QueryQueues, `{}`)
	do(wire.WorkCancel, `{"item":"ship"}`)
	do(wire.QueueSet, `{"queue":"default","max_running":0}`)
	do(wire.SignalSend, `{$S,"target":"tour","observation":"green"}`)
	do(wire.AdminSignalSend, `{"target":"tour"}`)

	target := fmt.Sprintf(`{$S,"target":%q}`, f.open("helper", childOf(l.session)).ID)
	do(wire.AgentSessionRetire, target)
	do(wire.AgentSessionKill, target)
	l.close().ok()
}

func TestWantOfAuthorityIsAConflictThatSaysSo(t *testing.T) {
	t.Parallel()
	f := start(t)
	l := &labourer{session: f.open("lead")}
	another := fmt.Sprintf(`{$S,"target":%q}`, f.open("other").ID)
	refusal := l.asks(wire.AgentSessionKill, another).refused(wire.CodeConflict)
	rig.Same(t, "denied", refusal.Denied, true)
}
