//go:build !linux && !darwin

package tap

import (
	"errors"
	"os"
)

// This system runs no commands.

func openLike(*os.File) (ours, commands *os.File, err error) { return nil, nil, errors.ErrUnsupported }

func followSize(_, _ *os.File, _ <-chan struct{}) {}

func readNow(uintptr, []byte) int { return 0 }
