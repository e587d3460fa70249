// Package jobs has the servers, which stay up to run a command for each item, monitor or message, and the
// effects that such a command takes.
//
// [Serve] keeps a session through outages, expiry and abandonment, until a signal or an operator ends it.
// The mesh hears how a job ended only after its command and all that it started have, so that a readback
// sees whatever they did. A server that is itself broken gives its job back, and stops.
package jobs
