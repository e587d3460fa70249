package wire

import (
	"cmp"
	"math"
	"time"
)

// What attempts print. It is kept outside the ledger, and no query shows it.
const (
	// OutputAppend stores a part of an attempt's output. A repeat changes nothing, so it needs no request id. It is
	// taken until [OutputGrace] after the attempt has ended, even if its session has too. If the mesh has nowhere to
	// keep output, it is refused as [CodeFull].
	OutputAppend Endpoint = "agent.output.append"
	// OutputRead is [AdminOutputRead] for the item's adder, the attempt's agent, or a session whose attempt is at an
	// item above it. Anyone else is denied.
	OutputRead Endpoint = "agent.output.read"
	// AdminOutputRead reads a part of an attempt's output.
	AdminOutputRead Endpoint = "admin.output.read"
)

// Limits on output.
const (
	KeptOutputBytes    = 256 << 10        // The end of an attempt's output that is kept.
	MaxOutputPartBytes = 128 << 10        // The output in one request or reply.
	OutputGrace        = 10 * time.Minute // The time after an attempt's end in which its last output is taken.
)

const maxOutputOffset = 1 << 52

// OutputStream returns the name of the JetStream stream that holds what the fleet's attempts have printed.
func (f Fleet) OutputStream() string { return "MUSTER_" + string(f) + "_OUTPUT" }

// AppendOutputRequest is sent to [OutputAppend], and answered with an [EmptyReply].
type AppendOutputRequest struct {
	InSession
	Item  ItemID `json:"item"`
	Fence Fence  `json:"fence"`
	// Offset is how many bytes the attempt printed before these. Any that are stored already stay as they are, and a
	// writer that has fallen behind may leave some out.
	Offset int64 `json:"offset" schema:"max=maxOutputOffset"`
	// Data is at most [MaxOutputPartBytes], in base64.
	Data []byte `json:"data"`
}

// Check implements [Request].
func (r *AppendOutputRequest) Check() error {
	return cmp.Or(r.check(), checkItemID(&r.Item), checkFence("fence", r.Fence),
		checkRange("offset", &r.Offset, 0, maxOutputOffset), checkSize("data", len(r.Data), MaxOutputPartBytes))
}

// OutputRequest is sent to [AdminOutputRead], and answered with an [Output].
type OutputRequest struct {
	ItemRequest
	// Attempt is the number of one of the last [KeptAttempts], and by default of the latest.
	Attempt int `json:"attempt,omitzero" schema:"max=2147483647"`
	// Offset is how many bytes of the output to pass over.
	Offset int64 `json:"offset,omitzero" schema:"max=maxOutputOffset"`
	// Wait is how long to wait for more, or for the end, if there is nothing after Offset.
	Wait Millis `json:"wait_ms,omitzero" schema:"max=MaxWait"`
}

// Check implements [Request].
func (r *OutputRequest) Check() error {
	return cmp.Or(r.ItemRequest.Check(), checkRange("attempt", &r.Attempt, 0, math.MaxInt32),
		checkRange("offset", &r.Offset, 0, maxOutputOffset), checkWait(&r.Wait))
}

// AgentOutputRequest is sent to [OutputRead], and answered with an [Output].
type AgentOutputRequest struct {
	InSession
	OutputRequest
}

// Check implements [Request].
func (r *AgentOutputRequest) Check() error { return cmp.Or(r.check(), r.OutputRequest.Check()) }

// Output is a part of what an attempt printed, on both streams. It is bytes, which need not be UTF-8 or fit to show.
type Output struct {
	Item ItemID `json:"item"`
	// Attempt is absent if the item has had none.
	Attempt int `json:"attempt,omitzero"`
	// Offset is how many bytes came before Data. It is more than was asked for if those between are not kept.
	Offset int64 `json:"offset"`
	// Data is in base64.
	Data []byte `json:"data"`
	// Size is how many bytes the attempt is known to have printed.
	Size int64 `json:"size"`
	// Ended is set if the attempt is over and nothing is expected after Data.
	Ended bool `json:"ended,omitzero"`
}

// End returns the offset of what follows Data.
func (o Output) End() int64 { return o.Offset + int64(len(o.Data)) }
