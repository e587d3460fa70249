// Package inbox is the service that keeps messages for agents, and pushes them to
// the sessions that listen. It serves the mesh alone, and its API may change.
//
// It owns the keys message/<id> and text/<id>. A text is the private part of its
// key's one fact, and leaves the service only in an answer to its sender, its
// recipient or the operator. A reply is a message too, made in the commit that
// closes the original. An agent has at most one message delivered but not accepted.
// One for the operator has no recipient, and its alarm is raised and cleared in the
// commits that send and close it. Package channels has the keys of channels.
//
// While no copy runs, nothing is sent, read or overdue. The next holder first puts
// back in line what ended sessions had not finished with.
package inbox
