// Package rpc is how a service takes requests: its endpoints, and the queue and
// throttle that give each asker a fair turn.
//
// Askers take turns twice: to be decoded, at each endpoint, and to be decided, in each service. One may fill only as
// much of a queue as is left free. Whoever has taken most of an endpoint's time for half a second is held to half of
// it. Whoever overflows a backlog of 65,536 for as long loses it, and gets 2,000 requests a second until it slows.
// Operators have queues of their own.
//
// A flood that comes faster than a service can read still delays everyone, since NATS buffers it in the one line that
// all requests share. A query carries no name, so its share goes by its reply subject, which a sender can vary. This
// measures the delay:
//
//	MUSTER_LONG=1 go test ./itest/secure -run Flood -v -flood.time 3s
package rpc
