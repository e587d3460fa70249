package main

import (
	"cmp"
	"slices"
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/muster/muster/services/muster/internal/cli"
)

func commandsPage() *page {
	p := newPage("Commands", "What `muster COMMAND --help` says. "+
		"The manual lists [the exit codes](../agents.md#exit-codes). "+
		"Every command takes these flags:")
	root := cli.Root()
	p.flags(root.PersistentFlags())
	p.commandsBelow(root)
	return p
}

func (p *page) commandsBelow(parent *cobra.Command) {
	for _, cmd := range parent.Commands() {
		if !cmd.IsAvailableCommand() || cmd.Name() == "completion" {
			continue
		}
		p.say("## %s", strings.TrimPrefix(cmd.CommandPath(), "muster "))
		help := cmp.Or(cmd.Long, cmd.Short+".")
		if !cmd.HasSubCommands() {
			help = strings.TrimSpace(cmd.UseLine() + "\n\n" + help + "\n\n" + cmd.Example)
		}
		p.say("```\n%s\n```", help)
		p.flags(cmd.LocalFlags())
		p.commandsBelow(cmd)
	}
}

func (p *page) flags(flags *pflag.FlagSet) {
	var rows [][]string
	flags.VisitAll(func(flag *pflag.Flag) {
		value, usage := pflag.UnquoteUsage(flag)
		name := strings.TrimSpace("--" + flag.Name + " " + strings.ToUpper(value))
		if flag.Shorthand != "" {
			name = "-" + flag.Shorthand + ", " + name
		}
		if flag.Name == "by" { // Its default depends on who generates this.
			usage += " (default: your user name)"
		} else if !slices.Contains([]string{"", "0", "0s", "false", "[]"}, flag.DefValue) {
			usage += " (default " + flag.DefValue + ")"
		}
		if !flag.Hidden {
			rows = append(rows, []string{code(name), usage})
		}
	})
	p.table([]string{"Flag", "Meaning"}, rows)
}
