//go:build unix

package compat

import (
	"maps"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
)

// usage is what a script relies on in a flag.
type usage struct {
	Shorthand  string
	TakesValue bool
	Default    string
}

var (
	commandLine = regexp.MustCompile(`(?m)^  ([a-z][a-z-]*) `)
	flagLine    = regexp.MustCompile(`(?m)^  +(?:-(\w), )?(--[\w-]+)( \S+)?  +(.*)$`)
	flagDefault = regexp.MustCompile(`\((default|initially)\b.*\)$`)
)

// readHelp adds a command and all below it to found, and each of their flags, as in "muster log --follow".
func readHelp(t *testing.T, v version, found map[string]usage, command ...string) {
	name := strings.Join(append([]string{"muster"}, command...), " ")
	found[name] = usage{}
	_, help, _ := strings.Cut(v.run(t, 0, append([]string{"help"}, command...)...), "Usage:\n")
	for section := range strings.SplitSeq(help, "\n\n") {
		switch heading, lines, _ := strings.Cut(section, "\n"); {
		case strings.HasSuffix(heading, "Flags:"):
			for _, m := range flagLine.FindAllStringSubmatch(lines, -1) {
				shorthand, flag, value, text := m[1], m[2], m[3], m[4]
				found[name+" "+flag] = usage{shorthand, value != "", flagDefault.FindString(text)}
			}
		case strings.HasSuffix(heading, ":") && heading != "Examples:":
			for _, m := range commandLine.FindAllStringSubmatch(lines, -1) {
				readHelp(t, v, found, append(slices.Clone(command), m[1])...)
			}
		}
	}
}

func TestEveryReleasedCommandAndFlagIsStillThere(t *testing.T) {
	t.Parallel()
	was, is := map[string]usage{}, map[string]usage{}
	readHelp(t, released(t), was)
	readHelp(t, today(), is)
	rig.Same(t, "a shorthand that was read", was["muster log --follow"], usage{Shorthand: "f"})
	rig.Same(t, "a default that was read", was["muster work serve --timeout"].Default, "(default 5s)")
	for _, name := range slices.Sorted(maps.Keys(was)) {
		switch now, found := is[name]; {
		case !found:
			t.Errorf("%s is gone", name)
		case now != was[name]:
			t.Errorf("%s was %+v, and is now %+v", name, was[name], now)
		}
	}
}
