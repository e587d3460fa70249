package account

import (
	"fmt"
	"slices"
)

// Older compares two versions of nats-server by their numbers. One that cannot be read is older.
func Older(version, than string) bool {
	numbers := func(version string) []int {
		n := make([]int, 3)
		_, _ = fmt.Sscanf(version, "%d.%d.%d", &n[0], &n[1], &n[2])
		return n
	}
	return slices.Compare(numbers(version), numbers(than)) < 0
}
