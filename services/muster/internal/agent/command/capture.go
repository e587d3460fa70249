package command

import (
	"errors"
	"io"
	"os"
	"time"
)

// Capture gives run a file for a command's output, and copies all of that to pass.
// It returns the first limit bytes, and whether there were more. Run must wait for the command.
func Capture(limit int, pass io.Writer, run func(*os.File) error) (start []byte, cut bool, err error) {
	reader, writer, err := os.Pipe()
	if err != nil {
		return nil, false, err
	}
	defer func() { _ = reader.Close() }()
	ended, copied := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(copied)
		for buffer := make([]byte, 32<<10); ; {
			over := false
			select {
			case <-ended:
				over = true
			default:
			}
			// A process that could not be killed may keep the pipe open.
			_ = reader.SetReadDeadline(time.Now().Add(time.Second))
			n, err := reader.Read(buffer)
			if err != nil && (over || !errors.Is(err, os.ErrDeadlineExceeded)) {
				return
			}
			kept := min(n, limit-len(start))
			start, cut = append(start, buffer[:kept]...), cut || kept < n
			_, _ = pass.Write(buffer[:n]) // A reader that has left must not fail the command.
		}
	}()
	err = run(writer)
	_ = writer.Close()
	close(ended)
	<-copied
	return start, cut, err
}
