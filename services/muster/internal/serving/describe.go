package serving

import (
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/google/uuid"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/text"
)

// describe returns the session to open, but for its parent.
func describe(config Config) muster.SessionConfig {
	host, _ := os.Hostname() // A label is not worth failing for.
	return muster.SessionConfig{
		Agent:    config.Agent,
		Interval: config.Interval,
		Lifetime: config.Lifetime,
		Seat:     wire.Seat("serve-" + uuid.NewString()),
		Title:    Title(config.Args),
		Labels:   map[string]string{"host": host, "pid": strconv.Itoa(os.Getpid())},
	}
}

// Title returns a command line as a session's title, which everyone can read.
func Title(args []string) string {
	return wire.CutText(strings.ToValidUTF8(CommandLine(text.Redact(args)), string(unicode.ReplacementChar)), wire.MaxTitleBytes)
}

// CommandLine returns the arguments as one would type them. Effects store it as
// their intent, so any change to it makes those in flight conflict.
func CommandLine(args []string) string {
	special := func(r rune) bool {
		return !unicode.IsLetter(r) && !unicode.IsDigit(r) && !strings.ContainsRune("_-+=@%:,./", r)
	}
	words := slices.Clone(args)
	for i, word := range words {
		if word == "" || strings.ContainsFunc(word, special) {
			words[i] = "'" + strings.ReplaceAll(word, "'", `'\''`) + "'"
		}
	}
	return strings.Join(words, " ")
}

// jobPrefixes begin the variables that describe one job. An outer server's must not show through.
var jobPrefixes = []string{"MUSTER_ITEM", "MUSTER_MONITOR", "MUSTER_MESSAGE"}

// Environment returns ours, with the variables that tell a command where it is, and then
// more, as NAME=VALUE. One with no value is removed, or an outer run's would show through.
func Environment(mesh muster.Config, session *muster.Session, more ...string) []string {
	creds := mesh.Creds
	if absolute, err := filepath.Abs(creds); creds != "" && err == nil {
		creds = absolute // The command may change directory.
	}
	env := slices.DeleteFunc(os.Environ(), func(entry string) bool {
		return slices.ContainsFunc(jobPrefixes, func(prefix string) bool { return strings.HasPrefix(entry, prefix) })
	})
	for _, variable := range append([]string{
		"MUSTER_AGENT=" + string(session.Agent()),
		"MUSTER_SESSION=" + string(session.ID()),
		"MUSTER_SEAT=" + string(session.Info().Seat),
		"MUSTER_FENCE=",
		"MUSTER_FLEET=" + string(mesh.Fleet),
		"NATS_URL=" + mesh.Server,
		"NATS_CREDS=" + creds,
	}, more...) {
		name, value, _ := strings.Cut(variable, "=")
		env = slices.DeleteFunc(env, func(entry string) bool { return strings.HasPrefix(entry, name+"=") })
		// No program can be started with a NUL in its environment, and one job must not stop the server.
		if value != "" && !strings.ContainsRune(value, 0) {
			env = append(env, variable)
		}
	}
	return env
}
