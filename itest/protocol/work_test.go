package protocol

import (
	"bytes"
	"encoding/json"
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func init() {
	tours = append(tours, tourWork, tourGoals)
}

// labourer writes requests about work as JSON, in which $S is its session and $A also the attempt
// or monitor that it last took.
type labourer struct {
	session
	item  wire.ItemID
	fence wire.Fence
}

func (l *labourer) fill(body string) string {
	return strings.NewReplacer("$S", fmt.Sprintf(`"session":%q`, l.ID), "$A",
		fmt.Sprintf(`"session":%q,"item":%q,"fence":%d`, l.ID, l.item, l.fence)).Replace(body)
}

func (l *labourer) asks(endpoint wire.Endpoint, body string) call[json.RawMessage] {
	return call[json.RawMessage]{l.f, endpoint, l.Agent, l.fill(body)}
}

func (l *labourer) takes() {
	l.f.T.Helper()
	taken := rig.Decode[wire.TakeReply](l.f.T, l.asks(wire.WorkTake, `{$S,"wait_ms":30000}`).ok())
	l.item, l.fence = taken.Item.ID, taken.Attempt.Fence
}

// hurries finishes one item and takes the next in one request.
func (l *labourer) hurries() {
	l.f.T.Helper()
	l.asks(wire.WorkImport, `{$S,"items":[{"title":"one"},{"title":"two"}]}`).ok()
	l.takes()
	next := rig.Decode[wire.CompleteReply](l.f.T, l.asks(wire.WorkComplete, `{$A,"take":"default"}`).ok()).Next
	l.item, l.fence = next.Item.ID, next.Attempt.Fence
	l.asks(wire.WorkComplete, `{$A,"take":"default"}`).ok()
}

func (l *labourer) observes() {
	l.f.T.Helper()
	monitor := rig.Decode[wire.MonitorReply](l.f.T, l.asks(wire.MonitorTake, `{$S,"wait_ms":30000}`).ok()).Monitor
	l.item, l.fence = monitor.Item, monitor.Observer.Fence
}

func tourWork(f *fleet) {
	l := &labourer{session: f.open("labourer")}
	l.hurries()
	l.repair(func(c call[json.RawMessage]) { c.ok() })
	l.close().ok()
}

// repair takes one item through every gate and kind of wait, using every endpoint. Send must send each step.
func (l *labourer) repair(send func(call[json.RawMessage])) {
	do := func(endpoint wire.Endpoint, body string) { send(l.asks(endpoint, body)) }
	do(wire.BudgetSet, `{"agent":"labourer","units":100,"window_ms":3600000}`)
	do(wire.WorkTake, `{$S}`)
	do(wire.AdminWorkAdd,
		`{"title":"repair","key":"fix","body":"it is broken","gate":true,"review":true,"backoff_ms":0,`+
			`"timeout_ms":600000,"by":"me"}`)
	do(wire.WorkAdd,
		`{$S,"title":"announce","key":"tell","after":["fix"],"queue":"news","priority":-1,"assignee":"crier"}`)
	do(wire.WorkImport, `{$S,"items":[{"title":"later","delay_ms":3600000}]}`)
	do(wire.AdminWorkImport, `{"items":[{"title":"again","key":"fix"}]}`)
	do(wire.WorkApprove, `{"item":"fix","by":"me","note":"go"}`)
	l.takes()
	do(wire.WorkWatch, `{$A}`)
	do(wire.WorkNote, `{$A,"progress":"edited","evidence":["it builds"],"revision":"r1","next":"push"}`)
	do(wire.BudgetSpend, `{$A,"key":"tokens","units":80}`)
	do(wire.EffectBegin, `{$A,"key":"push","intent":"git push"}`)
	do(wire.EffectSettle, `{$A,"key":"push","state":"unknown"}`)
	do(wire.WorkWait, `{$A,"effect":true}`)
	do(wire.EffectResolve, `{"item":"fix","key":"push","state":"committed","receipt":"pushed"}`)
	l.takes()
	do(wire.WorkWait, `{$A,"monitor":{"target":"ci","seen":"running"}}`)
	l.observes()
	do(wire.MonitorTake, `{$S}`)
	do(wire.QueryMonitors, `{}`)
	do(wire.MonitorReport, `{$A,"observation":"green","revision":"r1"}`)
	l.takes()
	do(wire.WorkFail, `{$A,"note":"flaky"}`)
	l.takes()
	do(wire.WorkRelease, `{$A}`)
	l.takes()
	do(wire.WorkWait, `{$A,"gate":"merge?"}`)
	do(wire.WorkReject, `{"item":"fix","rework":true}`)
	l.takes()
	do(wire.WorkComplete, `{$A,"result":"fixed","revision":"r2"}`)
	do(wire.WorkCancel, `{"item":"tell"}`)
	do(wire.QueryItem, `{"item":"tell"}`)
	do(wire.WorkRetry, `{"item":"tell"}`)
	do(wire.WorkApprove, `{"item":"fix","revision":"r2"}`)
	do(wire.QueryItem, `{"item":"fix"}`)
	do(wire.QueryItems, `{"limit":2}`)
	do(wire.QueryBudgets, `{}`)
	do(wire.QueryShouldRun, `{"agent":"labourer"}`)
}

func TestWorkSchemasRefuseDoctoredTraffic(t *testing.T) {
	t.Parallel()
	f := start(t)
	tourWork(f)
	for _, c := range []struct {
		file     schemaFile
		old, new string
	}{
		{requestSchema(wire.WorkAdd), `"announce"`, `" "`},
		{requestSchema(wire.WorkWait), `"gate"`, `"delay_ms":1,"gate"`},
		{requestSchema(wire.EffectResolve), `committed`, `absent`},
		{requestSchema(wire.BudgetSet), `"units"`, `"remove":true,"units"`},
		{requestSchema(wire.BudgetSpend), `"fence":\d+,`, ``},
		{replySchema(wire.WorkTake), `"state":"running"`, `"state":"ready"`},
		{replySchema(wire.WorkComplete), `"waiting_for":"gate",`, ``},
		{replySchema(wire.QueryItem), `"state":"committed"`, `"state":"open"`},
		{replySchema(wire.QueryShouldRun), `"run":true`, `"run":false`},
	} {
		if doctored := regexp.MustCompile(c.old).ReplaceAll(f.tap.seen[c.file], []byte(c.new)); len(doctored) == 0 ||
			validate(c.file, doctored) == nil {
			t.Errorf("%s accepts %s in place of %s: %.300s", c.file, c.new, c.old, doctored)
		}
	}
	kinds := map[wire.Kind]bool{}
	for _, line := range f.ledgerLines() {
		if fact := rig.Decode[wire.Fact](t, line); fact.Role == wire.ServiceWork &&
			validate(factSchema, bytes.Replace(line, fact.State, []byte(`{}`), 1)) != nil {
			kinds[fact.Key.Kind()] = true
		}
	}
	for _, kind := range []wire.Kind{
		wire.KindItem, wire.KindBody, wire.KindHandoff, wire.KindEffect, wire.KindMonitor, wire.KindBudget,
		wire.KindSpend,
	} {
		rig.SameJSON(t, "an empty state is refused for "+string(kind), kinds[kind], true)
	}
}
