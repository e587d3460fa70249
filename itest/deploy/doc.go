// Package deploy tests what an operator uses: the files in deploy/, metrics, logs, the doctor, and installing.
//
// As root and with MUSTER_LONG=1, it runs the commands of docs/operations.md for each deployment, with and without TLS.
// Package standin plays Docker, Kubernetes and systemd, and starts real processes with each file's command, variables,
// user, mounts and modes. Alpine is left out of NATS's image.
//
// The rest is only checked, by `task deploy:check`: systemd-analyze reads the units' restarts and filters, a real API
// server admits the pods as restricted and schedules nothing, and promtool fires each alert on made-up series.
package deploy
