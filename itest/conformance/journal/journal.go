// Package journal reads and judges the file to which the drivers of a conformance test append what they do.
package journal

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// What the test records of a driver, under that driver's name.
const (
	// Killed is written once kill -9 has ended the process.
	Killed = "killed"
	// Paused is written when the process is sent SIGSTOP.
	Paused = "paused"
	// Evicted is written before an operator kills its session.
	Evicted = "evicted"
)

// Journal is the path of one.
type Journal string

// Append adds a line of those words in one write, which no other process can come between.
func (j Journal) Append(words ...any) error {
	file, err := os.OpenFile(string(j), os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o600)
	if err != nil {
		return err
	}
	_, err = fmt.Fprintln(file, words...)
	return errors.Join(err, file.Close())
}

// Lines returns the whole lines that there are so far, without their ends.
func (j Journal) Lines() ([]string, error) {
	text, err := os.ReadFile(string(j))
	lines := strings.Split(string(text), "\n")
	return lines[:len(lines)-1], err
}
