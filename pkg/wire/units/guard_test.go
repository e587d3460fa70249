package units_test

import (
	"fmt"
	"go/ast"
	"go/constant"
	"go/importer"
	"go/parser"
	"go/token"
	"go/types"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
)

const module = "github.com/muster/muster/"

// forPrograms are the files that write a time or a duration for a program: in a header, a key, an id or a file's name.
var forPrograms = []string{
	"pkg/ledger/frame.go", "pkg/ledger/encode.go", "services/work/schedules/items.go",
	"services/leases/rules/sessions.go", "services/mesh/restore.go", "services/presence/bucket.go",
	"pkg/wire/etag/etag.go",
}

// ownUnit matches a format that puts a unit after a number.
var ownUnit = regexp.MustCompile(
	`%[\d.\[\]]*[dfgv] ?(bytes?|[KMGT]i?B|ms|s|(milli)?seconds?|minutes?|hours?|days?)\b|\d [KMGT]iB`)

func TestOnlyThisPackageWritesADurationASizeOrATime(t *testing.T) {
	rig.Long(t, "type-checks the whole product")
	sources := listSources(t, module+"pkg/...", module+"services/...")
	delete(sources.files, module+"pkg/wire/units")
	if len(sources.files) < 50 {
		t.Fatalf("only %d packages were found", len(sources.files))
	}
	for _, found := range sources.ownFormats(t) {
		t.Error(found)
	}
}

func TestGuardFindsEachWayToWriteOne(t *testing.T) {
	rig.Long(t, "runs the go command")
	found := listSources(t, "./testdata/adhoc").ownFormats(t)
	source, err := os.ReadFile("testdata/adhoc/adhoc.go")
	if err != nil {
		t.Fatal(err)
	}
	for i, line := range strings.Split(string(source), "\n") {
		place := fmt.Sprintf("adhoc.go:%d:", i+1)
		got := slices.ContainsFunc(found, func(s string) bool { return strings.Contains(s, place) })
		if got != strings.HasSuffix(line, "// Found.") {
			t.Errorf("found is %v for: %s", got, line)
		}
	}
}

// sources has the files of the packages to check, and the compiled form of all that they import, by import path.
type sources struct {
	files    map[string][]string
	compiled map[string]string
}

func listSources(t *testing.T, patterns ...string) sources {
	const format = "{{.ImportPath}}\t{{.Export}}{{if not .DepOnly}}{{range .GoFiles}}\t{{$.Dir}}/{{.}}{{end}}{{end}}"
	args := append([]string{"list", "-export", "-deps", "-f", format}, patterns...)
	list := exec.CommandContext(t.Context(), "go", args...)
	list.Stderr = t.Output()
	out, err := list.Output()
	if err != nil {
		t.Fatal(err)
	}
	s := sources{files: map[string][]string{}, compiled: map[string]string{}}
	for line := range strings.Lines(string(out)) {
		fields := strings.Split(strings.TrimSuffix(line, "\n"), "\t")
		s.compiled[fields[0]] = fields[1]
		if len(fields) > 2 {
			s.files[fields[0]] = fields[2:]
		}
	}
	return s
}

// ownFormats returns each place that writes an amount by itself, with what to do about it.
func (s sources) ownFormats(t *testing.T) (found []string) {
	set := token.NewFileSet()
	open := func(path string) (io.ReadCloser, error) { return os.Open(s.compiled[path]) }
	config := types.Config{Importer: importer.ForCompiler(set, "gc", open)}
	for path, names := range s.files {
		var files []*ast.File
		for _, name := range names {
			file, err := parser.ParseFile(set, name, nil, 0)
			if err != nil {
				t.Fatal(err)
			}
			files = append(files, file)
		}
		info := &types.Info{Types: map[ast.Expr]types.TypeAndValue{}, Uses: map[*ast.Ident]types.Object{}}
		if _, err := config.Check(path, set, files, info); err != nil {
			t.Fatal(err)
		}
		for _, file := range files {
			name := filepath.ToSlash(set.Position(file.Pos()).Filename)
			if slices.ContainsFunc(forPrograms, func(exempt string) bool { return strings.HasSuffix(name, exempt) }) {
				continue
			}
			for node := range ast.Preorder(file) {
				if fault := faultOf(info, node); fault != "" {
					found = append(found, fmt.Sprintf("%s: %s; use package units", set.Position(node.Pos()), fault))
				}
			}
		}
	}
	slices.Sort(found)
	return found
}

func faultOf(info *types.Info, node ast.Node) string {
	switch node := node.(type) {
	case *ast.BasicLit:
		if value := info.Types[node].Value; value != nil && value.Kind() == constant.String {
			if unit := ownUnit.FindString(constant.StringVal(value)); unit != "" {
				return fmt.Sprintf("%q has a unit of its own", unit)
			}
		}
	case *ast.SelectorExpr:
		method, ok := info.Uses[node.Sel].(*types.Func)
		if !ok {
			return ""
		}
		switch name := method.FullName(); name {
		case "(time.Time).Format", "(time.Time).AppendFormat", "(time.Time).String", "(time.Duration).String",
			"(*github.com/spf13/pflag.FlagSet).Duration", "(*github.com/spf13/pflag.FlagSet).DurationVar":
			return "it calls " + name
		}
	case *ast.CallExpr:
		return rawArgument(info, node)
	}
	return ""
}

// rawArgument looks at the calls that end in ...any. A log's are left out: its handler writes their values.
func rawArgument(info *types.Info, call *ast.CallExpr) string {
	signature, ok := info.TypeOf(call.Fun).(*types.Signature)
	if !ok || !signature.Variadic() {
		return ""
	}
	last := signature.Params().Len() - 1
	if rest := signature.Params().At(last).Type().String(); rest != "[]any" && rest != "[]interface{}" {
		return ""
	}
	if selector, ok := call.Fun.(*ast.SelectorExpr); ok && info.Uses[selector.Sel].Pkg().Path() == "log/slog" {
		return ""
	}
	for _, arg := range call.Args[min(last, len(call.Args)):] {
		switch kind := strings.TrimPrefix(info.TypeOf(arg).String(), "*"); kind {
		case "time.Duration", "time.Time", module + "pkg/wire.Millis":
			return fmt.Sprintf("%s is a raw %s", types.ExprString(arg), kind)
		}
	}
	return ""
}
