// Package runs keeps what this machine knows of its user's detached runs.
//
// Each run has a directory, which only its supervisor writes: a record, the
// numbered parts of its log, and a socket for viewers. Nothing here needs the
// mesh. A record is a hint, never a proof: a run counts as running only while
// the very process that wrote it does.
package runs
