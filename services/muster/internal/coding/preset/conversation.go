package preset

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"io"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/services/muster/internal/render"
)

// detailBytes is how much is shown of a tool's arguments or of its error.
const detailBytes = 300

const workTool, unreadTool = "mcp__muster__work", "mcp__muster__unread"

// Watcher follows a run. Its methods are called one at a time, and the run is not read meanwhile.
type Watcher interface {
	// Progress is called for each line that the program prints.
	Progress()
	// Spend is given the tokens used since it was last called.
	Spend(tokens int64)
	// Blocked is told what the run waits for a person to answer, or nothing once it no longer does.
	Blocked(note string)
}

// Streams are a program's standard input and output, and where its steps are written for people.
type Streams struct {
	Stdin  io.WriteCloser
	Stdout io.Reader
	Steps  io.Writer
}

// dialect is one program's side of a conversation.
type dialect interface {
	// begin sends the first message, hear takes each line of JSON, and end follows the last.
	begin()
	hear(line []byte)
	end()
}

// conversation is what all dialects keep of a run.
type conversation struct {
	Streams
	watcher Watcher
	prompt  string
	outcome Outcome
	// spent is the tokens that the watcher has been given.
	spent int64
	// tools has each call that counts as work, in order.
	tools   []toolCall
	sending sync.WaitGroup
}

type toolCall struct {
	id, name string
	denied   bool
}

// Converse gives the prompt to a program that was started with [Name.Args], and returns when its output ends.
// Its input must be safe for concurrent use, as a file is.
func (n Name) Converse(prompt string, streams Streams, watcher Watcher) Outcome {
	c := &conversation{Streams: streams, watcher: watcher, prompt: prompt}
	var d dialect = &claudeRun{conversation: c, responses: map[string]claudeUsage{}}
	if n == Codex {
		d = &codexRun{conversation: c, threads: map[string]*codexThread{}}
	}
	d.begin()
	lines := bufio.NewReader(streams.Stdout)
	for err := error(nil); err == nil; {
		var line []byte
		line, err = lines.ReadBytes('\n')
		watcher.Progress()
		if bytes.HasPrefix(line, []byte("{")) {
			d.hear(line)
		} else {
			c.showText(string(line)) // A wrapper's.
		}
	}
	d.end()
	c.sending.Wait()
	if denied := c.allDenied(); denied != "" && c.outcome.Ending == Answered {
		return Outcome{Ending: Failed, Text: "every tool that it called was denied (" + denied + ")"}
	}
	return c.outcome
}

// decode passes over a field of another type than is expected, since events of different kinds share names.
func decode[Event any](data []byte) (event Event, ok bool) {
	err := json.Unmarshal(data, &event)
	_, mistyped := errors.AsType[*json.UnmarshalTypeError](err)
	return event, err == nil || mistyped
}

// quote returns JSON, which for these types is also TOML.
func quote[Text string | []string](text Text) string {
	quoted, _ := json.Marshal(text) // Any string can be.
	return string(quoted)
}

func (c *conversation) send(line string) {
	_, _ = io.WriteString(c.Stdin, line+"\n") // If the program has gone, its output ends too.
}

// sendLong does not wait, since the program may print more than a pipe holds before it reads as much.
func (c *conversation) sendLong(line string) { c.sending.Go(func() { c.send(line) }) }

// finish closes the program's input, at which it exits.
func (c *conversation) finish(outcome Outcome) {
	c.outcome = outcome
	_ = c.Stdin.Close()
}

// spendUpTo takes the tokens of the whole run so far.
func (c *conversation) spendUpTo(total int64) {
	if total > c.spent {
		c.watcher.Spend(total - c.spent)
		c.spent = total
	}
}

// waitForPerson leaves a prompt unanswered, since the worker may not decide for its user.
func (c *conversation) waitForPerson(what string) {
	c.showLine("  waits for ", what)
	c.watcher.Blocked("waits for " + what)
}

// bookkeeping reports whether a call is one that Muster itself asks of every run, and so shows nothing of its work.
func bookkeeping(tool string, input json.RawMessage) bool {
	arguments, _ := decode[struct{ Action string }](input)
	return tool == unreadTool || tool == workTool && arguments.Action == "note"
}

func (c *conversation) deny(id string) {
	if i := slices.IndexFunc(c.tools, func(call toolCall) bool { return call.id == id }); i >= 0 {
		c.tools[i].denied = true
	}
}

// allDenied names the tools that were called, unless any call was let through.
func (c *conversation) allDenied() string {
	var names []string
	for _, call := range c.tools {
		if !call.denied {
			return ""
		}
		names = append(names, call.name)
	}
	slices.Sort(names)
	return strings.Join(slices.Compact(names), ", ")
}

func (c *conversation) showText(text string) {
	screen := render.NewScreen(time.Time{})
	screen.Text(text)
	_ = screen.Print(c.Steps) // The worker finds out whether its output is broken.
}

// showLine shows the start of a detail, on one line.
func (c *conversation) showLine(label, detail string) {
	c.showText(strings.TrimRight(label+wire.CutText(strings.Join(strings.Fields(detail), " "), detailBytes), " "))
}
