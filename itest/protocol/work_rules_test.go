package protocol

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

func TestRepeatOfAnyChangeToWorkChangesNothingEvenAfterAFailover(t *testing.T) {
	t.Parallel()
	f := start(t)
	l := &labourer{session: f.open("labourer")}
	var sent []call[json.RawMessage]
	var answers []json.RawMessage
	l.repair(func(c call[json.RawMessage]) {
		if strings.HasPrefix(string(c.endpoint), "query.") {
			return
		}
		c = c.id(wire.RequestID(fmt.Sprint(len(sent))))
		sent, answers = append(sent, c), append(answers, c.ok())
		rig.SameJSON(t, "a repeat of "+c.String(), c.ok(), answers[len(answers)-1])
	})
	f.Mesh.StopService(t, wire.ServiceWork)
	f.Mesh.StartService(t, wire.ServiceWork)
	l.asks(wire.WorkAdd, `{$S,"title":"bait"}`).ok()
	cursor := f.cursor()

	// These answer from the present: with what has become of the item or the budget, or that the grant is over.
	present := []wire.Endpoint{
		wire.WorkAdd, wire.AdminWorkAdd, wire.BudgetSpend, wire.WorkTake, wire.MonitorTake, wire.WorkWatch,
		wire.EffectBegin,
	}
	for i, c := range slices.Backward(sent) {
		if !slices.Contains(present, c.endpoint) {
			rig.SameJSON(t, "a late repeat of "+c.String(), c.ok(), answers[i])
		} else if _, refusal := c.try(); refusal != nil {
			rig.SameJSON(t, "the refusal of "+c.String(), refusal.Code, wire.CodeStaleFence)
		}
	}
	rig.SameJSON(t, "facts of work", slices.DeleteFunc(f.changes(cursor).ok().Facts,
		func(fact wire.Fact) bool { return fact.Role != wire.ServiceWork }), nil)
}

func TestAgentCannotApprove(t *testing.T) {
	t.Parallel()
	f := start(t)
	l := &labourer{session: f.open("labourer")}
	l.asks(wire.WorkAdd, `{$S,"title":"mine","key":"mine","gate":true}`).ok()
	if _, err := f.Conn.Request("muster.default.agent.labourer.work.approve", []byte(l.fill(`{$S,"item":"mine"}`)),
		rig.Patience); !errors.Is(err, nats.ErrNoResponders) {
		t.Errorf("an agent's own subjects answer an approval: %v", err)
	}
	l.asks(wire.WorkApprove, `{$S,"item":"mine"}`).refused(wire.CodeInvalid)
	again := rig.Decode[wire.AddReply](t, l.asks(wire.WorkAdd, `{$S,"title":"mine","key":"mine"}`).ok())
	rig.SameJSON(t, "obstacle after adding it again with no gate", again.Item.WaitingFor, wire.ForGate)
}

func TestBadInputToWorkIsRefusedWithItsCause(t *testing.T) {
	t.Parallel()
	f := start(t)
	l := &labourer{session: f.open("labourer")}
	l.asks(wire.WorkAdd, `{$S,"title":"it","key":"it"}`).ok()
	l.takes()
	before := l.asks(wire.QueryItem, `{"item":"it"}`).ok()
	long := func(format string, size int) string { return fmt.Sprintf(format, strings.Repeat("x", size)) }

	const invalid, tooLarge = wire.CodeInvalid, wire.CodeTooLarge
	for _, c := range []struct {
		endpoint wire.Endpoint
		body     string
		code     wire.Code
		cause    string
	}{
		{wire.WorkAdd, `{"title":"x"}`, invalid, "session is required"},
		{wire.WorkAdd, `{$S}`, invalid, "title is required"},
		{wire.WorkAdd, `{$S,"title":"x","queue":"Docs"}`, invalid, "a-z 0-9"},
		{wire.WorkAdd, `{$S,"title":"x","priority":1.5}`, invalid, "priority"},
		{wire.WorkAdd, `{$S,"title":"x","timeout_ms":99}`, invalid, "timeout_ms"},
		{wire.WorkAdd, `{$S,"title":"x","max_failures":0}`, invalid, "max_failures"},
		{wire.WorkAdd, `{$S,"title":"x","after":["\u001b[2J"]}`, wire.CodeNotFound, "no item"},
		{wire.AdminWorkAdd, long(`{"title":"x","body":%q}`, 128<<10+1), tooLarge, "body"},
		{wire.WorkImport, `{$S,"items":[{"titel":"x"}]}`, invalid, "items.0.titel"},
		{wire.AdminWorkImport, `{"items":[],"more":true}`, invalid, "batch"},
		{wire.WorkTake, `{$S,"wait_ms":30001}`, invalid, "wait_ms"},
		{wire.WorkWatch, `{$A,"wait_ms":-1}`, invalid, "wait_ms"},
		{wire.WorkNote, `{$S,"item":"it","fence":1}`, invalid, "UUID"},
		{wire.WorkNote, long(`{$A,"evidence":[%q]}`, 16<<10+1), tooLarge, "evidence"},
		{wire.WorkWait, `{$A}`, invalid, "give one of"},
		{wire.WorkWait, `{$A,"delay_ms":1,"gate":"?"}`, invalid, "give one of"},
		{wire.WorkWait, `{$A,"monitor":{}}`, invalid, "target is required"},
		{
			wire.WorkWait, `{$A,"monitor":{"target":"ci","interval_ms":200,"max_interval_ms":100}}`, invalid,
			"max_interval_ms",
		},
		{wire.WorkComplete, long(`{$A,"result":%q}`, 16<<10+1), tooLarge, "result"},
		{wire.WorkComplete, `{$A,"take":"no queue"}`, invalid, "take"},
		{wire.EffectBegin, `{$A}`, invalid, "key is required"},
		{wire.EffectSettle, `{$A,"key":"k","state":"open"}`, invalid, "committed, absent or unknown"},
		{wire.EffectSettle, `{$A,"key":"k","state":"absent","receipt":"r"}`, invalid, "receipt"},
		{wire.EffectResolve, `{"item":"it","key":"k","state":"unknown"}`, invalid, "committed or absent"},
		{wire.BudgetSpend, `{$S,"key":"k","units":-1}`, invalid, "units"},
		{wire.BudgetSpend, `{$S,"key":"k","units":1,"fence":1}`, invalid, "item"},
		{wire.BudgetSet, `{"agent":"a"}`, invalid, "units"},
		{wire.QueryItems, `{"states":["busy"]}`, invalid, "state"},
		{wire.QueryItems, `{"page":"nonsense"}`, invalid, "page"},
		{wire.QueryShouldRun, `{}`, invalid, "agent"},
	} {
		f.wantCause(c.endpoint, l.Agent, l.fill(c.body), c.code, c.cause)
	}
	rig.SameJSON(t, "the item", l.asks(wire.QueryItem, `{"item":"it"}`).ok(), before)
}
