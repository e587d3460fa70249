package endpoints

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

// faults returns what is wrong with a table's entries.
func faults(entries []Entry) (found []string) {
	families := map[string]Callers{"query": Viewers, "agent": Agents, "admin": Operators, "sys": Services}
	for i, e := range entries {
		complain := func(wrong bool, fault string) {
			if wrong {
				found = append(found, fmt.Sprintf("%s %s", e.Name, fault))
			}
		}
		isStruct := func(t reflect.Type) bool { return t != nil && t.Kind() == reflect.Struct }
		complain(slices.ContainsFunc(entries[:i], func(o Entry) bool { return o.Name == e.Name }), "is there twice")
		complain(!slices.Contains(wire.Services(), e.Service), "has no service in wire.Services")
		complain(e.Private() && e.family() != "sys", "has no request")
		complain(!e.Private() && (!isStruct(e.Request) || !isStruct(e.Reply)), "needs two structs")
		complain(e.Callers == 0 || e.Callers != families[e.family()] && e.Name != "sys.barrier",
			"has callers that its first token does not stand for")
	}
	return found
}

func TestEveryEntryIsComplete(t *testing.T) {
	for _, fault := range faults(table) {
		t.Error(fault)
	}
}

func TestSiblingsAreOfOneService(t *testing.T) {
	for name, want := range map[wire.Endpoint]wire.Endpoint{
		wire.WorkTake: "agent.work.*", wire.WorkCancel: "admin.work.*",
		wire.Beat: wire.Beat, wire.QueryItem: wire.QueryItem, "sys.barrier": "sys.barrier",
	} {
		if entry, _ := Find(name); entry.Siblings() != want {
			t.Errorf("%s has the siblings %s, want %s", name, entry.Siblings(), want)
		}
	}
}

func TestEachServiceFitsAConnectionOfFiftySubscriptions(t *testing.T) {
	const others = 12 // Nine for `nats micro`, and the connection's own.
	for _, service := range wire.Services() {
		subjects := map[wire.Endpoint]bool{}
		for _, entry := range Of(service) {
			subjects[entry.Siblings()] = true
		}
		if count := len(subjects) + others; count > 50 {
			t.Errorf("%s needs %d subscriptions", service, count)
		}
	}
}

func TestIncompleteEntriesAreFound(t *testing.T) {
	empty := reflect.TypeFor[wire.EmptyReply]()
	got := faults([]Entry{
		{"query.a", empty, empty, wire.ServiceWork, Viewers},
		{"query.a", empty, empty, wire.ServiceWork, Viewers},
		{"query.b", empty, empty, "tides", Viewers},
		{"query.c", nil, nil, wire.ServiceWork, Viewers},
		{"query.d", empty, nil, wire.ServiceWork, Viewers},
		{"admin.e", empty, empty, wire.ServiceWork, Agents},
		{"other.f", empty, empty, wire.ServiceWork, 0},
	})
	want := []string{
		"query.a is there twice", "query.b has no service in wire.Services", "query.c has no request",
		"query.d needs two structs", "admin.e has callers that its first token does not stand for",
		"other.f has callers that its first token does not stand for",
	}
	if !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}

// declared returns the values of the constants of a type in some source files.
func declared(t *testing.T, typeName string, globs ...string) (values []string) {
	constant := regexp.MustCompile(`\b` + typeName + ` += "([^"]+)"`)
	for _, glob := range globs {
		files, _ := filepath.Glob(glob) // It fails only on a bad pattern.
		for _, file := range files {
			source, err := os.ReadFile(file)
			if err != nil {
				t.Fatal(err)
			}
			for _, match := range constant.FindAllSubmatch(source, -1) {
				values = append(values, string(match[1]))
			}
		}
	}
	return slices.Sorted(slices.Values(values))
}

func TestEveryDeclaredEndpointAndServiceIsListed(t *testing.T) {
	var names, services []string
	for _, e := range table {
		names = append(names, string(e.Name))
	}
	for _, service := range wire.Services() {
		services = append(services, string(service))
	}
	slices.Sort(names)
	slices.Sort(services)
	if want := declared(t, "Endpoint", "../*.go", "../../role/*.go"); !slices.Equal(names, want) {
		t.Errorf("the table has %q, but the constants are %q", names, want)
	}
	if want := declared(t, "Service", "../*.go"); !slices.Equal(services, want) {
		t.Errorf("wire.Services has %q, but the constants are %q", services, want)
	}
}

func TestCallersGetTheSubjectsThatIssuedCredentialsHave(t *testing.T) {
	for _, c := range []struct {
		caller Callers
		agent  wire.Agent
		want   []string
	}{
		{Viewers, "*", []string{"muster.f.query.>"}},
		{Agents, "alice", []string{"muster.f.agent.alice.>", "muster.f.query.>"}},
		{Operators, "*", []string{"muster.f.agent.>", "muster.f.query.>", "muster.f.admin.>", "muster.f.sys.barrier"}},
	} {
		if got := Subjects(c.caller, "f", c.agent); !slices.Equal(got, c.want) {
			t.Errorf("callers %d get %q, want %q", c.caller, got, c.want)
		}
	}
}

func TestEachProbeIsOpenToItsCallersAndNoLesserOnes(t *testing.T) {
	for callers := Viewers; callers <= Services; callers++ {
		if !slices.ContainsFunc(table, func(e Entry) bool {
			return e.Name == callers.Probe() && e.Callers == callers
		}) {
			t.Errorf("%s does not tell callers %d from others", callers.Probe(), callers)
		}
	}
}
