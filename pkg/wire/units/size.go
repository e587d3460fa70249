package units

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
)

var errSize = errors.New("give a whole number of bytes, KiB, MiB, GiB or TiB, such as 512MiB")

// sizeUnits is in order of size: each is 1024 of the one before.
var sizeUnits = []string{"B", "KiB", "MiB", "GiB", "TiB"}

// ParseSize reads a number of bytes. It refuses "GB", which has two meanings.
func ParseSize(s string) (int64, error) {
	name := strings.TrimLeft(s, "0123456789")
	count, err := strconv.ParseInt(strings.TrimSuffix(s, name), 10, 64)
	if err != nil {
		return 0, errSize
	}
	if name == "" {
		return count, nil
	}
	for power, unit := range sizeUnits {
		if strings.EqualFold(strings.TrimSpace(name), unit) && count <= math.MaxInt64>>(10*power) {
			return count << (10 * power), nil
		}
	}
	return 0, errSize
}

// Size writes bytes in the largest unit that divides it.
func Size[Bytes ~int | ~int32 | ~int64 | ~uint64](bytes Bytes) string {
	power := 0
	for ; bytes != 0 && bytes%1024 == 0 && power < len(sizeUnits)-1; power++ {
		bytes /= 1024
	}
	return fmt.Sprintf("%d%s", bytes, sizeUnits[power])
}

// TruncateSize rounds a measured size down to the largest unit of which it has ten, so that [Size] writes it briefly.
func TruncateSize[Bytes ~int64 | ~uint64](bytes Bytes) Bytes {
	unit := Bytes(1)
	for range sizeUnits[1:] {
		if bytes/unit >= 10*1024 {
			unit *= 1024
		}
	}
	return bytes - bytes%unit
}
