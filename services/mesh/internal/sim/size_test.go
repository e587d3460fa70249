package sim

import (
	"fmt"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/endpoints"
	"github.com/muster/muster/services/internal/txn"
)

// ask settles the world, and returns where the answer is, or will be.
func (w *world) ask(endpoint wire.Endpoint, agent wire.Agent, body string) *string {
	answer := new(string)
	entry, _ := endpoints.Find(endpoint)
	w.holders[entry.Service].receive(endpoint, agent, []byte(body), replier(func(reply []byte, err error) {
		mustBeNil(err)
		*answer = string(reply)
	}))
	mustBeNil(w.settle(w.current()...))
	return answer
}

func TestListIsScannedOutsideTheLoopAndShowsItsOwnMoment(t *testing.T) {
	w := newWorld(func(*ledger.Frame) {})
	var scans []func()
	for _, h := range w.current() {
		h.aside = func(answer txn.Answer) { scans = append(scans, answer.Send) }
	}
	w.ask(wire.AdminWorkImport, "", `{"items":[{"title":"a","key":"a"},{"title":"b","after":["a"]}]}`)
	w.ask(wire.AdminInboxSend, "", `{"to":"ann","text":"first"}`)
	w.ask(wire.BudgetSet, "", `{"agent":"ann","units":5}`)
	answers := map[string]*string{
		"is ready":  w.ask(wire.QueryItems, "", `{"states":["waiting"]}`),
		`"first"}]`: w.ask(wire.AdminInboxList, "", `{"to":"ann"}`),
		`"units":5`: w.ask(wire.QueryBudgets, "", `{}`),
		`[]`:        w.ask(wire.QueryMonitors, "", `{}`),
	}
	if len(scans) != len(answers) {
		t.Fatalf("%d of %d lists were left for outside the loop", len(scans), len(answers))
	}
	w.ask(wire.WorkCancel, "", `{"item":"a"}`)
	w.ask(wire.AdminInboxSend, "", `{"to":"ann","text":"second"}`)
	w.ask(wire.BudgetSet, "", `{"agent":"ann","units":6}`)
	for _, scan := range scans {
		scan()
	}
	for want, answer := range answers {
		if !strings.Contains(*answer, want) {
			t.Errorf("%s is not in %s", want, *answer)
		}
	}
}

func TestWaitingTakesAreNotDecidedAgainForWhatCannotEndTheirWait(t *testing.T) {
	// reads counts the looks at the ledger, of which each decision takes some.
	reads := func(waiters int) (reads int) {
		w := newWorld(func(*ledger.Frame) {})
		spend := func(agent wire.Agent, key string) {
			w.ask(wire.BudgetSpend, agent, fmt.Sprintf(`{"session":%q,"key":%q,"units":1}`, w.open(agent, ""), key))
		}
		w.ask(wire.BudgetSet, "", `{"agent":"idle","units":100}`)
		w.ask(wire.BudgetSet, "", `{"agent":"spent","units":1}`)
		spend("spent", "all")
		for range waiters {
			for agent, queue := range map[wire.Agent]wire.Queue{"idle": "empty", "spent": "default"} {
				w.ask(wire.WorkTake, agent,
					fmt.Sprintf(`{"session":%q,"queue":%q,"wait_ms":9000}`, w.open(agent, ""), queue))
			}
		}
		core := w.holders[wire.ServiceWork].core
		read := core.Read
		core.Read = func(look func(*ledger.State)) {
			reads++
			read(look)
		}
		spend("idle", "some")
		w.ask(wire.AdminWorkImport, "", `{"items":[{"title":"a"},{"title":"b"}]}`)
		return reads
	}
	if few, many := reads(1), reads(10); many != few {
		t.Errorf("a charge and an import took %d reads beside 2 waiting takes, and %d beside 20", few, many)
	}
}
