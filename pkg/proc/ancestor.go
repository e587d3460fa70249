package proc

// Ancestor is a process that this one descends from.
type Ancestor struct {
	ID
	// Args is its command line, which is empty if it may not be read.
	Args []string
}
