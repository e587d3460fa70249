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

func TestEveryFactOfTheReferenceIsOfferedAfterItsFamily(t *testing.T) {
	reference, err := os.ReadFile("../../../../docs/reference/facts.md")
	if err != nil {
		t.Fatal(err)
	}
	offered := func(typed string) []string {
		var out strings.Builder
		root := Root()
		root.SetOut(&out)
		root.SetErr(io.Discard)
		root.SetArgs([]string{cobra.ShellCompRequestCmd, "log", "--type", typed})
		if err := root.Execute(); err != nil {
			t.Fatal(err)
		}
		return strings.Fields(out.String())
	}
	families := offered("")
	facts := regexp.MustCompile("`(([a-z_]+)\\.[a-z_]+)`").FindAllStringSubmatch(string(reference), -1)
	if len(facts) == 0 {
		t.Fatal("the reference names no fact")
	}
	for _, match := range facts {
		if fact, family := match[1], match[2]; !slices.Contains(families, family) ||
			!slices.Contains(offered(family+"."), fact) {
			t.Errorf("%s is not offered", fact)
		}
	}
}
