// Package mail has the commands that send and receive messages and posts.
package mail

import (
	"github.com/spf13/cobra"

	"github.com/muster/muster/services/muster/internal/cli/base"
)

// Commands returns them in the order of the help.
func Commands(g *base.Globals) []*cobra.Command {
	inbox := &cobra.Command{
		Use:   "inbox",
		Short: "Listen for messages, read them and answer them",
		Long: `Listen for messages, read them and answer them.

Inside a session these act as its agent, which sees only what it sent or was sent.
Elsewhere they act as the operator, who sees everything.
MESSAGE is an id, or any end of it that is unique, such as the one that ls shows.`,
	}
	inbox.AddCommand(inboxListenCommand(g), inboxLsCommand(g), inboxShowCommand(g), inboxReplyCommand(g),
		inboxCloseCommand(g))
	return []*cobra.Command{sendCommand(g), inbox, postCommand(g), channelCommand(g)}
}
