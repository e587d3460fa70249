// Package adhoc writes amounts in each way that the guard must find, and in some that it must let pass.
package adhoc

import (
	"fmt"
	"log/slog"
	"time"
)

func write(d time.Duration, at time.Time, n int) {
	_ = fmt.Errorf("after %v", d)  // Found.
	_ = fmt.Sprint(at)             // Found.
	_ = d.String()                 // Found.
	_ = at.Format(time.Kitchen)    // Found.
	_ = fmt.Sprintf("%d bytes", n) // Found.
	_ = fmt.Sprintf("%.1fs", 1.5)  // Found.
	_ = "at most 16 KiB"           // Found.
	_ = fmt.Sprintf("%d sessions, at most 16KiB", n)
	slog.Info("waited", "for", d)
}
