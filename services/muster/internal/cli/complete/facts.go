package complete

import (
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/ledger"
)

// factTypes offers the families, and after a dot the types of one.
func factTypes(r request) ([]cobra.Completion, cobra.ShellCompDirective) {
	dotted := strings.LastIndex(r.prefix, ".") > strings.LastIndex(r.prefix, ",")
	var names []string
	for _, fact := range ledger.FactTypes() {
		name := string(fact)
		if !dotted {
			name, _, _ = strings.Cut(name, ".")
		}
		names = append(names, name)
	}
	return listOf(names...)(r)
}
