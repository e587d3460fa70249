package mcp

import (
	"context"
	"time"

	"github.com/muster/muster/pkg/wire"
)

const whyHelp = `Why something is not moving: follows the wait of one item, agent or resource from link to link to ` +
	`its cause, and names any deadlock. It ends with an operator's commands. You cannot approve or revoke, so if ` +
	`your own tools will not do, tell your user or send the operator a message.`

type whyArguments struct {
	Item     wire.ItemRef  `json:"item,omitempty" jsonschema:"the item's id or key"`
	Agent    wire.Agent    `json:"agent,omitempty"`
	Resource wire.Resource `json:"resource,omitempty" jsonschema:"a name such as deploy/prod"`
	File     string        `json:"file,omitempty" jsonschema:"a path, absolute or from the project's directory"`
}

func (whyArguments) wait() time.Duration { return 0 }

func (s *server) why(ctx context.Context, c *call, in whyArguments) error {
	request := wire.WhyRequest{Item: in.Item, Agent: in.Agent, Resource: in.Resource}
	if in.File != "" && in.Resource == "" {
		resources, err := s.targets(claimArguments{Files: []string{in.File}})
		if err != nil {
			return err
		}
		request.Resource = resources[0]
	}
	why, err := c.Client.Why(ctx, request)
	if err != nil {
		return err
	}
	c.screen.Why(why)
	return nil
}
