package itemfile

import "github.com/muster/muster/pkg/wire"

// SplitGoal divides the flags between a goal and the lines of its file.
func SplitGoal(flags wire.ItemSpec) (goal *wire.ItemSpec, defaults wire.ItemSpec) {
	goal, defaults = &wire.ItemSpec{Queue: flags.Queue}, flags
	move(&goal.Goal, &defaults.Goal)
	move(&goal.Title, &defaults.Title)
	move(&goal.Key, &defaults.Key)
	move(&goal.Gate, &defaults.Gate)
	move(&goal.Review, &defaults.Review)
	move(&goal.After, &defaults.After)
	move(&goal.AfterAny, &defaults.AfterAny)
	move(&goal.Parent, &defaults.Parent)
	move(&goal.MaxSpend, &defaults.MaxSpend)
	return goal, defaults
}

func move[Value any](to, from *Value) {
	var none Value
	*to, *from = *from, none
}
