//go:build !linux && !darwin

package proc

// Ancestors returns the error of Check.
func Ancestors() ([]Ancestor, error) { return nil, Check() }

// Listener finds none on this system.
func Listener(int) ID { return ID{} }

// Variable is empty on this system.
func (ID) Variable(string) string { return "" }
