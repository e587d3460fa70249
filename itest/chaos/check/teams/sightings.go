package teams

// Sight is something that puts a promise to the test.
type Sight string

const (
	goalDone     Sight = "a goal that was done"
	goalStuck    Sight = "a parent that was stuck"
	leadWoken    Sight = "a lead that waited for its children, and woke"
	endedWithIt  Sight = "a child that was cancelled with its parent"
	heldByPause  Sight = "an item that was held by a pause"
	heldFromUp   Sight = "an item that was held by an ancestor"
	heldByAny    Sight = "an item that waited for another to finish, however it ended"
	queueFilled  Sight = "a queue that ran all that it may, with more ready"
	contended    Sight = "an attempt with resources that a ready item wanted"
	leaseFreed   Sight = "a lease that was freed with its attempt"
	besideReader Sight = "an attempt that shared a resource with another reader"
	besideSlot   Sight = "an attempt that held a slot beside another"
	cappedFromUp Sight = "an attempt that an ancestor's cap stopped"
	hardStop     Sight = "an attempt that a hard budget stopped"
	capRaised    Sight = "a cap that was reached, and raised"
	ownOrder     Sight = "an agent's order about an item that it added"
	leadsOrder   Sight = "an agent's order about another's item beneath its own"
	leadsChild   Sight = "a child that an attempt added to another's item"
	leadsKill    Sight = "a session that an ancestor ended"
	stuckCleared Sight = "a goal_stuck alarm that was cleared"
	capCleared   Sight = "a spend_capped alarm that was cleared"
)

var needed = map[Promise][]Sight{
	Families:       {goalDone, goalStuck, leadWoken, endedWithIt},
	Holds:          {heldByPause, heldFromUp, heldByAny, queueFilled},
	ItemLeases:     {contended, leaseFreed, besideReader, besideSlot},
	Caps:           {cappedFromUp, hardStop, capRaised},
	Authority:      {ownOrder, leadsOrder, leadsChild, leadsKill},
	StandingAlarms: {stuckCleared, capCleared},
}

// Sightings counts sights.
type Sightings map[Sight]int

func (s Sightings) note(sight Sight, seen bool) {
	if seen {
		s[sight]++
	}
}

// Missing returns something that a promise must meet before it counts as tested, and has not. It is empty if all were.
func (s Sightings) Missing(promise Promise) Sight {
	for _, sight := range needed[promise] {
		if s[sight] == 0 {
			return sight
		}
	}
	return ""
}
