// Package channels is the part of inbox that keeps channels. It serves the mesh alone, and its API may change.
//
// It owns the keys channel/<name>, member/<channel>/<agent> and post/<channel>/<number>. A post is one fact, whose
// private part is its text. No member but its writer changes with it: what a member has yet to read, and what it has
// lost, follow from its place and from the posts that are kept.
//
// Work stores what a fleet file declares of a channel, with the rest of an apply. Upkeep here makes the members match
// that, and a post waits to learn of every earlier apply, so none is stored between the two.
//
// Mentions have an index and a place of their own, so one is found behind any backlog.
//
// # Loops
//
// A post's chain is one more than that of the post that it answers. A listener's command answers the post that it was
// run for, and is refused beyond the limit. Any other session answers the newest post of the last 6 hours that mentions
// its agent, and is refused only if it mentions someone. The operator answers none. A post over a rate is refused and
// not delayed, so that a fast loop ends there.
package channels
