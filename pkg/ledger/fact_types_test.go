package ledger

import (
	"io/fs"
	"os"
	"path"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/pkg/wire"
)

func TestFactTypesAreExactlyThoseThatTheSourceDeclares(t *testing.T) {
	declaration, source := regexp.MustCompile(`FactType += "([^"]+)"`), os.DirFS("../..")
	var declared []wire.FactType
	visit := func(name string, entry fs.DirEntry, err error) error {
		if err == nil && entry.Name() == "node_modules" {
			return fs.SkipDir
		}
		if err != nil || path.Ext(name) != ".go" || strings.HasSuffix(name, "_test.go") {
			return err
		}
		code, err := fs.ReadFile(source, name)
		for _, match := range declaration.FindAllSubmatch(code, -1) {
			declared = append(declared, wire.FactType(match[1]))
		}
		return err
	}
	for _, root := range []string{"pkg", "services"} {
		if err := fs.WalkDir(source, root, visit); err != nil {
			t.Fatal(err)
		}
	}
	for _, fact := range declared {
		if !slices.Contains(FactTypes(), fact) {
			t.Errorf("add %q to factTypes, or `muster log --type` refuses it", fact)
		}
	}
	for _, fact := range FactTypes() {
		if !slices.Contains(declared, fact) {
			t.Errorf("factTypes has %q, which nothing declares", fact)
		}
	}
}
