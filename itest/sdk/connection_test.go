package sdk

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
	"github.com/muster/muster/pkg/muster"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/link"
)

func TestAHandlerCanCallTheMeshWhileItsConnectionDrains(t *testing.T) {
	t.Parallel()
	conn := rig.Dial(t, mustertest.Start(t).URL())
	client := rig.ConnectWith(t, muster.Config{Conn: conn, Fleet: wire.DefaultFleet})
	rig.Must(client.Status(t.Context()))(t)
	handling, opened := make(chan struct{}), make(chan error)
	rig.Must(conn.Subscribe("job", func(*nats.Msg) {
		close(handling)
		// Until only this subscription is left, and that for NATS's own requests.
		for !conn.IsDraining() || conn.NumSubscriptions() > 2 {
			time.Sleep(time.Millisecond)
		}
		_, err := client.Open(t.Context(), muster.SessionConfig{Agent: "late"})
		opened <- err
	}))(t)
	rig.Check(t, conn.Publish("job", nil))
	rig.Receive(t, "the job", handling)

	rig.Check(t, conn.Drain())

	rig.Check(t, rig.Receive(t, "the answer", opened))
}

func TestAMoveOrACloseEndsARequestThatWouldOtherwiseWait(t *testing.T) {
	t.Parallel()
	mesh := mustertest.Start(t)
	conn, silent := rig.Dial(t, mesh.URL()), mesh.Conn(t)
	heard := rig.Must(silent.SubscribeSync("silent"))(t)
	rig.Check(t, silent.Flush())
	exchange, ended := link.NewExchange(conn), make(chan error)
	for _, c := range []struct {
		end  func()
		want error
	}{{exchange.Interrupt, nats.ErrDisconnected}, {conn.Close, nats.ErrConnectionClosed}} {
		go func() {
			_, err := exchange.Ask(t.Context(), link.Request{Subject: "silent", Timeout: time.Hour})
			ended <- err
		}()
		rig.Must(heard.NextMsg(rig.Patience))(t)

		c.end()

		rig.Is(t, rig.Receive(t, "the request's end", ended), c.want)
	}
}

func TestARequestThatWasGivenUpIsNeverSentAfterItsCallersNext(t *testing.T) {
	t.Parallel()
	const callers, each = 64, 100
	mesh := mustertest.Start(t)
	conn, silent := rig.Dial(t, mesh.URL()), mesh.Conn(t)
	var last [callers]int
	var overtaken atomic.Int64
	rig.Must(silent.Subscribe("silent", func(msg *nats.Msg) {
		var caller, n int
		if _, err := fmt.Sscan(string(msg.Data), &caller, &n); err != nil {
			_ = msg.Respond(nil) // It is the last.
		} else if n < last[caller] {
			overtaken.Add(1)
		}
		last[caller] = n
	}))(t)
	rig.Check(t, silent.Flush())
	exchange := link.NewExchange(conn)

	var asking sync.WaitGroup
	for caller := range callers {
		asking.Go(func() {
			for n := range each {
				ctx, cancel := context.WithTimeout(t.Context(), time.Millisecond)
				body := fmt.Appendf(nil, "%d %-2000d", caller, n)
				_, _ = exchange.Ask(ctx, link.Request{Subject: "silent", Body: body, Timeout: time.Hour})
				cancel()
			}
		})
	}
	asking.Wait()

	rig.Must(exchange.Ask(t.Context(), link.Request{Subject: "silent", Timeout: rig.Patience}))(t)
	rig.Same(t, "requests that were overtaken", overtaken.Load(), 0)
}
