package cli

import (
	"io"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/complete"
)

func TestEveryArgumentAndFlagHasACompleterOrIsExempt(t *testing.T) {
	root := Root()
	if unknown := complete.Unknown(root); len(unknown) > 0 {
		t.Fatalf("each of these needs a line in complete/table.go: %q", unknown)
	}
	added := &cobra.Command{Use: "new ITEM [PLANET...] | --all"}
	added.Flags().String("moon", "", "its `name`")
	root.AddCommand(added)
	if got := complete.Unknown(root); !slices.Equal(got, []string{"muster new PLANET...", "muster new --moon"}) {
		t.Errorf("with a new command, the unknown are %q", got)
	}
}

func TestEveryFamilyOfFactsIsOffered(t *testing.T) {
	reference, err := os.ReadFile("../../../../docs/reference/facts.md")
	if err != nil {
		t.Fatal(err)
	}
	var want []string
	for _, match := range regexp.MustCompile("`([a-z_]+)\\.[a-z_]+`").FindAllSubmatch(reference, -1) {
		want = append(want, string(match[1]))
	}
	slices.Sort(want)
	var out strings.Builder
	root := Root()
	root.SetOut(&out)
	root.SetErr(io.Discard)
	root.SetArgs([]string{cobra.ShellCompRequestCmd, "log", "--type", ""})
	if err := root.Execute(); err != nil {
		t.Fatal(err)
	}
	if got, want := strings.Fields(out.String()), append(slices.Compact(want), ":4"); !slices.Equal(got, want) {
		t.Errorf("got %q, want %q", got, want)
	}
}
