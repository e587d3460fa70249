// Package requirements lists what a fleet needs of a NATS server and account, for
// `doctor` and the mesh alike. It serves those alone, and its API may change.
//
// No fleet is created while one is missed. A fleet that exists starts, with a warning.
//
//	nats-server             2.11.0
//	JetStream               on, for the server and the account
//	max_connections         2 for each copy, or 3 once its /v1/ is used; 1 for each console, agent and command
//	max_subscriptions       200
//	max_payload             512 KiB
//	max_streams             4 free, and a fifth for output
//	max_consumers           4
//	max_file                64 MiB free for each replica
//	disk_max_stream_bytes   16 MiB, or 64 MiB before nats-server 2.12.7
//	a tier                  that of --replicas, if the account has tiers
//
// # Tight accounts
//
// If the account requires max_bytes, or has under 4 GiB, a new ledger gets a quarter of the free disk as its max_bytes,
// up to 3 GiB. Where sizes are required the checkpoints get as much, and must hold three compressed copies of the live
// state. The doctor warns as they fill. Either can be raised with `nats stream edit`, and the mesh follows at once.
//
// A ledger with a max_bytes keeps at most two thirds of it as history. In a burst that reaches five sixths, requests
// are refused as overloaded until the next trim. Sweeps, kills and freezes go on until seven eighths.
//
// With under 32 MiB of memory, presence keeps its stream and bucket on disk. A beat's answer then waits for a sync, and
// after NATS restarts a silence goes on from where it was.
//
// With fewer subscriptions, down to 50, each copy of an existing fleet takes ten connections, and `nats micro` lists
// related endpoints as one.
//
// With a smaller max_payload, an existing fleet refuses the changes and replies that do not fit. A session whose ending
// does not fit has its leases freed first, in frames of their own. If a reload lowers it, a copy that then passes it
// exits with 1, and works when it is started again.
package requirements
