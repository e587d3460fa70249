package main

import "github.com/spf13/cobra"

func managedCommands(*globals) []*cobra.Command { return nil }
