//go:build linux

// Bench measures Muster beside its peers, which are etcd, River and a bare NATS responder: in one run, in turns, each
// as its own processes on loopback, and all syncing every write. It prints one Markdown table. Run it with
// `task bench`. It reads memory and processor time from the kernel, so it needs Linux.
//
// With -release it measures a second mesh in turns, with the same clients, which is the way to find a slowdown.
// The workload restart times a start after 2,000,000 facts, million keeps that many sessions, and reopen has 20,000
// sessions of one agent open again.
//
// # How each system is driven
//
//   - River has 256 workers, a pool of 24, a fetch cooldown of 1ms and a poll of 5ms. Muster has 256 sessions in plain
//     Session.Work. A run ends when every completion is stored.
//   - A goal is timed from its adding to its end, and so are the loose items. In a wide one, every step comes after the
//     first, and there are 256 workers.
//   - In etcd, a session is a lease with one key, a beat is a keep-alive on one pipelined stream, and an acquire is a
//     transaction that creates a key if it is absent. Its client talks to the leader.
//   - Bare NATS is a responder that only answers, inside the server's process.
//   - Muster's opens and beats are the SDK's messages on a plain connection, with up to 10,000 beats unanswered, so
//     that one process can play a fleet. The rest goes through the Go SDK.
//   - Each system's clients share a connection, except for watchers.
//
// # Where Muster's time goes
//
// These come from profiles, which -pprof and -cpuprofile give.
//
//   - In flow, an item takes about 200µs in the mesh and 75µs in the client, since it is added, taken and completed by
//     requests of its own. In the mesh, a third is deciding, a fifth NATS and a tenth the collector.
//   - In a drain of 96,000 at 11,700 a second, it takes about 115µs and 40µs. Each item is a request and two whole
//     facts, where River fetches and completes hundreds in one statement. Compressing frames gains nothing.
//   - An acquire and a release take about 65µs and 40µs. In the mesh, a third is NATS, a fifth deciding and a sixth
//     reading requests. Sending no events, or waiting for fuller frames, gains nothing beyond the noise.
//   - One client waits for a sync for each request. On three servers, NATS's leader syncs before it sends to its
//     followers, who sync in turn. Putting every connection on the leader does not close the gap to etcd.
//   - An idle mesh sends four digests a second and checks the ledger, and NATS wakes ten times. Over two thirds of
//     its memory is pages of the program's own file.
//
// What more cores cannot share is work's loop, at 25µs an item in a drain and 60µs in flow, and leases' loop, at 15µs
// a pair. The manual's ceilings follow from those.
package main
