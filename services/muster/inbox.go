package main

import "github.com/spf13/cobra"

func inboxCommands(*globals) []*cobra.Command { return nil }
