//go:build unix

package channels

import (
	"fmt"
	"path/filepath"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// applying returns a shell that applies a fleet file.
func (f *fleet) applying(text string) rig.Shell {
	return f.Shell().Args("apply", "-f", rig.WriteFile(f.T, filepath.Join(f.T.TempDir(), "muster.toml"), text))
}

func (f *fleet) wantMembers(want ...wire.Agent) {
	f.T.Helper()
	rig.SameJSON(f.T, "members", f.summary("").Members, want)
}

func TestApplyMakesMembersMatchAndLeavesThoseItNeverNamed(t *testing.T) {
	f := start(t)
	f.join(team, "alice", "guest")
	f.post(f.operator, "before")
	shop := f.applying("name = 'shop'\n[channel.Team]\nmembers = ['Bob', 'alice', 'bob']")
	rig.HasLine(t, shop.Exits(1, "--check").Stdout, "channel", "team")
	f.wantMembers("alice", "guest")
	shop.OK()
	f.post(f.operator, "after")
	shop.OK("--check")
	f.applying("name = 'shop'\n[channel.team]\nmembers = ['alice', 'bob']").OK("--check")
	rig.Same(t, "owner", f.summary("").Owner, "shop")
	f.wantTexts("who joined by hand", f.drain(f.Session("alice")).Posts, "before", "after")
	f.wantTexts("who was declared", f.drain(f.Session("bob")).Posts, "after")

	rig.Must(f.operator.Leave(f.Ctx, team, "bob"))(t)
	f.FailOver(wire.ServiceInbox)
	f.wantMembers("alice", "guest")
	rig.Says(t, shop.Exits(1, "--check").Stdout, "members", "bob")
	shop.OK()
	f.wantMembers("alice", "bob", "guest")

	f.FailOver(wire.ServiceWork)
	f.applying("name = 'shop'\n[channel.team]\nmembers = ['bob']").OK()
	f.wantMembers("bob", "guest")
	f.applying("name = 'shop'").OK()
	f.wantMembers("guest")
	rig.Same(t, "posts", f.summary("").Posts, 2)
}

func TestApplyWithAnothersChannelChangesNothing(t *testing.T) {
	f := start(t)
	f.applying("name = 'shop'\n[channel.team]\nmembers = ['alice']").OK()
	f.applying("name = 'lab'\n[queue.q]\nmax_running = 1\n[channel.a]\n[channel.team]\nmembers = ['eve']").
		Fails(1, `channel team belongs to the fleet file named "shop"`)
	f.applying("name = 'lab'").OK()
	f.wantMembers("alice")
	rig.Same(t, "lineups and policies set", len(f.Facts(wire.FactLineupSet, wire.FactQueueSet)), 1)
}

func TestApplyOfMoreMembersThanOneCommitHoldsIsWholeForTheNextPost(t *testing.T) {
	f := start(t)
	members := agents(wire.MaxDeclaredMembers)
	declare := func(channels int) (d wire.Declaration) {
		d.Owner = "shop"
		for i := range channels - 1 {
			spec := &wire.ChannelSpec{Name: wire.Channel(fmt.Sprint("c", i)), Members: members}
			d.Entries = append(d.Entries, wire.Declared{Channel: spec})
		}
		d.Entries = append(d.Entries, wire.Declared{Channel: &wire.ChannelSpec{Name: team, Members: members}})
		return d
	}
	rig.Refused(f.Apply(f.Ctx, wire.Order{}, declare(wire.MaxMemberships/len(members)+1)))(t, wire.CodeFull)
	rig.Must(f.Apply(f.Ctx, wire.Order{}, declare(20)))(t)
	f.post(f.operator, "hello")
	rig.Same(t, "applies in several commits", len(f.Facts(wire.FactApplyBegun)), 1)
	rig.Same(t, "members", f.summary("").MemberCount, len(members))
	f.wantTexts("the last member's", f.drain(f.Session(members[len(members)-1])).Posts, "hello")
}
