// Package edges is the service that keeps who spawned, prompted and answered whom. It
// serves the mesh alone, and its API may change.
//
// It owns the keys edge/<id>. It works from state, not from events: a new holder
// compares every session and message with every edge, so nothing is lost while no
// copy runs. Meanwhile views leave out an edge whose session has ended.
//
// At most 16,384 prompts wait to be decided.
package edges
