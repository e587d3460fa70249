package protocol

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"
	"unicode"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
)

// wantCause checks that a raw request is refused in printable words that name the cause.
func (f *fleet) wantCause(endpoint wire.Endpoint, agent wire.Agent, body string, code wire.Code, cause string) {
	f.T.Helper()
	c := call[json.RawMessage]{f, endpoint, agent, body}
	reply, refusal := c.try()
	switch {
	case refusal == nil:
		f.T.Errorf("%s: want %s, got %.200s", c, code, reply)
	case refusal.Code != code || !strings.Contains(refusal.Message, cause) ||
		strings.ContainsFunc(refusal.Message, unicode.IsControl):
		f.T.Errorf("%s: want %s that mentions %s, got %s: %q", c, code, cause, refusal.Code, refusal.Message)
	}
}

func TestEveryEndpointRefusesMalformedRequestsAndAppendsNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	head := f.ledger().CachedInfo().State.LastSeq
	oversize := "{" + strings.Repeat(" ", wire.MaxBodyBytes) + "}"
	for _, entry := range endpoints.Public() {
		endpoint := entry.Name
		f.wantCause(endpoint, "alice", `{]`, wire.CodeInvalid, "not valid JSON")
		f.wantCause(endpoint, "alice", "\x1b[2J\r\n[]", wire.CodeInvalid, "JSON object")
		f.wantCause(endpoint, "alice", `{"sesion":1}`, wire.CodeInvalid, `unknown field "sesion"`)
		f.wantCause(endpoint, "alice", oversize, wire.CodeTooLarge, "256KiB")
		if strings.HasPrefix(string(endpoint), "agent.") {
			for _, name := range []wire.Agent{"Alice", "_", "-a", "é", "a\x1b", wire.Agent(strings.Repeat("a", 65))} {
				f.wantCause(endpoint, name, `{}`, wire.CodeInvalid, "1-64 of a-z 0-9 _ -")
			}
		}
	}
	rig.SameJSON(t, "the ledger's last message", f.ledger().CachedInfo().State.LastSeq, head)
}

