package wire

import "strconv"

// MaxSlots bounds the slots of one resource.
const MaxSlots = 10_000

// Sharing is a lease's kind: who else may hold its resources meanwhile. With neither field it is plain, and nobody may.
type Sharing struct {
	// Slots lets that many hold one resource. All of them must name the same path and the same number.
	Slots int `json:"slots,omitzero" schema:"max=MaxSlots"`
	// Shared lets any number of readers hold the resources. It authorises no write.
	Shared bool `json:"shared,omitzero"`
}

// Plain reports whether the holder has its resources to itself.
func (s Sharing) Plain() bool { return s == Sharing{} }

// CheckFor refuses a kind that no lease on that many resources can have.
func (s Sharing) CheckFor(resources int) error {
	switch {
	case s.Slots < 0 || s.Slots > MaxSlots:
		return Errorf(CodeInvalid, "slots must be from 1 to %d, not %d", MaxSlots, s.Slots)
	case s.Slots > 0 && s.Shared:
		return Errorf(CodeInvalid, "give either slots or shared")
	case s.Slots > 0 && resources != 1:
		return Errorf(CodeInvalid, "slots go with exactly one resource, not %d", resources)
	}
	return nil
}

// MayWrite reports whether the lease authorises a write to resource. A plain one does for all that it covers, a slot
// of R only at and beneath R/<slot>, and a shared one for nothing.
func (l Lease) MayWrite(resource Resource) bool {
	if l.Slot != nil && len(l.Resources) == 1 {
		return (l.Resources[0] + "/" + Resource(strconv.Itoa(*l.Slot))).Covers(resource)
	}
	return l.Plain() && l.Covers(resource)
}
