package proxy

import (
	"regexp"
	"slices"
)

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
	// If reply is nil, it waits for the request alone, on a connection that is dark or is not.
	request, reply *regexp.Regexp
	dark           bool
	loss           Loss
	// asked has the connections that have carried the request.
	asked  map[*pair]bool
	sprung chan struct{}
}

// LoseReply drops, once, the first data that matches reply on a connection whose client has sent what matches
// request. The channel is closed then. Both are regular expressions. Several losses may be waiting at once.
func (p *Proxy) LoseReply(request, reply string, loss Loss) <-chan struct{} {
	return p.set(&trap{request: regexp.MustCompile(request), reply: regexp.MustCompile(reply), loss: loss})
}

// Carries returns a channel that is closed once a client sends what matches
// the regular expression, on a connection that works.
func (p *Proxy) Carries(request string) <-chan struct{} {
	return p.set(&trap{request: regexp.MustCompile(request)})
}

// Swallows is [Proxy.Carries] for what [Proxy.Cut] or [Proxy.Blackhole] drops.
func (p *Proxy) Swallows(request string) <-chan struct{} {
	return p.set(&trap{request: regexp.MustCompile(request), dark: true})
}

func (p *Proxy) set(t *trap) <-chan struct{} {
	t.asked, t.sprung = map[*pair]bool{}, make(chan struct{})
	p.mu.Lock()
	defer p.mu.Unlock()
	p.traps = append(p.traps, t)
	return t.sprung
}

// noteRequest shows the traps what a client has sent. The caller holds the lock.
func (p *Proxy) noteRequest(c *pair, data []byte) {
	for _, t := range slices.Clone(p.traps) {
		switch {
		case !t.request.Match(data):
		case t.reply != nil:
			t.asked[c] = true
		case c.dark == t.dark:
			p.spring(t)
		}
	}
}

// loseReply reports whether a trap takes what the server has sent. The caller holds the lock.
func (p *Proxy) loseReply(c *pair, data []byte) (lost bool) {
	for _, t := range slices.Clone(p.traps) {
		if !t.asked[c] || !t.reply.Match(data) {
			continue
		}
		if t.loss == HangUp {
			c.close()
		}
		p.spring(t)
		lost = true
	}
	return lost
}

func (p *Proxy) spring(t *trap) {
	p.traps = slices.DeleteFunc(p.traps, func(other *trap) bool { return other == t })
	close(t.sprung)
}
