// Package conformance drives every SDK through the same faults, and runs their guide in docs/programs.md.
// Its tests are slow, and need Node and `task programs`:
//
//	MUSTER_LONG=1 go test ./itest/conformance
//
// The faults are lost replies, cut connections, a pause past the grace, a kill, and a restart of the mesh. Each request
// must take effect once, and a holder must stop before its successor starts, whichever SDK that uses. After a pause or
// an operator's kill, it must stop when it next looks or hears, and its fenced writes must be refused.
//
// # Drivers
//
// Each SDK has a small program in drivers/. Those in Python and TypeScript run outside the clone, on packages that
// are built and installed by the guide's own commands. A driver is started with its name and the path of a journal,
// and finds the mesh in NATS_URL or MUSTER_URL. It reads one command from each line of its input, and runs each beside
// the others, in a thread or a task. It only calls its SDK: it never retries, and has no deadline of its own.
//
//	open AGENT INTERVAL_MS   Open the session that the other commands use. Answer its id.
//	hold RESOURCE WAY        Wait for the lease, write under it, keep it, and release it.
//	work QUEUE WAY           Work until the session ends. Each attempt takes the effect TITLE-1, and then TITLE-2,
//	                         inside whose action it is kept. So a fault finds one effect committed and one open.
//	finish                   End all keeping that looks, now and later, after a step.
//	add TITLE                Add an item as the operator. Answer its id.
//	send AGENT TEXT          Answer the message's id.
//	receive                  Wait for a message, and answer its id without accepting it.
//	reply MESSAGE TEXT
//
// There are two WAYs to keep a lease or an attempt. With "look", the driver asks its SDK before each step. With
// "listen" it never asks, and waits to be told. After a loss it tries one more fenced write, before it lets go.
//
// # The journal
//
// The drivers and the test append lines to one file, each in one write, so the file's order is the order in which
// things happened and no clocks are compared. A line starts with its writer's name. KIND is "lease" or "attempt".
//
//	answered COMMAND RESULT   RESULT is an id, "ok", or an ERROR. A driver first answers "start", unasked.
//	started KIND FENCE
//	looking KIND FENCE        Written before the look.
//	stepped KIND FENCE        Written after a look that found it still held.
//	stopped KIND FENCE WHY    WHY is "finished" or an ERROR.
//	wrote KIND FENCE RESULT   The write after a loss: "ok" or an ERROR.
//	acted KEY                 An effect's outside action. Its readback looks for this line.
//
// An ERROR is "lapsed", "revoked", or a refusal's code, which for a session that has ended is "not_live".
// Any other failure ends the driver. Package journal has what the test writes, and the promises that it checks.
package conformance
