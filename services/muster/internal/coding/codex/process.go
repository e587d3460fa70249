package codex

import (
	"cmp"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire/link"
)

// Variables are those that Muster's MCP server reads. Codex gives a server only those that are listed for it.
var Variables = append(link.Variables(),
	"XDG_CONFIG_HOME", // Contexts are kept there.
	"MUSTER_FLEET", "MUSTER_AGENT", "MUSTER_SESSION", "MUSTER_SEAT", "MUSTER_ITEM", "MUSTER_ITEM_FENCE",
	"MUSTER_ATTEMPT",
)

// Is reports whether a command line is Codex's. A download has its system in its name.
func Is(args []string) bool {
	if len(args) == 0 {
		return false
	}
	name := filepath.Base(args[0])
	return name == "codex" || strings.HasPrefix(name, "codex-x86_64-") || strings.HasPrefix(name, "codex-aarch64-")
}

// IsServer reports whether a command line is an app-server's, which may host many conversations at once.
func IsServer(args []string) bool { return Is(args) && slices.Contains(args, "app-server") }

// IsDaemon reports whether it is that of the app-server which all of a user's terminals share. The first of them
// started it, so its ancestors and its environment say nothing of any other.
func IsDaemon(args []string) bool { return IsServer(args) && slices.Contains(args, "--managed-daemon") }

// Socket returns the path on which a process listens, if it is an app-server that has one.
func Socket(p proc.Ancestor) string {
	if !IsServer(p.Args) {
		return ""
	}
	for _, arg := range p.Args {
		if path, ok := strings.CutPrefix(strings.TrimPrefix(arg, "--listen="), "unix://"); ok {
			home := cmp.Or(p.Variable("CODEX_HOME"), filepath.Join(p.Variable("HOME"), ".codex"))
			return cmp.Or(path, filepath.Join(home, "app-server-control", "app-server-control.sock"))
		}
	}
	return ""
}

// TakeVariables replaces this process's [Variables], which are the daemon's, with a terminal's. Without a terminal it
// keeps those that name the mesh, and drops those that name somebody.
func TakeVariables(terminal proc.ID) {
	for i, name := range Variables {
		switch value := terminal.Variable(name); {
		case value != "":
			_ = os.Setenv(name, value) // It came from an environment, so it fits in one.
		case terminal.Running() || i >= slices.Index(Variables, "MUSTER_AGENT"):
			_ = os.Unsetenv(name)
		}
	}
}
