package render

import (
	"strings"
	"testing"
	"time"

	"github.com/muster/muster/pkg/wire"
)

var noon = time.Date(2030, 1, 2, 12, 0, 0, 0, time.UTC)

func drawn(t *testing.T, draw func(*Screen)) string {
	t.Helper()
	screen := NewScreen(noon)
	draw(screen)
	var out strings.Builder
	if err := screen.Print(&out); err != nil {
		t.Fatal(err)
	}
	return out.String()
}

func expect(t *testing.T, got, want string) {
	t.Helper()
	want = strings.TrimPrefix(want, "\n")
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}

func session(name string, parent wire.SessionID) wire.Session {
	return wire.Session{
		ID: wire.SessionID(name), Agent: wire.Agent(name), Parent: parent, Status: wire.StatusIdle,
		StartedAt: noon.Add(-90 * time.Second),
	}
}

func TestRosterDrawsEachSessionUnderItsParent(t *testing.T) {
	lead := session("lead", "")
	lead.Title, lead.Note, lead.LastBeatAt, lead.Expiring = "ship", "step 2", noon.Add(-3*time.Second), true
	roster := wire.Snapshot{
		Sessions: []wire.Session{
			lead, session("one", "lead"), session("orphan", "gone"), session("two", "lead"), session("deep", "one"),
		},
		Leases: []wire.Lease{{Session: "two", Resources: []wire.Resource{"a", "b", "c", "d", "e"}}},
		Claims: []wire.Claim{{Agent: "away", Resource: "docs", At: noon.Add(-26 * time.Hour)}},
	}
	expect(t, drawn(t, func(s *Screen) { s.Roster(roster, "") }), `
AGENT       SESSION  STATUS         AGE    LAST BEAT  HOLDS             DOING
lead        lead     idle,expiring  1m30s  3s ago     -                 step 2 (ship)
├─ one      one      idle           1m30s  -          -
│  └─ deep  deep     idle           1m30s  -          -
└─ two      two      idle           1m30s  -          a, b, c, +2 more
orphan      orphan   idle           1m30s  -          -

AGENT  CLAIMED   RESOURCE
away   1d2h ago  docs
`)
}

func TestRosterOfAFleetWithWorkShowsEachSessionsItem(t *testing.T) {
	busy := session("busy", "")
	busy.Item, busy.Retiring = "0000-4b8df2bb", &wire.Retirement{}
	roster := wire.Snapshot{
		Sessions: []wire.Session{busy, session("free", "")}, Work: wire.WorkCounts{Running: 1, Done: 4},
	}
	expect(t, drawn(t, func(s *Screen) { s.Roster(roster, "") }), `
AGENT  SESSION  STATUS         AGE    LAST BEAT  HOLDS  ITEM      DOING
busy   busy     idle,retiring  1m30s  -          -      4b8df2bb
free   free     idle           1m30s  -          -      -

Work: 1 running, 4 done
`)
}

func TestRingOfParentsHidesNoSession(t *testing.T) {
	if nodes := spawnTree([]wire.Session{session("a", "b"), session("b", "a"), session("c", "c")}); len(nodes) != 3 {
		t.Errorf("drew %d of 3 sessions", len(nodes))
	}
}

func TestEveryStaleAnswerSaysSoFirst(t *testing.T) {
	for name, draw := range map[string]func(*Screen){
		"roster":  func(s *Screen) { s.Roster(wire.Snapshot{Stale: true}, "") },
		"history": func(s *Screen) { s.History(wire.History{Stale: true}, "a") },
		"alarms":  func(s *Screen) { s.Alarms(wire.Alarms{Stale: true}) },
		"status":  func(s *Screen) { s.Status(wire.FleetStatus{Stale: true}, "f") },
		"leases":  func(s *Screen) { s.Leases(LeaseList{Stale: true}) },
		"claims":  func(s *Screen) { s.Claims(ClaimList{Stale: true}) },
		"holders": func(s *Screen) { s.Holders(wire.Holders{Stale: true}, "r") },
	} {
		if got := drawn(t, draw); !strings.HasPrefix(got, "STALE") {
			t.Errorf("%s shows:\n%s", name, got)
		}
	}
}

func TestStatusShowsWhatIsAiling(t *testing.T) {
	status := wire.FleetStatus{
		Life: "l1", Settings: wire.DefaultSettings(), Counts: wire.Counts{Agents: 1},
		Work: wire.WorkCounts{Ready: 3, Waiting: 2, Failed: 1, Gates: 2, UnknownEffects: 1},
		Roles: map[wire.Service]wire.RoleStatus{
			"sweeper": {Role: wire.Role{Instance: "box", Fence: 7, GrantedAt: noon}, Lag: 12},
		},
		Ledger: &wire.LedgerStatus{Head: 40, Bytes: 3 << 19, Replicas: 2, Servers: []wire.ServerStatus{
			{Name: "n1", Leader: true}, {Name: "n2", Lag: 5},
		}},
		Frozen:   []wire.Agent{"ci", "other"},
		Freezes:  []wire.Freeze{{Agent: "ci", At: noon, Tree: true, By: "ann", Note: "spend"}},
		Warnings: []string{"no sweeper"},
	}
	expect(t, drawn(t, func(s *Screen) { s.Status(status, "prod") }), `
Fleet   prod (life l1)
Has     1 agent, 0 live sessions, 0 leases, 0 claims, 0 records, 0 edges
Work    3 ready, 2 waiting, 1 failed; 2 at a gate; 1 unknown effect
Beats   every 10s; abandoned after 3 are missed
Ledger  at fact 40, 1536KiB, 2 replicas

ROLE     STATE   LAG  FENCE  GRANTED  INSTANCE
sweeper  silent  12   7      0s ago   box

REPLICA  STATE   LAG
n1       leader  0
n2       behind  5

FROZEN  SINCE   DETAIL
ci      0s ago  with its descendants, by ann: spend
other   -

Warning: no sweeper
`)
}

func TestFactFromANewerMeshStillGetsItsLine(t *testing.T) {
	for _, key := range []wire.Key{"budget/ci", "lease/4"} {
		got := drawn(t, func(s *Screen) { s.Fact(wire.Fact{Type: "new.thing", Key: key, State: []byte("[]")}) })
		if !strings.Contains(got, "new.thing") || !strings.Contains(got, string(key)) {
			t.Errorf("got %q", got)
		}
	}
}

func TestRedrawNeverScrollsOrWraps(t *testing.T) {
	screen := NewScreen(noon)
	for range 9 {
		screen.Line("%s", strings.Repeat("x", 40))
	}
	var out strings.Builder
	if err := screen.Redraw(&out, 20, 4); err != nil {
		t.Fatal(err)
	}
	line := strings.Repeat("x", 18) + "…\x1b[K\n"
	expect(t, out.String(), "\x1b[H"+line+line+"… and 7 more lines\x1b[K\n\x1b[J")
}
