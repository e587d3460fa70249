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

// NewShare returns the share of a queue that holds so many requests, and so many bytes of them.
func NewShare(count, bytes int) *Share {
	return &Share{free: portion{count, bytes}, held: map[Who]portion{}}
}

// Take reports whether a request may join the queue. If so, call Give when it leaves.
func (s *Share) Take(a Asker) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	who := a.Who()
	own := s.held[who]
	if own.count >= s.free.count || own.bytes+a.Bytes > s.free.bytes {
		return false
	}
	s.held[who], s.free = portion{own.count + 1, own.bytes + a.Bytes}, portion{s.free.count - 1, s.free.bytes - a.Bytes}
	return true
}

// Give undoes Take.
func (s *Share) Give(a Asker) {
	s.mu.Lock()
	defer s.mu.Unlock()
	who := a.Who()
	own := s.held[who]
	s.held[who], s.free = portion{own.count - 1, own.bytes - a.Bytes}, portion{s.free.count + 1, s.free.bytes + a.Bytes}
	if own.count == 1 {
		delete(s.held, who)
	}
}
