//go:build !linux && !darwin

package runs

import "errors"

func lockForDescendants(string) error { return errors.ErrUnsupported }
