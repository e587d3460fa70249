package wire

import "cmp"

// KindLineup is the kind of key that holds a [Lineup].
const KindLineup Kind = "lineup" // lineup/<channel>

// The types of fact about lineups.
const (
	FactLineupSet     FactType = "lineup.set"
	FactLineupRemoved FactType = "lineup.removed" //schema:fact removes
)

// Limits on a channel in a declaration.
const (
	MaxDeclaredMembers = 2000 // The members that a declaration gives one channel.
)

// ChannelSpec describes a channel's members. Others may join it too.
type ChannelSpec struct {
	Name    Channel `json:"name"`
	Members []Agent `json:"members,omitempty" schema:"max=MaxDeclaredMembers"`
}

// Check implements [Request].
func (s *ChannelSpec) Check() error {
	err := cmp.Or(s.Name.Check(), checkCount("members", len(s.Members), MaxDeclaredMembers))
	for _, member := range s.Members {
		err = cmp.Or(err, member.Check())
	}
	return err
}

// Lineup is a channel as a fleet file declares it. It is stored with the rest of an apply, and the channel's members
// are made to match each revision once, before anything more is posted.
type Lineup struct {
	ChannelSpec
	Owner    Owner `json:"owner"`
	Revision Fence `json:"revision"`
}
