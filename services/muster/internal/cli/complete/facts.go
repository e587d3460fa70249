package complete

// factFamilies are what the types of the public facts begin with. A running program has no list of the types.
var factFamilies = []string{
	"agent", "alarm", "apply", "budget", "channel", "claim", "edge", "effect", "expectation", "lease", "lineup",
	"member", "message", "monitor", "mute", "post", "queue", "record", "role", "schedule", "session", "settings",
	"signal", "template", "token", "work",
}
