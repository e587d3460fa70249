package complete

import (
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
)

func nothing(request) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveNoFileComp
}

func files(request) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveDefault
}

func directories(request) ([]cobra.Completion, cobra.ShellCompDirective) {
	return nil, cobra.ShellCompDirectiveFilterDirs
}

func oneOf[Word ~string](words ...Word) completer {
	return func(r request) ([]cobra.Completion, cobra.ShellCompDirective) {
		found := newOffers(r.prefix)
		for _, word := range words {
			found.add(string(word), "")
		}
		return found.lines, cobra.ShellCompDirectiveNoFileComp
	}
}

// listOf completes the last of several words with commas between them.
func listOf[Word ~string](words ...Word) completer {
	return func(r request) ([]cobra.Completion, cobra.ShellCompDirective) {
		before := r.prefix[:strings.LastIndex(r.prefix, ",")+1]
		found := newOffers(r.prefix)
		for _, word := range words {
			if !slices.Contains(strings.Split(before, ","), string(word)) {
				found.add(before+string(word), "")
			}
		}
		return found.lines, cobra.ShellCompDirectiveNoFileComp
	}
}

func quotas(r request) ([]cobra.Completion, cobra.ShellCompDirective) {
	found := newOffers(r.prefix)
	for _, quota := range wire.AllQuotas() {
		found.add(string(quota)+"=", "")
	}
	return found.lines, cobra.ShellCompDirectiveNoFileComp | cobra.ShellCompDirectiveNoSpace
}
