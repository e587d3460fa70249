// Package why follows a wait to its cause. It serves the mesh alone, and its API may change.
//
// Each thing that can wait, such as an item, a session or a queue, lists its waits. A wait leads to another thing, or
// is a cause, which ends by itself or needs a person. Most things need all of their waits to end. A few need any one,
// as a full set of slots does. Whatever could not go on even if every cause were removed is in a deadlock, or behind
// one.
//
// It has no I/O and no clock. Waits are put into words only once they are chosen, since a goal may have 100,000.
package why
