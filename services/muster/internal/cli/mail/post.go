package mail

import (
	"context"
	"errors"

	"github.com/spf13/cobra"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/cli/base"
	"github.com/muster/muster/services/muster/internal/render"
)

func postCommand(g *base.Globals) *cobra.Command {
	var draft wire.PostDraft
	cmd := &cobra.Command{
		Use:   "post NAME TEXT",
		Short: "Post to a channel, from the surrounding session or as the operator",
		Long: `Post to a channel, from the surrounding session or as the operator.

TEXT is - to read it from standard input. Every member gets it, and none need answer.
@name mentions one member, and @all every one. This prints the post's number.

An e-mail address, a URL, a path such as @types/node, and Markdown's code mention
nobody. A post that mentions an agent which is no member is stored, with a warning.`,
		Example: `  muster post team "@reviewer the parser is ready"`,
		Args: cobra.MatchAll(base.ExactArgs(2), func(cmd *cobra.Command, args []string) (err error) {
			draft.Channel, err = wire.ParseChannel(args[0])
			if err != nil {
				return err
			}
			draft.Text, err = readText(args[1], cmd.InOrStdin(), wire.MaxPostBytes)
			if err == nil && draft.Text == "" {
				return errors.New("the text is empty, so nothing was posted")
			}
			return err
		}),
	}
	cmd.SetFlagErrorFunc(textMistakenForFlag)
	by := senderFlag(cmd)
	return base.ClientCommand(g, cmd, func(ctx context.Context, in *base.Invocation) error {
		posted, err := withChannels(ctx, in, *by, func(ctx context.Context, c muster.Channels) (wire.PostReply, error) {
			return c.Post(ctx, draft.Channel, draft.Text)
		})
		if err != nil {
			return err
		}
		if posted.Warning != "" {
			in.Notice("warning: " + posted.Warning)
		}
		return base.PrintReply(in, posted, (*render.Screen).Posted)
	})
}
