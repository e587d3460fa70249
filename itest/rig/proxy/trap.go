package proxy

import "regexp"

// Loss is what a client sees of a reply that is lost.
type Loss int

const (
	// Silence leaves the connection open, so only a timeout tells the client.
	Silence Loss = iota
	// HangUp closes the connection in place of the reply.
	HangUp
)

// trap waits for one piece of traffic. Its patterns must match within one read, as a small message on loopback does.
type trap struct {
	// springs is shown each read, under the proxy's lock, until it returns true.
	springs func(c *pair, fromClient bool, data []byte) bool
	// drops says that what springs it is lost.
	drops  bool
	sprung chan struct{}
}

// LoseReply drops, once, the first data that matches reply on a connection whose client has sent what matches
// request. The channel is closed then. Both are regular expressions. Several losses may be waiting at once.
func (p *Proxy) LoseReply(request, reply string, loss Loss) <-chan struct{} {
	asks, answers, asked := regexp.MustCompile(request), regexp.MustCompile(reply), map[*pair]bool{}
	return p.set(trap{drops: true, springs: func(c *pair, fromClient bool, data []byte) bool {
		if fromClient {
			asked[c] = asked[c] || asks.Match(data)
			return false
		}
		lost := asked[c] && answers.Match(data)
		if lost && loss == HangUp {
			c.close()
		}
		return lost
	}})
}

// Carries returns a channel that is closed once a client sends what matches
// the regular expression, on a connection that works.
func (p *Proxy) Carries(request string) <-chan struct{} {
	pattern := regexp.MustCompile(request)
	return p.set(trap{springs: func(c *pair, fromClient bool, data []byte) bool {
		return fromClient && !c.dark && pattern.Match(data)
	}})
}

// Swallows is [Proxy.Carries] for what [Proxy.Cut] or [Proxy.Blackhole] drops, in either direction.
func (p *Proxy) Swallows(traffic string) <-chan struct{} {
	pattern := regexp.MustCompile(traffic)
	return p.set(trap{springs: func(c *pair, _ bool, data []byte) bool { return c.dark && pattern.Match(data) }})
}

func (p *Proxy) set(t trap) <-chan struct{} {
	t.sprung = make(chan struct{})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traps = append(p.traps, t)
	return t.sprung
}

// trapped shows a read to the traps, and reports whether one drops it. The caller holds the lock.
func (p *Proxy) trapped(c *pair, fromClient bool, data []byte) (drop bool) {
	var waiting []trap
	for _, t := range p.traps {
		if t.springs(c, fromClient, data) {
			drop = drop || t.drops
			close(t.sprung)
		} else {
			waiting = append(waiting, t)
		}
	}
	p.traps = waiting
	return drop
}
