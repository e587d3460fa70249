package why

import (
	"go/ast"
	"go/parser"
	"go/token"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// constants returns the values that package wire declares of some string types.
func constants(t *testing.T, types ...string) (values []string) {
	t.Helper()
	for _, path := range rig.Must(filepath.Glob("../../pkg/wire/*.go"))(t) {
		for node := range ast.Preorder(rig.Must(parser.ParseFile(token.NewFileSet(), path, nil, 0))(t)) {
			spec, ok := node.(*ast.ValueSpec)
			if !ok || len(spec.Values) != 1 {
				continue
			}
			name, _ := spec.Type.(*ast.Ident)
			if value, ok := spec.Values[0].(*ast.BasicLit); ok && slices.Contains(types, name.String()) {
				values = append(values, rig.Must(strconv.Unquote(value.Value))(t))
			}
		}
	}
	if len(values) == 0 {
		t.Fatalf("package wire declares no %s", types)
	}
	return values
}

func TestEveryReasonToWaitHasAScenario(t *testing.T) {
	t.Parallel()
	// The details of these say all that there is to do.
	alarms := []wire.AlarmKind{wire.AlarmQueueUnserved, wire.AlarmScheduleRefused, wire.AlarmOperatorMessaged}
	var held, reasons, actions []string
	for _, group := range allScenarios() {
		for _, s := range group {
			_, account, _ := strings.Cut(s.want, ":")
			chain, fixes, _ := strings.Cut(account, ";")
			reasons, actions = append(reasons, strings.Fields(chain)...), append(actions, strings.Fields(fixes)...)
			held, alarms = append(held, s.held), append(alarms, s.alarm)
		}
	}
	want := func(covered []string, types ...string) {
		for _, value := range constants(t, types...) {
			if !slices.Contains(covered, value) {
				t.Errorf("no scenario has the %s %q; explain it in services/work/why, and add one", types, value)
			}
		}
	}
	want(held, "Obstacle", "Blocker")
	want(reasons, "WaitReason")
	want(actions, "FixAction")
	for _, value := range constants(t, "AlarmKind") {
		if kind := wire.AlarmKind(value); kind.Stands() && !slices.Contains(alarms, kind) {
			t.Errorf("no scenario has the standing alarm %q; have it point to muster why, and add one", kind)
		}
	}
}
