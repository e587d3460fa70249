package wire

import "time"

// Limits on size, in bytes. Exceeding one is refused with [CodeTooLarge], except
// for names, where it is [CodeInvalid].
const (
	MaxBodyBytes       = 256 << 10 // A request's body.
	MaxNameBytes       = 64        // The name of a fleet, an agent or a queue.
	MaxRequestIDBytes  = 64        // A request's id.
	MaxSeatBytes       = 256       // A seat.
	MaxResourceBytes   = 512       // A resource, in its one spelling.
	MaxTitleBytes      = 1 << 10   // The title of a session or an item.
	MaxNoteBytes       = 4 << 10   // A note.
	MaxByBytes         = 256       // The name of who gave an order.
	MaxLabelKeyBytes   = 256       // A label's key.
	MaxLabelValueBytes = 4 << 10   // A label's value.
	MaxLabelsBytes     = 16 << 10  // All of a session's labels together.
	MaxValueBytes      = 64 << 10  // A record's value.
)

// Limits on counts.
const (
	MaxLabels     = 64   // A session's labels.
	MaxResources  = 1000 // The resources of one request.
	MaxFences     = 4096 // The fences in a beat.
	MaxEndings    = 1000 // The endings in a sweep.
	MaxValueDepth = 128  // The nesting of a record's value.
	MaxListLimit  = 1000 // The limit of a list, which is 100 if absent.
)

// Limits on durations.
const (
	MinInterval = 200 * time.Millisecond // The time between beats.
	MaxInterval = time.Hour              // The time between beats.
	MinLifetime = time.Second            // A session's lifetime.
	MaxLifetime = 366 * 24 * time.Hour   // A session's lifetime, and most other durations.
	MinStall    = 500 * time.Millisecond // The time without progress after which a session is stalled.
	MaxWait     = 30 * time.Second       // The wait of one request.
)

// Limits on single fields. The reference gives each with its field.
const (
	minMissedBeats       = 2
	maxMissedBeats       = 1000
	minWindow            = 100 * time.Millisecond
	minKept              = time.Second
	maxHistoryAge        = 100 * MaxLifetime
	minHistoryBytes      = 1 << 20
	maxHistoryBytes      = 1 << 50
	maxQuota             = 1 << 50
	minTimeout           = 100 * time.Millisecond
	maxFailures          = 1_000_000
	minMonitorTime       = 50 * time.Millisecond
	maxNoteEvidence      = 100
	maxNoteEvidenceBytes = MaxEvidenceBytes / 4
	maxRunning           = 1_000_000
	maxStates            = 64
)

// MaxFence is the largest fence, so that every JSON parser reads fences exactly.
const MaxFence Fence = 1<<53 - 1
