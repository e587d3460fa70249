package rpc

import "sync"

// Share divides a queue among those who ask. Each may have only as much as is
// left free, so one who floods it stops at half, and there is room for the next.
// It is safe for concurrent use.
type Share struct {
	mu   sync.Mutex
	free portion
	held map[Who]portion
}

type portion struct{ count, bytes int }

// admits reports whether one who has so much of a queue, with p free, may add a request of that size.
func (p portion) admits(own portion, size int) bool {
	return own.count < p.count && own.bytes+size <= p.bytes
}

// NewShare returns the share of a queue that holds so many requests, and so many bytes of them.
func NewShare(count, bytes int) *Share {
	return &Share{free: portion{count, bytes}, held: map[Who]portion{}}
}

// Take reports whether a request may join the queue. If so, call Give when it leaves.
func (s *Share) Take(a Asker) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	who := a.Who()
	own, size := s.held[who], a.size()
	if !s.free.admits(own, size) {
		return false
	}
	s.held[who] = portion{own.count + 1, own.bytes + size}
	s.free = portion{s.free.count - 1, s.free.bytes - size}
	return true
}

// Give undoes Take.
func (s *Share) Give(a Asker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	who := a.Who()
	own, size := s.held[who], a.size()
	s.held[who] = portion{own.count - 1, own.bytes - size}
	s.free = portion{s.free.count + 1, s.free.bytes + size}
	if own.count == 1 {
		delete(s.held, who)
	}
}
