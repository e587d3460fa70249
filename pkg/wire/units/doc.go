// Package units is the one way in which text for people has a duration, a size or a time. The flags read back
// each duration and size that it writes. It serves Muster's own packages alone, and its API may change.
//
// The mesh cannot know its reader's zone, so its texts have a [Time]. The command line shows a [LocalTime], and passes
// the mesh's texts through [Localize].
package units
