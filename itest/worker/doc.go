// Package worker tests shell scripts as workers, with the real binary and real processes.
package worker