func TestBadInputIsRefusedWithItsCauseAndChangesNothing(t *testing.T) {
	t.Parallel()
	f := start(t)
	alice := f.open("alice")
	fill := strings.NewReplacer("$S", fmt.Sprintf(`"session":%q`, alice.ID), "$F",
		fmt.Sprintf(`"fence":%d`, alice.hold("r").Fence))
	cursor := f.cursor()
	long := func(format string, size int) string { return fmt.Sprintf(format, strings.Repeat("x", size)) }

	const invalid, tooLarge = wire.CodeInvalid, wire.CodeTooLarge
	for _, c := range []struct {
		endpoint wire.Endpoint
		body     string
		code     wire.Code
		cause    string
	}{
		{wire.SessionOpen, `{"interval_ms":"10s"}`, invalid, "interval_ms"},
		{wire.SessionOpen, `{"interval_ms":199}`, invalid, "interval_ms must be from 200"},
		{wire.SessionOpen, `{"lifetime_ms":0}`, invalid, "lifetime_ms"},
		{wire.SessionOpen, `{"grace_ms":1000}`, invalid, "grace_ms"},
		{wire.SessionOpen, `{"parent":"bob"}`, invalid, "parent"},
		{wire.SessionOpen, `{"labels":{"pid":7}}`, invalid, "labels.pid"},
		{wire.SessionOpen, `{"seat":"a","seat":"b"}`, invalid, "twice"},
		{wire.SessionOpen, "{\"title\":\"\xff\"}", invalid, "UTF-8"},
		{wire.SessionOpen, long(`{"title":%q}`, 1025), tooLarge, "title"},
		{wire.SessionOpen, long(`{"request_id":%q}`, 65), tooLarge, "request_id"},
		{wire.Beat, `{}`, invalid, "session is required"},
		{wire.Beat, `{"session":"abc"}`, invalid, "UUID"},
		{wire.Beat, long(`{"session":%q}`, 36), invalid, "UUID"},
		{wire.Beat, `{$S,"status":"busy"}`, invalid, "status"},
		{wire.Beat, long(`{$S,"note":%q}`, 4097), tooLarge, "note"},
		{wire.SessionClose, `{$S,"exit_code":"1"}`, invalid, "exit_code"},
		{wire.EdgePrompt, `{$S,"to":"bob"}`, invalid, "to must be"},
		{wire.LeaseAcquire, `{$S,"resources":"a"}`, invalid, "resources"},
		{wire.LeaseAcquire, `{$S,"resources":[]}`, invalid, "at least one"},
		{wire.LeaseAcquire, `{$S,"resources":["a","/"]}`, invalid, "empty"},
		{wire.LeaseAcquire, `{$S,"resources":["a/../b"]}`, invalid, `".."`},
		{wire.LeaseAcquire, `{$S,"resources":["a"],"wait_ms":30001}`, invalid, "wait_ms"},
		{wire.LeaseAcquire, long(`{$S,"resources":[%q]}`, 513), tooLarge, "512"},
		{wire.LeaseCancel, `{$S}`, invalid, "resources"},
		{wire.LeaseRelease, `{$S,"fence":9007199254740992}`, invalid, "fence"},
		{wire.ClaimTake, `{$S,"resources":["a","src/*"]}`, invalid, `"*"`},
		{wire.ClaimDrop, `{$S,"resources":[""]}`, invalid, "empty"},
		{wire.RecordPut, `{$S,$F,"resource":"r"}`, invalid, "value"},
		{wire.RecordPut, `{$S,$F,"resource":"r","value":1,"if_version":-1}`, invalid, "if_version"},
		{wire.RecordPut, long(`{$S,$F,"resource":"r","value":%q}`, 64<<10), tooLarge, "value"},
		{wire.QuerySnapshot, `{"page":"nonsense"}`, invalid, "page"},
		{wire.QuerySnapshot, `{"agent":"a.b"}`, invalid, "a-z 0-9"},
		{wire.QueryChanges, `{}`, invalid, "cursor"},
		{wire.QueryChanges, `{"cursor":"nonsense"}`, invalid, "cursor"},
		{wire.QueryHistory, `{"agent":"alice","limit":0}`, invalid, "limit"},
		{wire.QueryHistory, `{"agent":"alice","page":"nonsense"}`, invalid, "page"},
		{wire.QuerySession, `{"seat":"main"}`, invalid, "agent and seat"},
		{wire.QueryHolder, `{}`, invalid, "resource"},
		{wire.QueryHolder, `{"resource":"r","page":"nonsense"}`, invalid, "page"},
		{wire.QueryFence, `{"resource":"r"}`, invalid, "fence"},
		{wire.QueryRecord, `{"resource":".."}`, invalid, `".."`},
		{wire.QueryRecords, `{"prefix":".."}`, invalid, `".."`},
		{wire.QueryRecords, `{"limit":0}`, invalid, "limit"},
		{wire.QueryRecords, `{"page":"x"}`, invalid, "page"},
		{wire.QueryAgents, `{"limit":1001}`, invalid, "limit"},
		{wire.QueryChanges, `{"since":"yesterday"}`, invalid, "since"},
		{wire.RecordRemove, `{$S,"resource":"r"}`, invalid, "fence"},
		{wire.AdminRecordRemove, `{}`, invalid, "resource"},
		{wire.QueryAlarms, `{"limit":1001}`, invalid, "limit"},
		{wire.AgentFreeze, `{"agent":"Alice"}`, invalid, "a-z 0-9"},
		{wire.AgentUnfreeze, `{}`, invalid, "agent"},
		{wire.SessionKill, `{$S,"tree":"yes"}`, invalid, "tree"},
		{wire.SessionKill, long(`{$S,"by":%q}`, 257), tooLarge, "by"},
		{wire.LeaseRevoke, `{"fence":0}`, invalid, "fence"},
		{wire.ClaimRevoke, `{"resource":"*"}`, invalid, `"*"`},
		{wire.SettingsSet, `{"interval_ms":500,"missed_beats":1}`, invalid, "missed_beats"},
		{wire.Sweep, `{$F,"endings":[{$S,"reason":"killed"}]}`, invalid, "abandoned or expired"},
	} {
		f.wantCause(c.endpoint, "alice", fill.Replace(c.body), c.code, c.cause)
	}

	f.wantNothingSince(cursor)
	rig.SameJSON(t, "session", alice.now(), alice.Session)
}
