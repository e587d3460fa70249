package look

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/ledger"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/text"
)

// factFilter says which facts the log shows. Each field that is set narrows that, but bookkeeping widens it.
type factFilter struct {
	agent       wire.Agent
	item        wire.ItemID
	since       time.Time
	types       []string
	bookkeeping bool
	// hid is set once a fact has been left out only for being bookkeeping.
	hid bool
}

func (f *factFilter) unwanted(fact wire.Fact) bool {
	if !f.matches(fact) {
		return true
	}
	hidden := !f.bookkeeping && ledger.IsBookkeeping(fact)
	f.hid = f.hid || hidden
	return hidden
}

func (f *factFilter) matches(fact wire.Fact) bool {
	return (f.agent == "" || fact.Agent == f.agent) && !fact.At.Before(f.since) &&
		(len(f.types) == 0 || slices.ContainsFunc(f.types, func(want string) bool { return isOf(fact.Type, want) })) &&
		(f.item == "" || fact.Concerns(f.item))
}

// hint follows the news that nothing was shown.
func (f *factFilter) hint() string {
	if f.hid {
		return ", but for bookkeeping; see that with --all"
	}
	return ""
}

func isOf(fact wire.FactType, want string) bool {
	return strings.HasPrefix(string(fact)+".", strings.TrimSuffix(want, ".*")+".")
}

// mistakenTypes are only warned of, since a script may rely on the exit code, and a newer mesh may have more types.
func (f *factFilter) mistakenTypes() (mistakes []error) {
	var families, names []string
	for _, fact := range ledger.FactTypes() {
		family, _, _ := strings.Cut(string(fact), ".")
		families, names = append(families, family), append(names, string(fact))
	}
	families = slices.Compact(families)
	for _, want := range f.types {
		if slices.ContainsFunc(ledger.FactTypes(), func(fact wire.FactType) bool { return isOf(fact, want) }) {
			continue
		}
		mistakes = append(mistakes, fmt.Errorf("no fact has the type %q; %s", want, advise(want, families, names)))
	}
	return mistakes
}

// advise names the nearest type, or else the types of the same family, or else the families.
func advise(want string, families, names []string) string {
	family, _, dotted := strings.Cut(strings.TrimSuffix(want, ".*"), ".")
	written, known := family, families
	if dotted {
		written, known = want, names
	}
	if near := text.Nearest(written, known); near != "" {
		return "did you mean " + near + "?"
	}
	if slices.Contains(families, family) {
		others := slices.DeleteFunc(slices.Clone(names), func(name string) bool {
			return !isOf(wire.FactType(name), family)
		})
		return "there are " + strings.Join(others, ", ")
	}
	return "a type begins with one of " + strings.Join(families, ", ")
}
