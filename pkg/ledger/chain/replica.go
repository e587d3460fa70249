package chain

import (
	"time"

	"github.com/nats-io/nats.go/jetstream"
)

// InTouch reports whether a stream's leader hears from a replica, as it should every second.
// JetStream's own flags do not say: a busy replica is often not current, and one that
// was killed is called offline only much later.
func InTouch(peer *jetstream.PeerInfo) bool {
	return !peer.Offline && (peer.Current || peer.Active > 0) && peer.Active < 5*time.Second
}
