//go:build unix

package deploy

import (
	"bufio"
	"bytes"
	"context"
	"io"
	"net"
	"strings"
	"testing"

	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/ledger/account"
)

// holdCreation relays connections to a server, but keeps back a request to create a stream until release.
// The context ends when there is such a request.
func holdCreation(t *testing.T, server string) (address string, held context.Context, release func()) {
	listener := rig.Must((&net.ListenConfig{}).Listen(t.Context(), "tcp", "127.0.0.1:0"))(t)
	t.Cleanup(func() { _ = listener.Close() })
	held, hold := context.WithCancel(t.Context())
	t.Cleanup(hold)
	released, release := context.WithCancel(t.Context())
	relay := func(client net.Conn) {
		defer func() { _ = client.Close() }()
		upstream, err := (&net.Dialer{}).DialContext(t.Context(), "tcp", server)
		if err != nil {
			return
		}
		defer func() { _ = upstream.Close() }()
		go func() { _, _ = io.Copy(client, upstream) }()
		for lines := bufio.NewReader(client); err == nil; {
			var line []byte
			line, err = lines.ReadBytes('\n')
			if bytes.Contains(line, []byte("$JS.API.STREAM.CREATE.")) {
				hold()
				<-released.Done()
			}
			_, _ = upstream.Write(line)
		}
	}
	go func() {
		for client, err := listener.Accept(); err == nil; client, err = listener.Accept() {
			go relay(client)
		}
	}()
	return listener.Addr().String(), held, release
}

// That server tells the loser that there is no room, before it sees that the stream exists.
func TestOldestServerLetsACopyJoinTheFleetThatItWasAboutToCreate(t *testing.T) {
	s := hosted(account.LeastDisk)
	s.program = built(t, "MUSTER_TEST_OLDEST_NATS")
	o := startOutside(t, s)
	client := rig.Connect(t, o.as("anyone"))
	relay, held, release := holdCreation(t, strings.TrimPrefix(o.URLs(), "nats://"))
	rig.Muster(t, "serve", "--server", "nats://service:p@"+relay)
	_ = rig.Ended(t, held)
	winner := o.serve()
	life := rig.Ready(t, client).Life

	release()
	stop(winner)

	rig.Same(t, "the life that the other copy serves", rig.Ready(t, client).Life, life)
}
