package host

import (
	"io"
	"strings"

	"github.com/muster/muster/services/muster/internal/ansi"
)

// maxLine is beyond how many bytes a line is passed on without its end.
const maxLine = 16 << 10

// copyLines passes on the text of a terminal's output, without its control sequences.
func copyLines(terminal io.Reader, output func(line string)) {
	var texter ansi.Texter
	var begun string
	for buffer := make([]byte, maxLine); ; {
		n, err := terminal.Read(buffer)
		lines := strings.Split(begun+string(texter.Text(buffer[:n])), "\n")
		begun = lines[len(lines)-1]
		for _, line := range lines[:len(lines)-1] {
			output(line)
		}
		if len(begun) > maxLine || begun != "" && err != nil {
			output(begun)
			begun = ""
		}
		if err != nil {
			return
		}
	}
}
