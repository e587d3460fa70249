package ledger

import (
	"fmt"
	"strconv"
)

// Damage is a reason why a fleet's life cannot be resumed. Retrying does not help.
type Damage struct {
	Cause string
	// WayOut tells an operator what to do.
	WayOut string
	// Newer and Unfinished mark the causes that are no loss, and so are not for a
	// repair: a later format, and a restore that is under way or was cut short.
	Newer, Unfinished bool
}

func (d *Damage) Error() string { return d.Cause + "\n" + d.WayOut }

func damaged(format string, args ...any) *Damage {
	return &Damage{
		Cause: fmt.Sprintf(format, args...),
		WayOut: "Nothing was changed. Put the right data back, or declare a new life: " +
			"`muster restore FILE` from a backup, or `muster repair` from what can still be read.",
	}
}

func checkFormat(format string) error {
	n, _ := strconv.Atoi(format)
	return CheckFormat(n)
}

// CheckFormat returns a [*Damage] for a format that this version cannot read.
func CheckFormat(n int) error {
	switch {
	case n < 1:
		return damaged("the data has no valid format version")
	case n > Format:
		return &Damage{
			Cause:  fmt.Sprintf("the data is in format %d, which is newer than this muster's format %d", n, Format),
			WayOut: "Nothing was changed. Upgrade muster.",
			Newer:  true,
		}
	}
	return nil
}
