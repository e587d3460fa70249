//go:build !linux && !darwin

package proc

// Ancestors returns the error of Check.
func Ancestors() ([]Ancestor, error) { return nil, Check() }
