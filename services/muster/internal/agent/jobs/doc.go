// Package jobs has the servers, which stay up to run a command for each item, monitor or message, and the
// effects that such a command takes.
//
// [Serve] keeps a session through outages, expiry and abandonment, until a signal or an operator ends it.
// The mesh hears how a job ended only after its command and all that it started have, so that a readback
// sees whatever they did. A server that is itself broken gives its job back, and stops.
//
// # Output
//
// An attempt's output is sent every 200ms, and all of it is stored before the attempt ends. A command that ends the
// attempt itself asks the worker for that through the socket in MUSTER_WORKER_SOCKET. One that cannot reach the socket,
// as in a container, has its last lines stored a moment after. A command never waits for the mesh: if it prints more
// than 256KiB a second, only the latest is sent, and a reader is told how much is missing.
package jobs
