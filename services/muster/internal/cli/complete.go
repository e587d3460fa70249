package cli

import (
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
)

// addCompletions goes by the names of flags and by the first placeholder of each usage
// line, so that a new command that follows the conventions is completed as well.
func addCompletions(g *base.Globals, cmd *cobra.Command) {
	agents := func(cmd *cobra.Command, _ []string, _ string) ([]cobra.Completion, cobra.ShellCompDirective) {
		return agentNames(cmd.Context(), g), cobra.ShellCompDirectiveNoFileComp
	}
	for name, complete := range map[string]cobra.CompletionFunc{
		"agent":      agents,
		"log-format": oneOf("text", "json"),
		"log-level":  oneOf("debug", "info", "warn", "error"),
		"status": oneOf(wire.StatusStarting, wire.StatusIdle, wire.StatusWorking, wire.StatusBlocked,
			wire.StatusDone),
		"blocked-by": oneOf(wire.ByChildren, wire.ByPause, wire.ByBudget, wire.ByLease),
		"state": oneOf(wire.ItemReady, wire.ItemRunning, wire.ItemWaiting, wire.ItemDone, wire.ItemFailed,
			wire.ItemCancelled),
	} {
		if cmd.Flags().Lookup(name) != nil {
			_ = cmd.RegisterFlagCompletionFunc(name, complete) // It fails if the command has its own.
		}
	}
	switch words := strings.Fields(cmd.Use); {
	case cmd.ValidArgsFunction != nil || cmd.HasSubCommands():
	case len(words) == 1:
		cmd.ValidArgsFunction = cobra.NoFileCompletions
	case words[1] == "[SERVICE...]":
		cmd.ValidArgsFunction = oneOf(wire.Services()...)
	case strings.Trim(words[1], "[]") == "AGENT":
		cmd.ValidArgsFunction = func(
			cmd *cobra.Command, args []string, prefix string,
		) ([]cobra.Completion, cobra.ShellCompDirective) {
			if len(args) > 0 {
				return nil, cobra.ShellCompDirectiveNoFileComp
			}
			return agents(cmd, args, prefix)
		}
	}
	for _, sub := range cmd.Commands() {
		addCompletions(g, sub)
	}
}

func oneOf[Word ~string](words ...Word) cobra.CompletionFunc {
	var choices []cobra.Completion
	for _, word := range words {
		choices = append(choices, string(word))
	}
	return cobra.FixedCompletions(choices, cobra.ShellCompDirectiveNoFileComp)
}

// agentNames returns the frozen agents, and those on the roster's first page. A person is
// waiting at a prompt, so it gives up quickly and says nothing of why.
func agentNames(ctx context.Context, g *base.Globals) []string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	client, err := g.Connect(ctx)
	if err != nil {
		return nil
	}
	defer client.Close()
	roster, _ := client.Snapshot(ctx, wire.SnapshotRequest{})
	status, _ := client.Status(ctx)
	names := map[string]bool{}
	for _, session := range roster.Sessions {
		names[string(session.Agent)] = true
	}
	for _, agent := range status.Frozen {
		names[string(agent)] = true
	}
	return slices.Sorted(maps.Keys(names))
}
