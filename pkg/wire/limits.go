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

// MaxFence is the largest fence, so that every JSON parser reads fences exactly.
const MaxFence Fence = 1<<53 - 1
