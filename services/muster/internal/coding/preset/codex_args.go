package preset

import (
	"slices"
	"strings"

	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/coding/codex"
)

// codexArgs starts Codex's server, since `codex exec` tells its usage only at the end, and a limit's reset in prose.
func codexArgs(muster string) []string {
	passed := slices.Concat(codex.Variables, []string{link.WorkerVariable})
	return []string{
		"app-server", "-c", `sandbox_mode="workspace-write"`, "-c", `approval_policy="never"`,
		"-c", `mcp_servers.muster={command=` + quote(muster) + `,args=["mcp"],env_vars=` + quote(passed) +
			`,enabled=true,required=true,default_tools_approval_mode="approve"}`,
	}
}

// codexKeys has the setting for each of the common flags that Codex's server lacks.
var codexKeys = map[string]string{
	"-m": "model", "--model": "model", "-s": "sandbox_mode", "--sandbox": "sandbox_mode",
	"-a": "approval_policy", "--ask-for-approval": "approval_policy",
	"--add-dir": codexRoots,
}

const codexRoots = "sandbox_workspace_write.writable_roots"

// codexSettings turns those flags into settings, and leaves the rest for Codex to judge.
func codexSettings(flags []string) (args []string) {
	var roots []string
	for len(flags) > 0 {
		flag, value, joined := strings.Cut(flags[0], "=")
		key, words := codexKeys[flag], 1
		if key != "" && !joined && len(flags) > 1 {
			value, words = flags[1], 2
		}
		switch {
		case key == "" || value == "":
			args = append(args, flags[:words]...)
		case key == codexRoots:
			roots = append(roots, value)
		default:
			args = append(args, "-c", key+"="+quote(value))
		}
		flags = flags[words:]
	}
	if roots == nil {
		return args
	}
	return append(args, "-c", codexRoots+"="+quote(roots))
}
