// Package gateway serves a fleet's endpoints over HTTP, and its facts as a stream of events.
// It serves the mesh alone: its Go API may change, but its routes under /v1/ are public.
//
// It is a client of the fleet, and owns nothing. It passes each request to the mesh once, and the reply back as it
// came, so the two transports cannot disagree. Its own connection may do anything, so it decides by the table of
// endpoints what each caller may. A wait whose caller has left, or whose token is revoked, is withdrawn.
//
// When it dies, its callers repeat their requests under the same ids, here or at another copy.
package gateway
