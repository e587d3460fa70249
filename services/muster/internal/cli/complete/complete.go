// Package complete gives the shells their completions. It goes by the placeholders of each usage line and by the
// names of flags, so that a new command that follows the conventions is completed with no code of its own.
package complete

import (
	"strings"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/muster/muster/services/muster/internal/cli/base"
)

// request is one press of the tab key.
type request struct {
	globals *base.Globals
	cmd     *cobra.Command
	// args are those before the word, and prefix is what has been typed of it.
	args   []string
	prefix string
}

type completer func(request) ([]cobra.Completion, cobra.ShellCompDirective)

// Add completes the arguments and flags of cmd, and of every command below it.
func Add(g *base.Globals, cmd *cobra.Command) {
	bind := func(complete completer) cobra.CompletionFunc {
		return func(cmd *cobra.Command, args []string, prefix string) ([]cobra.Completion, cobra.ShellCompDirective) {
			return complete(request{globals: g, cmd: cmd, args: args, prefix: prefix})
		}
	}
	for _, flag := range flagsWithValues(cmd) {
		complete, _ := forFlag(cmd, flag)
		_ = cmd.RegisterFlagCompletionFunc(flag.Name, bind(complete)) // It fails if the command has its own.
	}
	if cmd.ValidArgsFunction == nil {
		cmd.ValidArgsFunction = bind(argument)
	}
	for _, sub := range cmd.Commands() {
		Add(g, sub)
	}
}

// Unknown returns the arguments and flags, of cmd and below it, that the table says nothing of. They are offered
// nothing.
func Unknown(cmd *cobra.Command) (unknown []string) {
	for _, placeholder := range placeholders(cmd) {
		if _, known := forArgument(cmd, placeholder); !known {
			unknown = append(unknown, cmd.CommandPath()+" "+placeholder)
		}
	}
	for _, flag := range flagsWithValues(cmd) {
		if _, known := forFlag(cmd, flag); !known {
			unknown = append(unknown, cmd.CommandPath()+" --"+flag.Name)
		}
	}
	for _, sub := range cmd.Commands() {
		unknown = append(unknown, Unknown(sub)...)
	}
	return unknown
}

func flagsWithValues(cmd *cobra.Command) (flags []*pflag.Flag) {
	keep := func(flag *pflag.Flag) {
		if flag.NoOptDefVal == "" {
			flags = append(flags, flag)
		}
	}
	cmd.PersistentFlags().VisitAll(keep)
	cmd.Flags().VisitAll(keep)
	return flags
}

// placeholders returns the arguments of a usage line's first form, without their brackets.
func placeholders(cmd *cobra.Command) (names []string) {
	for _, word := range strings.Fields(cmd.Use)[1:] {
		switch word = strings.NewReplacer("[", "", "]", "").Replace(word); {
		case word == "flags", word == "--":
		case word == "|", strings.HasPrefix(word, "-"):
			return names
		default:
			names = append(names, word)
		}
	}
	return names
}

func argument(r request) ([]cobra.Completion, cobra.ShellCompDirective) {
	names := placeholders(r.cmd)
	for i, name := range names {
		if i == len(r.args) || i < len(r.args) && strings.HasSuffix(name, "...") {
			complete, _ := forArgument(r.cmd, name)
			return complete(r)
		}
	}
	return nothing(r)
}

func forArgument(cmd *cobra.Command, placeholder string) (_ completer, known bool) {
	placeholder = strings.TrimSuffix(placeholder, "...")
	if strings.Contains(placeholder, "|") && placeholder == strings.ToLower(placeholder) {
		return oneOf(strings.Split(placeholder, "|")...), true
	}
	return lookUp(cmd, placeholder)
}

func forFlag(cmd *cobra.Command, flag *pflag.Flag) (_ completer, known bool) {
	if complete, known := lookUp(cmd, "--"+flag.Name); known {
		return complete, true
	}
	placeholder, _ := pflag.UnquoteUsage(flag)
	complete, known := table[strings.ToUpper(placeholder)] // A command's own lines are about its arguments.
	if !known {
		return nothing, false
	}
	return complete, true
}

// lookUp tries the table's line for the command, then for each group above it, and then for all.
func lookUp(cmd *cobra.Command, name string) (_ completer, known bool) {
	for ; cmd.HasParent(); cmd = cmd.Parent() {
		_, path, _ := strings.Cut(cmd.CommandPath(), " ")
		if complete, known := table[path+" "+name]; known {
			return complete, true
		}
	}
	if complete, known := table[name]; known {
		return complete, true
	}
	return nothing, false
}
