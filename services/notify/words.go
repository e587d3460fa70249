package notify

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"
	"unicode"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
)

// paragraphs returns what follows a headline, with every agent's text made [inert].
func paragraphs(summary wire.AlarmSummary) (all []string) {
	for _, alarm := range summary.Sample {
		all = append(all, inert(describe(alarm)))
	}
	if rest := summary.Count - len(summary.Sample); rest > 0 {
		all = append(all, fmt.Sprintf("And %d more. See: muster alarms", rest))
	}
	for _, held := range summary.HeldBack {
		all = append(all, describeHeld(held))
	}
	return all
}

// headline has no free text.
func headline(n wire.Notification) string {
	var parts, kinds []string
	for _, kind := range slices.Sorted(maps.Keys(n.Data.Kinds)) {
		kinds = append(kinds, fmt.Sprintf("%d %s", n.Data.Kinds[kind], kind))
	}
	switch {
	case n.Type == wire.NotificationTest:
		parts = append(parts, "this is a test, and alarms will come here")
	case n.Data.Count == 1:
		parts = append(parts, fmt.Sprintf("%s for agent %s", n.Data.Sample[0].Kind, n.Data.Sample[0].Agent))
	case n.Data.Count > 1:
		parts = append(parts, fmt.Sprintf("%d alarms (%s)", n.Data.Count, strings.Join(kinds, ", ")))
	}
	if n.Data.Repeats > 0 {
		parts = append(parts, fmt.Sprintf("%d alarm(s) were held back as repeats", n.Data.Repeats))
	}
	if n.Data.SetAside > 0 {
		parts = append(parts, fmt.Sprintf("this webhook refused %d alarm(s), see: muster notify ls", n.Data.SetAside))
	}
	if n.Data.Muted > 0 {
		parts = append(parts, fmt.Sprintf("a mute has ended, and held back %d alarm(s)", n.Data.Muted))
	}
	if n.Data.Incomplete {
		parts = append(parts, "there may have been more, which were trimmed from the ledger unread")
	}
	return fmt.Sprintf("Muster fleet %s: %s", n.Data.Fleet, strings.Join(parts, "; "))
}

func describe(alarm wire.Alarm) string {
	line := fmt.Sprintf("%s: %s at %s", alarm.Agent, alarm.Kind, units.Time(alarm.At))
	if alarm.Session != "" {
		line += ", session " + alarm.Session.Short()
	}
	if repeats := alarm.Suppressed + alarm.Since; repeats > 0 {
		line += fmt.Sprintf(", and %d more like it", repeats)
	}
	if alarm.Detail != "" {
		line += ": " + alarm.Detail
	}
	return line
}

func describeHeld(held wire.HeldBack) string {
	lines := []string{fmt.Sprintf("%s: %d more %s", held.Agent, held.Count, held.Kind)}
	for _, alarm := range held.Sample {
		lines = append(lines, inert(cmp.Or(alarm.Detail, "session "+alarm.Session.Short())))
	}
	if rest := held.Count - len(held.Sample); rest > 0 {
		lines = append(lines, fmt.Sprintf("And %d more. See: muster log", rest))
	}
	return strings.Join(lines, "\n")
}

var defang = strings.NewReplacer("<", "‹", ">", "›", "@", "＠", "://", "[:]//")

// inert leaves no mention, link or second line, even for a server that parses plain text.
func inert(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.In(r, unicode.Cc, unicode.Zl, unicode.Zp, unicode.Bidi_Control) {
			return ' '
		}
		return r
	}, defang.Replace(text))
}
