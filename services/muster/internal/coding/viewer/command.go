package viewer

import (
	"os"
	"os/exec"
	"slices"
	"strings"

	"github.com/muster/muster/services/muster/internal/coding/codex"
)

// Name is that of the hidden command which calls [Run].
const Name = "codex-viewer"

var (
	// asGiven are the words with which Codex does not turn to its daemon: its subcommands but for resume and fork,
	// and some flags.
	asGiven = strings.Fields(`agents exec e review login logout mcp mcp-server plugin app-server remote-control app
		completion update doctor sandbox debug apply a queue archive delete unarchive migrate-rollouts migrate-nfs-db
		cloud exec-server features help -h --help -V --version --no-daemon --remote --cloud`)
	// local are the flags that a viewer refuses, or that its server does.
	local = []string{"--add-dir", "--worktree", "-p", "--profile"}
	// opening are those that are only about the first prompt, or the choice of a conversation.
	opening = []string{"-i", "--image", "--last", "--all", "--include-non-interactive"}
	// configuring are the flags that its server needs too, and valued the others that take a value.
	configuring = []string{"-c", "--config", "--enable", "--disable"}
	valued      = strings.Fields(`-m --model -p --profile -s --sandbox -C --cd -a --ask-for-approval -i --image
		--local-provider --add-dir --env --remote-auth-token-env`)
)

// Command returns what a run on a terminal is to start for a command line. That is the line itself, unless it opens
// Codex. Codex would leave its turns to a daemon that all terminals share, which the run could not stop.
func Command(args []string, detached bool) []string {
	if _, missing := exec.LookPath(args[0]); missing != nil || !codex.Is(args) {
		return args
	}
	line := parse(args[1:])
	self, err := os.Executable()
	switch {
	case line.has(asGiven):
		return args
	case line.has(local) || err != nil:
		return slices.Insert(slices.Clone(args), 1, "--no-daemon")
	case detached:
		return append([]string{self, Name, "--reopen", "--"}, args...)
	}
	return append([]string{self, Name, "--"}, args...)
}

// line is what matters of Codex's arguments.
type line struct {
	// words has the names of its flags, and its first other argument.
	words []string
	// configuration has the flags for its server, and lasting those for a later conversation, with their values.
	configuration, lasting []string
}

func parse(args []string) (l line) {
	for i, positional := 0, false; i < len(args) && args[i] != "--"; i++ {
		name, _, joined := strings.Cut(args[i], "=")
		if !strings.HasPrefix(name, "-") {
			if !positional {
				l.words, positional = append(l.words, args[i]), true
			}
			continue
		}
		if !strings.HasPrefix(name, "--") && len(name) > 2 { // As in -cmodel=x.
			name, joined = name[:2], true
		}
		l.words = append(l.words, name)
		from := i
		if !joined && i+1 < len(args) && (slices.Contains(configuring, name) || slices.Contains(valued, name)) {
			i++
		}
		if slices.Contains(configuring, name) {
			l.configuration = append(l.configuration, args[from:i+1]...)
		}
		if !slices.Contains(opening, name) {
			l.lasting = append(l.lasting, args[from:i+1]...)
		}
	}
	return l
}

func (l line) has(words []string) bool {
	return slices.ContainsFunc(l.words, func(word string) bool { return slices.Contains(words, word) })
}
