//go:build unix

package rig

import (
	"fmt"
	"io"
	"regexp"
	"strings"
	"syscall"
	"testing"
)

// Terminal is one shell, into which a guide's blocks are pasted in turn.
type Terminal struct {
	t      testing.TB
	input  io.Writer
	screen Buffer
	pasted int
}

const shellExited = "(a command failed)"

// Terminal starts one. It is killed when the test ends, with its background jobs.
func (s Shell) Terminal() *Terminal {
	term := &Terminal{t: s.t}
	cmd := s.Program("bash").Cmd(s.t.Context(), "-e")
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &term.screen, &term.screen, &syscall.SysProcAttr{Setpgid: true}
	cmd.Cancel = func() error { return syscall.Kill(-cmd.Process.Pid, syscall.SIGKILL) }
	term.input = Must(cmd.StdinPipe())(s.t)
	Check(s.t, cmd.Start())
	s.t.Cleanup(func() { _ = cmd.Wait() }) // It has been killed.
	Must(fmt.Fprintf(term.input, "trap \"echo '%s'\" EXIT\n", shellExited))(s.t)
	return term
}

// Paste returns what a block printed. Each of its commands must succeed.
func (term *Terminal) Paste(block string) string {
	term.t.Helper()
	term.pasted++
	before, end := len(term.screen.String()), fmt.Sprintf("(end of block %d)", term.pasted)
	Must(fmt.Fprintf(term.input, "{\n%s} </dev/null\necho '%s'\n", block, end))(term.t)
	var printed string
	Eventually(term.t, "the block has run", func() error {
		printed = term.screen.String()[before:]
		if strings.Contains(printed, shellExited) {
			term.t.Fatalf("this block:\n%sprinted:\n%s", block, printed)
		}
		if !strings.Contains(printed, end) {
			return fmt.Errorf("this block:\n%shas only printed:\n%s", block, printed)
		}
		return nil
	})
	return printed
}

var shellBlock = regexp.MustCompile("(?s)```sh\n(.*?)```")

// ShellBlocks returns those of a page of Markdown.
func ShellBlocks(page string) (blocks []string) {
	for _, match := range shellBlock.FindAllStringSubmatch(page, -1) {
		blocks = append(blocks, match[1])
	}
	return blocks
}

// Section returns what a page of Markdown has from a heading of the second level to the next.
func Section(t testing.TB, page, heading string) string {
	t.Helper()
	_, section, found := strings.Cut(page, "\n## "+heading+"\n")
	if !found {
		t.Fatalf("the page has no section %q", heading)
	}
	section, _, _ = strings.Cut(section, "\n## ")
	return section
}
