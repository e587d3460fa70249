// Package wire is Muster's protocol as Go types: subjects, messages, error
// codes and limits. It does no I/O.
//
// Most programs want the SDK, package muster, which returns these types. Use
// wire directly to speak the protocol over a NATS connection of your own.
package wire
