// Package proxy is a TCP relay on loopback with which tests cut a client or a server off.
package proxy

import (
	"bytes"
	"net"
	"slices"
	"strings"
	"sync"
	"testing"
	"time"
)

// Proxy relays connections to one server.
type Proxy struct {
	listener net.Listener
	target   string
	tasks    sync.WaitGroup

	mu     sync.Mutex
	pairs  map[*pair]struct{}
	cut    bool
	closed bool
	// opened counts connections, and shut refuses new ones.
	opened int
	shut   bool
	// Data waits while its direction is held, and moved says that this may have changed.
	holdSent, holdReplies bool
	delay                 time.Duration
	moved                 *sync.Cond
	// reached is closed, and holdSent set, when a client sends holdAt.
	holdAt  []byte
	reached chan struct{}
	traps   []trap
}

type pair struct {
	client, server net.Conn
	number         int
	dark, deaf     bool
}

// Start relays to target, a host and port or a nats:// URL, until the test ends.
func Start(t testing.TB, target string) *Proxy {
	t.Helper()
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Fatal(err)
	}
	p := &Proxy{listener: listener, target: strings.TrimPrefix(target, "nats://"), pairs: map[*pair]struct{}{}}
	p.moved = sync.NewCond(&p.mu)
	p.tasks.Go(p.accept)
	t.Cleanup(func() {
		_ = listener.Close()
		p.each(func(c *pair) { c.close() }, func() { p.closed = true })
		p.tasks.Wait()
	})
	return p
}

// Addr returns the host and port to connect to.
func (p *Proxy) Addr() string { return p.listener.Addr().String() }

// URL returns Addr as a NATS URL.
func (p *Proxy) URL() string { return "nats://" + p.Addr() }

// Blackhole makes the present connections drop all data without closing. New ones work.
func (p *Proxy) Blackhole() { p.each(func(c *pair) { c.dark = true }, func() {}) }

// DropReplies makes the present connections drop what the server sends. New ones work.
func (p *Proxy) DropReplies() { p.each(func(c *pair) { c.deaf = true }, func() {}) }

// Cut is Blackhole for present and new connections alike, until Heal.
func (p *Proxy) Cut() { p.each(func(c *pair) { c.dark = true }, func() { p.cut = true }) }

// Keep closes all but the first count connections that were ever opened, and refuses new ones until Heal.
func (p *Proxy) Keep(count int) {
	p.each(func(c *pair) {
		if c.number > count {
			c.close()
		}
	}, func() { p.shut = true })
}

// HoldSent keeps back what clients send, on present and new connections alike. As
// over a real network, whatever was kept back arrives late, after Heal.
func (p *Proxy) HoldSent() { p.each(func(*pair) {}, func() { p.holdSent = true }) }

// HoldSentAt is HoldSent from the first write that has that text. The channel is closed then.
func (p *Proxy) HoldSentAt(text string) <-chan struct{} {
	reached := make(chan struct{})
	p.each(func(*pair) {}, func() { p.holdAt, p.reached = []byte(text), reached })
	return reached
}

// HoldReplies is HoldSent for what the server sends.
func (p *Proxy) HoldReplies() { p.each(func(*pair) {}, func() { p.holdReplies = true }) }

// Delay makes what clients send take that long to arrive.
func (p *Proxy) Delay(d time.Duration) { p.each(func(*pair) {}, func() { p.delay = d }) }

// Heal closes the connections that have lost data, and lets the others and new ones work.
func (p *Proxy) Heal() {
	p.each(func(c *pair) {
		if c.dark || c.deaf {
			c.close()
		}
	}, func() { p.cut, p.shut, p.holdSent, p.holdReplies = false, false, false, false })
}

func (p *Proxy) each(change func(*pair), also func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	also()
	for c := range p.pairs {
		change(c)
	}
	p.moved.Broadcast()
}

func (p *Proxy) accept() {
	for {
		client, err := p.listener.Accept()
		if err != nil {
			return
		}
		server, err := net.Dial("tcp", p.target)
		if err != nil {
			_ = client.Close()
			continue
		}
		p.mu.Lock()
		p.opened++
		c := &pair{client: client, server: server, number: p.opened, dark: p.cut}
		p.pairs[c] = struct{}{}
		if p.closed || p.shut {
			c.close()
		}
		p.mu.Unlock()
		p.tasks.Go(func() { p.relay(c, client, server) })
		p.tasks.Go(func() { p.relay(c, server, client) })
	}
}

// chunk is the result of one read.
type chunk struct {
	data []byte
	err  error
	at   time.Time
}

// read sends what a connection carries, until that ends or done is closed.
func read(from net.Conn, chunks chan<- chunk, done <-chan struct{}) {
	buffer := make([]byte, 32<<10)
	for err := error(nil); err == nil; {
		var n int
		n, err = from.Read(buffer)
		select {
		case chunks <- chunk{data: slices.Clone(buffer[:n]), err: err, at: time.Now()}:
		case <-done:
			return
		}
	}
}

func (p *Proxy) relay(c *pair, from, to net.Conn) {
	chunks, done := make(chan chunk, 256), make(chan struct{})
	defer close(done)
	p.tasks.Go(func() { read(from, chunks, done) })
	for next := range chunks {
		p.mu.Lock()
		if p.holdAt != nil && to == c.server && bytes.Contains(next.data, p.holdAt) {
			p.holdAt, p.holdSent = nil, true
			close(p.reached)
		}
		for !p.closed && (p.holdSent && to == c.server || p.holdReplies && to == c.client) {
			p.moved.Wait()
		}
		trapped := p.trapped(c, to == c.server, next.data)
		drop := trapped || c.dark || c.deaf && to == c.client
		due := next.at.Add(p.delay)
		p.mu.Unlock()
		if to == c.server {
			time.Sleep(time.Until(due))
		}
		err := next.err
		if err == nil && !drop {
			_, err = to.Write(next.data)
		}
		if err != nil {
			if drop {
				return // Not even the close gets through.
			}
			c.close()
			p.mu.Lock()
			delete(p.pairs, c)
			p.mu.Unlock()
			return
		}
	}
}

func (c *pair) close() {
	_ = c.client.Close()
	_ = c.server.Close()
}
