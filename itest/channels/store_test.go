//go:build unix

package channels

import (
	"fmt"
	"strings"
	"testing"

	"github.com/nats-io/nats.go/jetstream"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/wire"
)

// ledgerStream returns the ledger as JetStream has it now.
func (f *fleet) ledgerStream() jetstream.Stream {
	f.T.Helper()
	return rig.Must(rig.Must(jetstream.New(f.Conn))(f.T).Stream(f.Ctx, "MUSTER_default_LEDGER"))(f.T)
}

func TestPostToAThousandMembersIsStoredOnce(t *testing.T) {
	f := start(t, rig.NoBeats)
	members := agents(1000)
	f.join(team, members...)
	text := "@all " + secret + strings.Repeat(".", 10_000)
	before := f.ledgerStream().CachedInfo().State
	f.post(f.operator, text)
	grown := int(f.ledgerStream().CachedInfo().State.Bytes - before.Bytes)
	t.Logf("a post of %d bytes grew the store by %d", len(text), grown)
	if grown < len(text) || grown > len(text)+2000 {
		t.Errorf("a post of %d bytes grew the store by %d", len(text), grown)
	}

	for _, member := range members {
		f.wantTexts("posts", f.drain(f.Session(member)).Posts, text)
	}
	stream, copies := f.ledgerStream(), 0
	for seq := before.LastSeq + 1; seq <= stream.CachedInfo().State.LastSeq; seq++ {
		copies += strings.Count(string(rig.Must(stream.GetMsg(f.Ctx, seq))(t).Data), secret)
	}
	rig.Same(t, "copies in the store once all have read it", copies, 1)
}

func BenchmarkPost(b *testing.B) {
	for _, members := range []int{1, 1000} {
		b.Run(fmt.Sprint("members=", members), func(b *testing.B) {
			f := on(rig.Start(b, rig.NoBeats))
			f.join(team, agents(members)...)
			for b.Loop() {
				f.post(f.operator, "@all the parser is ready for review")
			}
		})
	}
}

// BenchmarkPostUntilAllHaveMarked has each member wait in a session of its own.
func BenchmarkPostUntilAllHaveMarked(b *testing.B) {
	for _, members := range []int{1, 1000} {
		b.Run(fmt.Sprint("members=", members), func(b *testing.B) {
			f := on(rig.Start(b, rig.NoBeats))
			marked := make(chan error, members)
			for _, agent := range agents(members) {
				session := f.member(agent)
				go func() {
					for {
						unread, err := session.AwaitUnread(b.Context(), wire.UnreadQuery{})
						if err != nil {
							return
						}
						marked <- session.MarkRead(b.Context(), unread)
					}
				}()
			}
			for b.Loop() {
				f.post(f.operator, "@all the parser is ready for review")
				for range members {
					rig.Check(b, rig.Receive(b, "a mark", marked))
				}
			}
		})
	}
}
