// Package gateway serves a fleet's endpoints over HTTP, and its facts as a stream of events.
// It serves the mesh alone: its Go API may change, but its routes under /v1/ are public.
//
// It is a client of the fleet, and owns nothing. It passes each request to the mesh once, and the reply back as it
// came, so the two transports cannot disagree. Its own connection may do anything, so it decides by the table of
// endpoints what each caller may. A wait whose caller has left, or whose token is revoked, is withdrawn.
//
// When it dies, its callers repeat their requests under the same ids, here or at another copy.
//
// A connection for each token would let NATS judge, but on another's NATS Muster can make no users. The caller is named
// in each reply subject, so that each token has its own turn at a service. What was granted just before a caller left
// stays its session's, and a repeat of the request tells of it.
//
// # Statuses
//
// A refusal has its code's status. These are HTTP's own:
//
//	401        the token is missing, wrong, expired or revoked
//	403        the token does not allow this, another site caused it, or the host's name is unknown
//	405, 415   the method is wrong, or the content type is not application/json
//
// The first two have the code "conflict" with "denied", and the others "invalid". A wait that a failover has lost gets
// its 503 only 10 s after its wait_ms, so on a cluster wait a few seconds at a time.
//
// # Events
//
// A stream takes type, agent and cursor. It begins after that cursor or Last-Event-ID, on any copy, or else now. An
// agent's token gets only the facts about that agent. A stream stays open through an outage. If it is refused later, as
// after a revocation, its last event is a refusal. Streams that are at one cursor share a read.
//
// # Tokens
//
// Only a token's digest is kept. Under `up --auth` tokens are listed with the keys, so that one revocation covers both
// transports, also while the mesh is stopped. A copy of `serve` beside it does not know them, and any that the fleet
// kept are revoked. Elsewhere they are keys in the ledger, which each copy reads from its mirror without a barrier. It
// catches up before it calls a token wrong.
//
// # Limits
//
// These hold on each copy. A caller is a token, and an operator's counts apart for each agent that it acts as.
//
//	a body                        256 KiB (413), sent within 30 s (503)
//	a caller's requests           5,000 a second, and 10,000 at once, not counting beats (429)
//	unanswered requests           16,384, and 8,192 of one caller, whose beats count apart (429)
//	streams                       1,024, and 512 of one caller (429)
//	the mesh's answer             10 s after any wait_ms (503)
//	a reader that has stopped     30 s, and it is disconnected
package gateway
