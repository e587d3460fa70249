package wire

import "time"

// StatusRequest is sent to [QueryStatus], and answered with a [FleetStatus].
type StatusRequest struct{}

// Check implements [Request].
func (*StatusRequest) Check() error { return nil }

// FleetStatus describes a fleet and the mesh that serves it.
type FleetStatus struct {
	Life   Life   `json:"life"`
	Cursor Cursor `json:"cursor"`
	Stale  bool   `json:"stale"`
	// At is the time on the clock of the machine that answered.
	At       time.Time `json:"at"`
	Settings Settings  `json:"settings"`
	// SettingsETag stands for Settings in a [SettingsRequest].
	SettingsETag ETag `json:"settings_etag,omitzero"`
	// Frozen names the frozen agents and Freezes says why, each as far as one reply allows.
	Frozen  []Agent  `json:"frozen"`
	Freezes []Freeze `json:"freezes"`
	// Roles lacks a service whose role was given up and not taken again.
	Roles  map[Service]RoleStatus `json:"roles"`
	Counts Counts                 `json:"counts"`
	Work   WorkCounts             `json:"work"`
	// Ledger is absent if JetStream did not answer.
	Ledger *LedgerStatus `json:"ledger,omitzero"`
	// Warnings are for people: what is wrong, and how to mend it.
	Warnings []string `json:"warnings"`
}

// RoleStatus describes the latest holder of a role.
type RoleStatus struct {
	Role
	// Live is false if the holder is not known to be renewing its role.
	Live bool `json:"live"`
	// Lag counts the facts that the holder had yet to read when it last renewed.
	Lag uint64 `json:"lag"`
}

// Counts sizes a fleet's live state.
type Counts struct {
	Agents   int `json:"agents"`
	Sessions int `json:"sessions"`
	Leases   int `json:"leases"`
	Claims   int `json:"claims"`
	Records  int `json:"records"`
	Edges    int `json:"edges"`
}

// LedgerStatus describes the stream that holds a fleet's facts.
type LedgerStatus struct {
	Format int `json:"format" schema:"min=1"`
	// Head is the number of the newest fact.
	Head     Fence  `json:"head"`
	Frames   uint64 `json:"frames"`
	Bytes    uint64 `json:"bytes"`
	Replicas int    `json:"replicas" schema:"min=1"`
	// Servers lists the members of a cluster that store it.
	Servers []ServerStatus `json:"servers"`
}

// ServerStatus describes one server's copy of a replicated ledger.
type ServerStatus struct {
	Name    string `json:"name"`
	Leader  bool   `json:"leader"`
	Current bool   `json:"current"`
	// Lag counts the operations that it is behind the leader.
	Lag uint64 `json:"lag"`
}
