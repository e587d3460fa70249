package join

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/coding/setup"
	"github.com/muster/muster/services/muster/internal/exit"
	"github.com/muster/muster/services/muster/internal/text"
	"github.com/muster/muster/services/muster/internal/worktree"
)

const setupHelp = `Print the hooks and the MCP server that join a coding agent to a fleet.

With --write they are merged into the agent's own files, which keep all else
that they hold. It is safe to repeat. The flags that you give, such as
--leases, --server and --creds, are recorded; the environment is not.
No secret is recorded, so a URL with a password is refused.

            Hooks                     MCP server
  claude    ~/.claude/settings.json   ~/.claude.json
  codex     ~/.codex/hooks.json       ~/.codex/config.toml

CLAUDE_CONFIG_DIR and CODEX_HOME move those files. --project uses those of the
worktree, except that Codex reads its hooks from the main checkout. If either file
cannot be parsed, neither is changed.`

func setupCommand(g *base.Globals) *cobra.Command {
	cmd := &cobra.Command{Use: "setup", Short: "Configure Claude Code or Codex to join a fleet", Long: setupHelp}
	cmd.AddCommand(
		setupAgentCommand(g, "claude", "Claude Code", setup.Claude, "Restart Claude Code, and find it with: muster ls"),
		setupAgentCommand(g, "codex", "Codex", setup.Codex,
			"Restart Codex, trust the new hooks in /hooks, and find it with: muster ls"),
	)
	return cmd
}

func setupAgentCommand(
	g *base.Globals, name, title string, files func(setup.Options) []setup.File, next string,
) *cobra.Command {
	var agent wire.Agent
	cmd := &cobra.Command{
		Use: name, Short: "Print or merge the configuration for " + title, Long: setupHelp, Args: base.ExactArgs(0),
		Example: fmt.Sprintf("  muster setup %s --leases worktree --write\n  muster setup %[1]s --project", name),
	}
	write := cmd.Flags().Bool("write", false, "merge it into the files, rather than print it")
	project := cmd.Flags().Bool("project", false, "use this worktree's files, rather than the user's")
	base.ParsedFlag(cmd, &agent, "agent", "the agent's `name` (default: one for each worktree)", wire.ParseAgent)
	mode := leasesFlag(cmd)
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options, err := setupOptions(g, *project)
		if err != nil {
			return err
		}
		options.Agent, options.Mode = string(agent), *mode
		all, out := files(options), cmd.OutOrStdout()
		if !*write {
			for _, file := range all {
				snippet, err := file.Snippet()
				if err != nil {
					return err
				}
				fmt.Fprintf(out, "# %s\n%s\n", text.Safe(file.Path), snippet)
			}
			fmt.Fprintln(cmd.ErrOrStderr(), "Nothing was changed. To merge this into those files, add --write.")
			return nil
		}
		changed, err := setup.Write(all)
		for i, did := range changed {
			fmt.Fprintln(out, map[bool]string{true: "Updated", false: "Already set up:"}[did], text.Safe(all[i].Path))
		}
		if err == nil && !cmd.Flags().Changed("leases") {
			fmt.Fprintln(out, "An edit holds its path in every worktree until it is released. "+
				"For daily use, add: --leases worktree")
		}
		if err == nil {
			fmt.Fprintln(out, next)
		}
		return err
	}
	return cmd
}

func setupOptions(g *base.Globals, project bool) (o setup.Options, err error) {
	o.Flags, err = connectionFlags(g)
	if err != nil {
		return o, exit.Error{Code: exit.Usage, Err: err}
	}
	o.Program, err = os.Executable()
	if err != nil {
		return o, err
	}
	// The name on the path outlasts an upgrade, and in a project's file it serves other people too.
	if found, err := exec.LookPath("muster"); err == nil && sameFile(found, o.Program) {
		o.Program = found
		if project {
			o.Program = "muster"
		}
	}
	if !project {
		o.Home, err = os.UserHomeDir()
		return o, err
	}
	dir, err := os.Getwd()
	o.Project = worktree.Root(dir)
	return o, err
}

func sameFile(a, b string) bool {
	first, err := os.Stat(a)
	second, other := os.Stat(b)
	return cmp.Or(err, other) == nil && os.SameFile(first, second)
}

// connectionFlags returns those that were given, fit for any directory. None holds a secret.
func connectionFlags(g *base.Globals) (flags []string, err error) {
	if strings.Contains(g.Server, "@") {
		return nil, errors.New(
			"--server has a password or a token, which setup does not write into a file; " +
				"put it in the agent's NATS_URL, or use --creds")
	}
	if g.Creds != "" {
		if _, err := link.ReadCreds(g.Creds); err != nil {
			return nil, err
		}
	}
	if _, err := g.Config(); err != nil {
		return nil, err
	}
	for _, flag := range []struct {
		name, value string
		file        bool
	}{
		{"--server", g.Server, false}, {"--fleet", g.Fleet, false}, {"--creds", g.Creds, true}, {
			"--inbox-prefix", g.Access.InboxPrefix, false,
		},
		{"--context", g.Context, link.IsContextFile(g.Context)},
		{"--tls-ca", g.Access.CA, true}, {"--tls-cert", g.Access.Cert, true}, {"--tls-key", g.Access.Key, true},
	} {
		if flag.value == "" {
			continue
		}
		if flag.file {
			if _, missing := os.Stat(flag.value); missing != nil {
				return nil, fmt.Errorf("%s must be the path of a file that exists", flag.name)
			}
			flag.value, err = filepath.Abs(flag.value)
			if err != nil {
				return nil, err
			}
		}
		flags = append(flags, flag.name, flag.value)
	}
	if g.Access.TLSFirst {
		flags = append(flags, "--tlsfirst")
	}
	return flags, nil
}
