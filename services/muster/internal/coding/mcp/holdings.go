package mcp

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/agent/session"
	"github.com/muster/muster/services/muster/internal/render"
	"github.com/muster/muster/services/muster/internal/worktree"
)

const rosterHelp = `Show who you are, and the live agents: each one's status, what it holds, ` +
	`its work and its subagents.`

const claimsHelp = `Claims say which agent is responsible for an area, such as a directory. ` +
	`A claim outlasts your session, and ` +
	`while it stands no other agent can lease or edit anything beneath it. Actions: take and drop, ` +
	`with files or resources. To list them, use leases_read.`

const leasesHelp = `Leases give your session exclusive use of files or other resources, ` +
	`until you release them or exit. Each file that you edit is leased to you too, so release your files when you ` +
	`have finished with them. Actions: acquire, which takes all that you name or none, and gives a fence ` +
	`that rises with each holder; release, which frees what you name and all beneath it, or if you name nothing, ` +
	`all of your files. To list them or ask who, use leases_read.`

const leasesReadHelp = `See who holds what. Actions: list, the leases; claims, the claims; ` +
	`who, for the holders of files or resources.`

type rosterArguments struct {
	Agent wire.Agent `json:"agent,omitempty" jsonschema:"show only this agent"`
}

type claimArguments struct {
	Action    string   `json:"action"`
	Files     []string `json:"files,omitempty" jsonschema:"paths of files or directories, absolute or from the project's directory"` //nolint:lll // A tag cannot be broken.
	Resources []string `json:"resources,omitempty" jsonschema:"names such as deploy/prod; each covers all beneath it"`
}

type leaseArguments struct {
	claimArguments
	WaitSeconds int  `json:"wait_seconds,omitempty" jsonschema:"acquire: wait in line for this long, at most 45"`
	Slots       int  `json:"slots,omitempty" jsonschema:"acquire: be one of this many holders of one resource"`
	Shared      bool `json:"shared,omitempty" jsonschema:"acquire: only read, beside other readers"`
}

func (rosterArguments) wait() time.Duration  { return 0 }
func (claimArguments) wait() time.Duration   { return 0 }
func (a leaseArguments) wait() time.Duration { return waitOf(a.WaitSeconds) }

var errNoTargets = errors.New("name what you mean, with files or resources")

func (s *server) targets(in claimArguments) (all []wire.Resource, err error) {
	for _, file := range in.Files {
		if file == "" {
			return nil, errors.New(`a path is empty; the project's directory is "."`)
		}
		all = append(all, worktree.Resource(s.Dir, file))
	}
	for _, name := range in.Resources {
		resource, err := wire.ParseResource(name)
		if err != nil {
			return nil, err
		}
		all = append(all, resource)
	}
	if len(all) == 0 && in.Action != "list" && in.Action != "release" {
		return nil, errNoTargets
	}
	return all, nil
}

func (s *server) roster(ctx context.Context, c *call, in rosterArguments) error {
	page, err := c.Client.Snapshot(ctx, wire.SnapshotRequest{Agent: in.Agent}) // One page is more than a result holds.
	c.screen.Line("You are agent %s, session %s, in fleet %s.", c.Session.Agent(), c.Session.ID().Short(),
		c.Client.Fleet())
	if page.NextPage != "" {
		c.screen.Line("This is only a part of the fleet. Name an agent to see it.")
	}
	slices.SortFunc(page.Sessions, func(a, b wire.Session) int { return cmp.Compare(a.Serial, b.Serial) })
	c.screen.Roster(page, in.Agent)
	return err
}

func (s *server) readLeases(ctx context.Context, c *call, in claimArguments) error {
	if in.Action == "claims" {
		return s.claims(ctx, c, claimArguments{Action: "list"})
	}
	return s.leases(ctx, c, leaseArguments{claimArguments: in})
}

func (s *server) claims(ctx context.Context, c *call, in claimArguments) error {
	resources, err := s.targets(in)
	if err != nil {
		return err
	}
	change, done := c.Session.TakeClaims, "Claimed"
	switch in.Action {
	case "list":
		view, err := c.Client.View(ctx)
		if err == nil {
			c.screen.Claims(render.ClaimList{Claims: view.Claims(), Stale: view.Stale})
		}
		return err
	case "drop":
		change, done = c.Session.DropClaims, "Dropped"
	}
	claims, err := change(ctx, resources...)
	c.screen.ClaimsChanged(done, claims)
	return err
}

func (s *server) leases(ctx context.Context, c *call, in leaseArguments) error {
	resources, err := s.targets(in.claimArguments)
	if err != nil {
		return err
	}
	switch in.Action {
	case "list":
		view, err := c.Client.View(ctx)
		if err == nil {
			c.screen.Leases(render.LeaseList{Leases: view.Leases(), Stale: view.Stale})
		}
		return err
	case "who":
		for _, resource := range resources {
			holders, err := c.Client.Holders(ctx, resource)
			if err != nil {
				return err
			}
			c.screen.Holders(holders, resource)
		}
		return nil
	case "acquire":
		kind := wire.Sharing{Slots: in.Slots, Shared: in.Shared}
		lease, err := c.Session.AcquireUnwatchedAs(ctx, in.wait(), kind, resources...)
		c.screen.LeasesChanged("Acquired", lease)
		return err
	}
	if len(resources) == 0 {
		resources = []wire.Resource{"repo", "file"}
	}
	return s.release(ctx, c, resources)
}

// release frees what the resources cover. A lease that has more is replaced by one on the rest, with no gap.
func (s *server) release(ctx context.Context, c *call, resources []wire.Resource) error {
	held, err := c.Leases(ctx)
	if err != nil {
		return err
	}
	var freed []string
	for _, lease := range held {
		var rest, named []wire.Resource
		for _, r := range lease.Resources {
			if (wire.Lease{Resources: resources}).Covers(r) && !slices.Contains(s.Kept, r) {
				named = append(named, r)
			} else {
				rest = append(rest, r)
			}
		}
		if len(named) == 0 || lease.Item != "" { // An item's lease lasts as long as its attempt.
			continue
		}
		if len(rest) > 0 {
			narrower, err := c.Session.AcquireUnwatchedAs(ctx, 0, lease.Sharing, rest...)
			if err != nil {
				return err
			}
			s.Narrowed(lease.Fence, narrower.Fence)
		}
		if _, err := c.Session.ReleaseFence(ctx, lease.Fence); err != nil && !errors.Is(err, muster.ErrStaleFence) {
			return err
		}
		for _, r := range named {
			freed = append(freed, string(r))
		}
	}
	c.screen.Line("Released %s.",
		cmp.Or(strings.Join(freed, ", "), "nothing: you hold no lease there that you can release"))
	return nil
}

// Leases returns those that the session holds.
func (p Presence) Leases(ctx context.Context) ([]wire.Lease, error) {
	return session.Leases(ctx, p.Client, &p.Session.Actor)
}
