// Package protocol tests the public protocol from outside, over raw NATS against
// real embedded servers. It has no API.
//
// Each test starts a mesh of its own with a tap on it. The tap checks the test's
// accepted requests, its replies and refusals, the events, the ledger and the
// sessions bucket against the files in schemas/.
package protocol
