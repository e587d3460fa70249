package schedules

import (
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/muster/muster/pkg/wire"
)

// Items returns what a template adds for a time: its item, and then any plan. Taken reports whether a key is in use,
// and none of theirs is.
func Items(t *wire.Template, at time.Time, taken func(key string) bool) []wire.ItemSpec {
	plain := string(t.Name) + "@" + at.UTC().Format(time.RFC3339)
	key := plain
	collides := func(step wire.ItemSpec) bool { return step.Key != "" && taken(key+"/"+step.Key) }
	for n := 2; taken(key) || slices.ContainsFunc(t.Plan, collides); n++ {
		key = plain + "-" + strconv.Itoa(n)
	}
	specs := slices.Concat([]wire.ItemSpec{t.Item}, t.Plan)
	specs[0].Key = key
	prefix(specs[1:], key+"/")
	return specs
}

// prefix changes the keys of a plan, and its references to those. It writes through none of their lists.
func prefix(plan []wire.ItemSpec, with string) {
	own := make(map[wire.ItemRef]bool, len(plan))
	for i := range plan {
		if step := &plan[i]; step.Key != "" {
			own[wire.ItemRef(step.Key)], step.Key = true, with+step.Key
		}
	}
	rename := func(refs ...wire.ItemRef) []wire.ItemRef {
		renamed := slices.Clone(refs)
		for i, ref := range refs {
			if own[ref] {
				renamed[i] = wire.ItemRef(with) + ref
			}
		}
		return renamed
	}
	for i := range plan {
		step := &plan[i]
		step.Parent, step.After, step.AfterAny = rename(step.Parent)[0], rename(step.After...), rename(step.AfterAny...)
	}
}

// Of returns the schedule whose item this seems to be, by its key, or "". A step of a plan is no schedule's, and
// neither is what an agent added.
func Of(item *wire.Item) wire.ScheduleName {
	name, rest, keyed := strings.Cut(item.Key, "@")
	if !keyed || item.AddedBy != "" || strings.Contains(rest, "/") {
		return ""
	}
	return wire.ScheduleName(name)
}
