// Package mesh hosts Muster's services in this process, on an embedded NATS
// server or on one that already runs. `muster up` and `muster serve` are thin
// wrappers around [Start]. For tests, package mustertest is shorter.
package mesh
