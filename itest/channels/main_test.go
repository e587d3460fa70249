//go:build unix

package channels

import (
	"fmt"
	"sync"
	"testing"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
)

func TestMain(m *testing.M) {
	rig.Setup(6)
	rig.Main(m)
}

const team wire.Channel = "team"

const secret = "swordfish"

// fleet is a mesh whose wall clock a test can move on, and whose ledger is audited afterwards.
type fleet struct {
	*rig.Fleet
	operator muster.Channels
}

func long(t *testing.T) {
	t.Helper()
	rig.Long(t, "each test of channels starts a mesh")
	t.Parallel()
}

func start(t *testing.T, options ...mustertest.Option) *fleet {
	t.Helper()
	long(t)
	f := on(rig.Start(t, options...))
	t.Cleanup(func() { f.Audit() })
	return f
}

func on(f *rig.Fleet) *fleet { return &fleet{Fleet: f, operator: f.Channels("ops")} }

// member opens a session that has joined the team.
func (f *fleet) member(agent wire.Agent) *muster.Session {
	f.T.Helper()
	session := f.Session(agent)
	rig.Must(session.Channels().Join(f.Ctx, team, ""))(f.T)
	return session
}

func (f *fleet) join(channel wire.Channel, agents ...wire.Agent) {
	f.T.Helper()
	f.times(len(agents), func(i int) error { return rig.ErrorOf(f.operator.Join(f.Ctx, channel, agents[i])) })
}

func (f *fleet) post(from muster.Channels, texts ...string) (last wire.PostReply) {
	f.T.Helper()
	for _, text := range texts {
		last = rig.Must(from.Post(f.Ctx, team, text))(f.T)
	}
	return last
}

// flood posts one text many times.
func (f *fleet) flood(from muster.Channels, channel wire.Channel, text string, count int) {
	f.T.Helper()
	f.times(count, func(int) error { return rig.ErrorOf(from.Post(f.Ctx, channel, text)) })
}

// times makes so many calls, several at once, so that they share frames.
func (f *fleet) times(count int, do func(i int) error) {
	f.T.Helper()
	const callers = 32
	var group sync.WaitGroup
	failures := make([]error, callers)
	for caller := range callers {
		group.Go(func() {
			for i := caller; i < count && failures[caller] == nil; i += callers {
				failures[caller] = do(i)
			}
		})
	}
	group.Wait()
	for _, err := range failures {
		rig.Check(f.T, err)
	}
}

func (f *fleet) peek(session *muster.Session, query wire.UnreadQuery) wire.Unread {
	f.T.Helper()
	return rig.Must(session.Unread(f.Ctx, query))(f.T)
}

// drain reads and marks all that is unread.
func (f *fleet) drain(session *muster.Session) (all wire.Unread) {
	f.T.Helper()
	for {
		unread := f.peek(session, wire.UnreadQuery{Limit: wire.MaxListLimit})
		if unread.Empty() {
			return all
		}
		rig.Check(f.T, session.MarkRead(f.Ctx, unread))
		all.Posts, all.Lost = append(all.Posts, unread.Posts...), append(all.Lost, unread.Lost...)
	}
}

// await asks for unread posts in the background. The function returns them.
func (f *fleet) await(session *muster.Session, query wire.UnreadQuery) func() wire.Unread {
	var unread wire.Unread
	done := make(chan error, 1)
	go func() {
		var err error
		unread, err = session.AwaitUnread(f.Ctx, query)
		done <- err
	}()
	return func() wire.Unread {
		f.T.Helper()
		rig.Check(f.T, rig.Receive(f.T, "unread posts", done))
		return unread
	}
}

// summary returns the team's row in the list of an agent's channels, or of all for no agent.
func (f *fleet) summary(agent wire.Agent) wire.ChannelSummary {
	f.T.Helper()
	for _, row := range rig.Must(f.operator.List(f.Ctx, wire.ChannelsQuery{Agent: agent}))(f.T).Channels {
		if row.Name == team {
			return row
		}
	}
	return wire.ChannelSummary{}
}

func (f *fleet) wantTexts(what string, posts []wire.Post, want ...string) {
	f.T.Helper()
	var texts []string
	for _, post := range posts {
		if post.Redelivery {
			post.Text += " again"
		}
		texts = append(texts, post.Text)
	}
	rig.Same(f.T, what, texts, want)
}

func agents(count int) (names []wire.Agent) {
	for i := range count {
		names = append(names, wire.Agent(fmt.Sprintf("member-%04d", i)))
	}
	return names
}
