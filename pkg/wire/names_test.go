package wire_test

import (
	"regexp"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

const someSession = "0190c3a4-5b6c-7d8e-9f01-23456789abcd"

func FuzzNamesFollowTheRule(f *testing.F) {
	for _, seed := range []string{
		"alice", "CI-7_b", "0", "", "_a", "-a", "a.b", "a b", "*", ">", "é", "\u212a", "a\n", "\xff",
		strings.Repeat("a", 64), strings.Repeat("a", 65),
	} {
		f.Add(seed)
	}
	rule := regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_-]{0,63}$`)
	f.Fuzz(func(t *testing.T, name string) {
		agent, agentErr := wire.ParseAgent(name)
		fleet, fleetErr := wire.ParseFleet(name)
		if !rule.MatchString(name) {
			for _, err := range []error{agentErr, fleetErr} {
				wantPrintableRefusal(t, err)
				wantRefusal(t, err, wire.CodeInvalid, "1-64 of a-z 0-9 _ -")
			}
			return
		}
		if want := strings.ToLower(name); string(agent) != want || string(fleet) != want || agentErr != nil ||
			fleetErr != nil {
			t.Fatalf("%q gave agent %q, %v and fleet %q, %v", name, agent, agentErr, fleet, fleetErr)
		}
	})
}

func TestNameOnTheWireMustAlreadyBeInLowerCase(t *testing.T) {
	t.Parallel()
	wantRefusal(t, wire.Agent("Alice").Check(), wire.CodeInvalid, `"Alice"`)
}

func TestSessionIDIsAWholeUUIDInEitherCase(t *testing.T) {
	t.Parallel()
	if id, err := wire.ParseSessionID(strings.ToUpper(someSession)); id != someSession || err != nil {
		t.Errorf("got %q, %v; want %q", id, err, someSession)
	}
	for _, bad := range []string{
		"", "6789abcd", someSession + "0", someSession[:35] + "g", strings.ReplaceAll(someSession, "-", "0"),
	} {
		_, err := wire.ParseSessionID(bad)
		wantRefusal(t, err, wire.CodeInvalid, "session")
	}
}

func TestShortIDIsASuffix(t *testing.T) {
	t.Parallel()
	for id, want := range map[wire.SessionID]string{someSession: "6789abcd", "abc": "abc", "": ""} {
		if got := id.Short(); got != want {
			t.Errorf("%q is shortened to %q, want %q", id, got, want)
		}
	}
}

func TestSubjectsAndStoresHaveTheirPublishedNames(t *testing.T) {
	t.Parallel()
	const fleet wire.Fleet = "prod"
	for _, c := range []struct{ got, want string }{
		{wire.SessionOpen.Subject(fleet, "alice"), "muster.prod.agent.alice.session.open"},
		{wire.Beat.Subject(fleet, "*"), "muster.prod.agent.*.beat"},
		{wire.QuerySnapshot.Subject(fleet, "alice"), "muster.prod.query.snapshot"},
		{wire.AgentFreeze.Subject(fleet, "alice"), "muster.prod.admin.agent.freeze"},
		{wire.Sweep.Subject(fleet, ""), "muster.prod.sys.sweep"},
		{fleet.EventSubject("alice", wire.FactSessionEnded), "muster.prod.event.alice.session.ended"},
		{fleet.EventSubject("", wire.FactRoleGranted), "muster.prod.event._.role.granted"},
		{fleet.LedgerStream(), "MUSTER_prod_LEDGER"},
		{fleet.SessionsBucket(), "muster_prod_sessions"},
		{string(wire.KindClaim.Key("src/a.go")), "claim/src/a.go"},
		{string(wire.Key("claim/src/a.go").Kind()), "claim"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
