package wire

import "time"

// Limits on size, in bytes. Exceeding one is refused with [CodeTooLarge], except
// for names, where it is [CodeInvalid].
const (
	MaxBodyBytes       = 256 << 10
	MaxNameBytes       = 64
	MaxRequestIDBytes  = 64
	MaxSeatBytes       = 256
	MaxResourceBytes   = 512
	MaxTitleBytes      = 1 << 10
	MaxNoteBytes       = 4 << 10
	MaxByBytes         = 256
	MaxLabelKeyBytes   = 256
	MaxLabelValueBytes = 4 << 10
	MaxLabelsBytes     = 16 << 10
	MaxValueBytes      = 64 << 10
)

// Limits on counts.
const (
	MaxLabels     = 64
	MaxResources  = 1000
	MaxFences     = 4096
	MaxEndings    = 1000
	MaxValueDepth = 128
	MaxListLimit  = 1000
)

// Limits on durations.
const (
	MinInterval = 200 * time.Millisecond
	MaxInterval = time.Hour
	MinLifetime = time.Second
	MaxLifetime = 366 * 24 * time.Hour
	MaxWait     = 30 * time.Second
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
	maxStates            = 64
)

// MaxFence is the largest fence, so that every JSON parser reads fences exactly.
const MaxFence Fence = 1<<53 - 1
