package proc

// ID names one process for good, so that it can be kept in a file. A process id
// alone is reused, and a start time means something only within one boot.
type ID struct {
	PID     int    `json:"pid"`
	Started int64  `json:"started"`
	Boot    string `json:"boot"`
}
