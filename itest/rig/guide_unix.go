//go:build unix

package rig

import (
	"cmp"
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"strings"

	"github.com/muster/muster/itest/rig/binary"
	"github.com/muster/muster/pkg/wire"
)

// Guide follows a page of the manual as a reader does, one sh block after another. The test fails if it leaves one out.
// Each method that takes the next block names some words of it, so that a test cannot drift from its page.
type Guide struct {
	// Shell has the reader's directory and variables, by which commands find the guide's mesh.
	Shell Shell
	// Dir is where the reader starts. Listen and HTTP are the addresses that `muster up` gets in place of its defaults.
	Dir, Listen, HTTP string

	page   string
	blocks []guideBlock
	term   *Terminal
}

// guideBlock has some commands, and any text block that follows them directly, which shows what they print.
type guideBlock struct{ commands, shown string }

const defaultHTTP = "127.0.0.1:4280"

var shownOutput = regexp.MustCompile("(?s)^```\n\n```text\n(.*?)```")

// Guide opens a page by its path in the clone, or one section of it as PATH#HEADING. The reader has a home of their
// own, and an empty directory unless the shell has one. The shell's variables override the guide's.
func (s Shell) Guide(page string) *Guide {
	t, home := s.t, s.t.TempDir()
	g := &Guide{Dir: cmp.Or(s.dir, t.TempDir()), Listen: FreeAddr(t), HTTP: FreeAddr(t), page: page}
	s.env = slices.Concat([]string{
		binary.OnPath(), "HOME=" + home, "XDG_STATE_HOME=" + home, "NATS_URL=" + g.URL(),
	}, s.env)
	g.Shell = s.Dir(g.Dir)
	g.term = g.Shell.Terminal()

	path, heading, _ := strings.Cut(page, "#")
	rest := strings.ReplaceAll(ReadFile(t, filepath.Join(binary.Root(), path)), defaultHTTP, g.HTTP)
	if heading != "" {
		rest = Section(t, rest, heading)
	}
	for _, commands := range ShellBlocks(rest) {
		_, rest, _ = strings.Cut(rest, "```sh\n"+commands)
		block := guideBlock{commands: commands}
		if match := shownOutput.FindStringSubmatch(rest); match != nil {
			block.shown = match[1]
		}
		g.blocks = append(g.blocks, block)
	}
	t.Cleanup(func() {
		if len(g.blocks) > 0 && !t.Failed() && !t.Skipped() {
			t.Errorf("no test runs this block of %s:\n%s", page, g.blocks[0].commands)
		}
	})
	return g
}

// URL is that of the guide's mesh.
func (g *Guide) URL() string { return "nats://" + g.Listen }

func (g *Guide) next(words string) guideBlock {
	t := g.Shell.t
	t.Helper()
	if len(g.blocks) == 0 {
		t.Fatalf("%s has no block left for %q", g.page, words)
	}
	block := g.blocks[0]
	g.blocks = g.blocks[1:]
	Says(t, block.commands, words)
	return block
}

// Take returns the next block, for a test that must run it in a way of its own.
func (g *Guide) Take(words string) string {
	g.Shell.t.Helper()
	return g.next(words).commands
}

// Run gives commands to the reader's terminal, and returns what they printed. Each must succeed.
func (g *Guide) Run(commands string) string {
	t := g.Shell.t
	t.Helper()
	printed := g.term.Paste(commands)
	t.Logf("%s%s", commands, printed)
	return printed
}

// Paste runs the next block. Each line of output that the page shows must be printed, but for its ids, numbers and
// spacing.
func (g *Guide) Paste(words string) string {
	t := g.Shell.t
	t.Helper()
	block := g.next(words)
	printed := g.Run(block.commands)
	for line := range strings.Lines(block.shown) {
		if !strings.Contains(steady(printed), steady(line)) {
			t.Fatalf("%s shows this line:\n%swhich is not in:\n%s", g.page, line, printed)
		}
	}
	return printed
}

var varying = regexp.MustCompile(`\b([0-9a-f]{8}|[0-9][0-9a-zµ.:]*)\b`)

// steady leaves out of a text what differs from one run to the next.
func steady(text string) string {
	return strings.Join(strings.Fields(varying.ReplaceAllString(text, "#")), " ")
}

// PasteUp runs the next block, which ends with `muster up`, in another terminal, and returns once that mesh is ready.
func (g *Guide) PasteUp(dir string) (*Process, *Fleet) {
	g.Shell.t.Helper()
	return g.StartUp(dir, g.Take("muster up")), g.Join()
}

// Up is [Guide.PasteUp] for a page that only asks its reader to start a mesh.
func (g *Guide) Up() *Fleet {
	g.Shell.t.Helper()
	g.StartUp(".", "muster up --data data")
	return g.Join()
}

// StartUp runs commands that end with `muster up` in another terminal, and returns once that says that it is up.
func (g *Guide) StartUp(dir, commands string) *Process {
	g.Shell.t.Helper()
	script := strings.Replace(strings.TrimSpace(commands), "muster up", "exec muster up", 1)
	script += fmt.Sprintf(" --listen %s --http %s", g.Listen, g.HTTP)
	mesh := g.Shell.Dir(filepath.Join(g.Dir, dir)).Program("bash").Joined().Start("-ec", script)
	mesh.Await("Console:")
	return mesh
}

// Join connects to the guide's mesh, which must have no authentication.
func (g *Guide) Join() *Fleet {
	t := g.Shell.t
	t.Helper()
	fleet := Join(t, g.URL(), wire.DefaultFleet)
	Ready(t, fleet.Client)
	return fleet
}
