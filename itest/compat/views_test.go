//go:build unix

package compat

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"regexp"
	"slices"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// views is all that a fleet's queries show: each value by its query and its path in the reply.
type views map[string]string

func (f *fleet) views() views {
	f.t.Helper()
	all := views{}
	look := func(endpoint wire.Endpoint, fields ...string) reply {
		answer := f.ask(endpoint, fields...)
		decoder := json.NewDecoder(bytes.NewReader(answer.raw))
		decoder.UseNumber()
		var tree any
		rig.Check(f.t, decoder.Decode(&tree))
		all.add(fmt.Sprint(endpoint, fields), tree)
		return answer
	}
	for _, endpoint := range []wire.Endpoint{
		wire.QueryStatus, wire.QuerySnapshot, wire.QueryAlarms, wire.QueryMonitors, wire.QueryBudgets, wire.QueryNotify,
	} {
		look(endpoint)
	}
	look(wire.QueryRecord, `"resource":"deploy/prod"`)
	for _, agent := range []wire.Agent{"bob", "mallory", "looper", "crasher", "sleeper"} {
		look(wire.QueryHistory, field("agent", agent))
	}
	for _, item := range look(wire.QueryItems).Items {
		look(wire.QueryItem, field("item", item.ID))
	}
	for _, message := range look(wire.AdminInboxList).Messages {
		look(wire.AdminInboxShow, field("message", message.ID))
	}
	return all
}

// passing matches what is not state: prose, and what each start, beat or retry changes.
var passing = regexp.MustCompile(`^query\.status\[\]\.(at|roles|ledger|warnings)` +
	`|\.(cursor|last_beat_at)$` +
	`|\.items?(\.\d+)?\.(why|next)$` +
	`|\.webhooks\.\d+\.(failures|last_error_at|retry_at)$`)

func (v views) add(path string, tree any) {
	if passing.MatchString(path) {
		return
	}
	switch node := tree.(type) {
	case map[string]any:
		for name, child := range node {
			v.add(path+"."+name, child)
		}
	case []any:
		v[path+".length"] = fmt.Sprint(len(node))
		for i, child := range node {
			v.add(fmt.Sprint(path, ".", i), child)
		}
	default:
		v[path] = fmt.Sprintf("%#v", node)
	}
}

// ofOneRestore matches what differs between two restores of one backup.
var ofOneRestore = regexp.MustCompile(`\.(life|ended_at)$`)

func (v views) without(paths *regexp.Regexp) views {
	kept := maps.Clone(v)
	maps.DeleteFunc(kept, func(path, _ string) bool { return paths.MatchString(path) })
	return kept
}

// agree requires that today's code shows all that the release shows. It may show more.
func agree(t *testing.T, byRelease, byToday views) {
	t.Helper()
	rig.Same(t, "the release shows something", len(byRelease) > 0, true)
	for _, path := range slices.Sorted(maps.Keys(byRelease)) {
		if byToday[path] != byRelease[path] {
			t.Errorf("%s is %s in the release, and today %s", path, byRelease[path], cmp.Or(byToday[path], "absent"))
		}
	}
}
