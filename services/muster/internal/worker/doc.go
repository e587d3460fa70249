// Package worker turns commands into workers: it runs one for each item, for
// each monitor that falls due, or once as an effect, and tells the mesh what came of it.
//
// The mesh hears of an ending only after the command and all that it started
// have ended, so that a readback sees whatever they did.
package worker
