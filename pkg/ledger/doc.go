// Package ledger reads and writes a fleet's facts. It serves the mesh alone,
// and its API may change.
//
// An [Entry] is a fact; a [Frame] is the entries in one JetStream message; a
// [State] is what replaying frames leaves, with no rules run. A [Mirror] keeps
// one process's State current, so that however many services that process hosts,
// each fact is decoded and held once. Each takes a [Feed] from it.
//
// Nothing here guesses: a ledger that is missing, of another life, shorter than
// it was or broken in its numbering is a [Damage].
//
// # Streams
//
// A fleet has these, where FLEET is its name:
//
//	MUSTER_FLEET_LEDGER        frames of facts
//	muster_FLEET_checkpoints   an object store with two checkpoints; that it exists shows that the fleet has lived
//	MUSTER_FLEET_OUTPUT        what attempts printed, once any has; it is in no backup
//	MUSTER_FLEET_HEARD         recent digests of beats, in memory if the account has any
//	muster_FLEET_sessions      a KV bucket of the live sessions, likewise; it is for looking at, and decides nothing
//
// # Formats
//
// One number covers frames, checkpoints, backups and the head file, and data of a newer format than [Format] is
// refused. A fleet is in format 1 until it first stores something that an older copy would act wrongly on. From that
// frame on it is in format 2, whose layout is the same. These raise it:
//
//   - an item with a parent, after_any, leases, a cap or a stall; a goal; an item that is paused, skipped, edited or
//     waits for children;
//   - a paused or capped queue, a hard budget, a schedule, an expectation, or anything else that an apply stores;
//   - a session with a stall, a slot, a shared lease, a channel, or a message to the operator;
//   - the removal of a record.
//
// They are refused while an older copy serves leases. Alarms, signals, output, and a lead's cancelling, retrying,
// killing or retiring do not raise it. Kinds of key that this version does not know are kept as they are.
//
// # Facts and frames
//
// A fact is one line of JSON, with the fields of [wire.Fact] and up to three more:
//
//	request   digests of a request's id and arguments, by which a repeat is recognised
//	prev      on an ending, the frame with that agent's previous ending, which history follows
//	private   a part that no public view has, though checkpoints and backups do
//
// A frame is one message with at most [MaxFrameBytes] of facts, and these headers:
//
//	Muster-Format    1 or 2; a message without it is not Muster's, and is logged and skipped
//	Muster-Life      the life's id
//	Muster-Term      one spell of one writer; it starts with "restore-" in the frames that a restore wrote
//	Muster-First     the number of its first fact, or of the next fact if it has none; a life's numbers have no gaps
//	Muster-Time      ledger time, which never runs backwards
//	Muster-Elapsed   optional: nanoseconds since its writer's previous frame, on a clock that never steps
//
// The stream's metadata has muster_format and muster_life, and muster_restoring until a restore has finished. A frame
// is sent to sys.ledger.<life> and stored as sys.ledger, so a writer cannot append to a ledger that has replaced its
// own.
//
// # Checkpoints and backups
//
// Both are an [Image] of the state after one frame: unencrypted lines of JSON in the S2 stream format, which has a
// checksum for each block. In order, they hold:
//
//   - a header with the format, the position, a count of each later part, and the last 1,000 summaries of dedupe
//     windows;
//   - the last fact of every live key;
//   - the endings of the last 24 hours, up to 10,000;
//   - the last 1,000 alarms;
//   - the receipts of recent requests.
//
// A backup can be restored under any fleet's name, to an embedded server or another. A checkpoint counts once a fact
// records its digest. A start reads the newest that counts and replays the frames after it; if that one is unreadable,
// it warns and uses the older. So damage behind the newest checkpoint harms only history, and only an audit finds it.
//
// # Memory
//
// A fact's line stays in memory only while it is among the ledger's last 4 MiB. After that it is encoded again from its
// state when a checkpoint needs it, so a state must never be changed. A line of over 1 KiB that says more than its
// state, such as a body or a message's text, goes to a [Spill], which is not encrypted. A reference into the ledger
// would spare that file, but a trim would then have to rewrite live texts, and checkpoints would need a new format.
//
// Of a request's id, memory holds only a hash and the place of its first fact. A repeat is answered from live state, or
// by reading that frame back.
package ledger
