// Package output keeps the end of what each attempt prints, in a JetStream stream of its own.
//
// An attempt's output is cut into blocks by offset. Each is one message, on one of a ring of subjects that keep
// only their last, so an attempt's room is bounded with no trimming. The attempt's last message says how far it has
// come. A block is written only if that message is still the last, so neither a repeat nor a deposed
// copy can store a byte twice or take one back.
//
// The stream is made by the first write. When it is full, the fleet's oldest output goes. Nothing here is
// needed to decide anything, and no failure here ends a term.
package output
