//go:build unix

package faults

import (
	"bytes"
	"net"
	"os"
	"sync/atomic"
	"testing"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/muster/muster/itest/mustertest"
	"github.com/muster/muster/itest/rig"
)

// stall makes one write time out with nothing sent, as under a server that is not reading.
type stall struct {
	on   []byte
	over atomic.Bool
}

func (s *stall) Dial(network, address string) (net.Conn, error) {
	conn, err := net.Dial(network, address)
	return stalling{Conn: conn, stall: s}, err
}

type stalling struct {
	net.Conn
	*stall
}

func (c stalling) Write(data []byte) (int, error) {
	if bytes.Contains(data, c.on) && c.over.CompareAndSwap(false, true) {
		return 0, os.ErrDeadlineExceeded
	}
	return c.Conn.Write(data)
}

func TestSubscriptionSurvivesAWriteThatTimesOut(t *testing.T) {
	inTurn(t)
	mesh, fault := mustertest.Start(t), &stall{on: []byte("SUB endpoint")}
	// With no ping, the subscription is all that the failed write carries.
	conn := rig.Dial(t, mesh.URL(), nats.SetCustomDialer(fault), nats.PingInterval(time.Hour),
		nats.ErrorHandler(func(*nats.Conn, *nats.Subscription, error) {}))

	_, err := conn.Subscribe("endpoint", func(msg *nats.Msg) { _ = msg.Respond(nil) })
	rig.Check(t, err)

	asker := rig.Dial(t, mesh.URL())
	rig.Eventually(t, "the endpoint answers", func() error {
		_, err := asker.Request("endpoint", nil, time.Second)
		return err
	})
	if !fault.over.Load() {
		t.Error("no write timed out")
	}
}
