package preset

import (
	"encoding/json"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"testing"
	"time"
)

// replayed is all that came of a conversation.
type replayed struct {
	Outcome
	steps   strings.Builder
	spends  []int64
	blocked []string

	mu     sync.Mutex
	sent   []string
	closed bool
}

func (*replayed) Progress()             {}
func (r *replayed) Spend(tokens int64)  { r.spends = append(r.spends, tokens) }
func (r *replayed) Blocked(note string) { r.blocked = append(r.blocked, note) }

func (r *replayed) Write(line []byte) (int, error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.sent = append(r.sent, string(line))
	return len(line), nil
}

func (r *replayed) Close() error {
	r.closed = true
	return nil
}

const awkwardPrompt = "/clear \"it\"\n\x00\x1b"

func replay(name Name, printed string) *replayed {
	r := &replayed{}
	r.Outcome = name.Converse(awkwardPrompt, Streams{Stdin: r, Stdout: strings.NewReader(printed), Steps: &r.steps}, r)
	return r
}

// transcript returns what a real program printed. The tests in itest/agents write these, given -record.
func transcript(t *testing.T, name Name, run string) string {
	t.Helper()
	printed, err := os.ReadFile("testdata/" + string(name) + "-" + run + ".jsonl")
	if err != nil {
		t.Fatal(err)
	}
	return string(printed)
}

// without drops the lines that have a text.
func without(printed, text string) string {
	return regexp.MustCompile(`(?m)^.*`+regexp.QuoteMeta(text)+`.*\n`).ReplaceAllString(printed, "")
}

func TestRecordedRunsEndAsTheyShould(t *testing.T) {
	for _, want := range []struct {
		name   Name
		run    string
		ending Ending
		text   string
		spends []int64
	}{
		{Claude, "done", Answered, "The cart is empty.", []int64{110, 110, 110, 110}},
		{Codex, "done", Answered, "The cart is empty.", []int64{110, 110, 110, 110}},
		{Claude, "denied", Failed, "was denied (Bash, Write)", []int64{110, 110, 110, 110}},
		{Codex, "denied", Failed, "was denied (apply_patch, exec_command)", []int64{110, 110, 110, 110}},
		{Claude, "noted", Failed, "was denied (Write)", []int64{110, 110, 110, 110}},
		{Codex, "noted", Failed, "was denied (apply_patch)", []int64{110, 110, 110}},
		{Claude, "subagent", Answered, "There are three.", []int64{110, 101, 110, 9}},
		{Codex, "subagent", Answered, "There are three.", []int64{110, 110, 110}},
		{Claude, "limited", RateLimited, "5-hour limit", nil},
		{Codex, "limited", RateLimited, "usage limit", nil},
		{Claude, "throttled", RateLimited, "429", nil},
		{Codex, "throttled", RateLimited, "429", nil},
		{Claude, "overloaded", Unavailable, "503", nil},
		{Codex, "overloaded", Unavailable, "503", nil},
		{Claude, "locked", Locked, "401", nil},
		{Codex, "locked", Locked, "401", nil},
	} {
		t.Run(string(want.name)+"-"+want.run, func(t *testing.T) {
			printed := transcript(t, want.name, want.run)
			got := replay(want.name, printed)
			if got.Ending != want.ending || !strings.Contains(got.Text, want.text) {
				t.Errorf("got %+v, want ending %d with %q", got.Outcome, want.ending, want.text)
			}
			if !slices.Equal(got.spends, want.spends) {
				t.Errorf("it spent %v, want %v", got.spends, want.spends)
			}
			var reset time.Time
			if want.run == "limited" {
				at, _ := strconv.ParseInt(regexp.MustCompile(`"resetsAt":(\d+)`).FindStringSubmatch(printed)[1], 10, 64)
				reset = time.Unix(at, 0)
			}
			if !got.Reset.Equal(reset) || !got.closed || got.blocked != nil {
				t.Errorf("reset %v, want %v; closed %v; blocked %q", got.Reset, reset, got.closed, got.blocked)
			}
		})
	}
}

func TestAnErrorThatAnItemMayHaveCausedIsAFailure(t *testing.T) {
	for _, name := range []Name{Claude, Codex} {
		got := replay(name, strings.ReplaceAll(transcript(t, name, "overloaded"), ":503", ":500"))
		if got.Ending != Failed {
			t.Errorf("%s ends with %+v", name, got.Outcome)
		}
	}
}

func TestACommandThatFailsByItselfWasNotDenied(t *testing.T) {
	got := replay(Codex, strings.ReplaceAll(transcript(t, Codex, "denied"), "Read-only file system", "No such file"))
	if got.Ending != Answered || !strings.Contains(got.steps.String(), "failed: exit code 1") {
		t.Errorf("it ends with %+v, after\n%s", got.Outcome, &got.steps)
	}
}

func TestStepsAreReadable(t *testing.T) {
	for name, want := range map[Name]string{
		Claude: `> Write /shop/cart.txt
> mcp__muster__work {"action":"note","text":"wrote it"}
> Write /outside/cart.txt
  failed: Claude requested permissions to write to /outside/cart.txt, but you haven't granted it yet.
The cart is empty.
`,
		Codex: `> apply_patch /shop/cart.txt
> mcp__muster__work {"action":"note","text":"wrote it"}
> apply_patch
  failed: Script error: patch rejected: writing outside of the project; rejected by user approval settings
The cart is empty.
`,
	} {
		if got := replay(name, transcript(t, name, "done")).steps.String(); got != want {
			t.Errorf("%s shows\n%s\nwant\n%s", name, got, want)
		}
	}
}

func TestStepsCannotMoveTheCursor(t *testing.T) {
	for _, name := range []Name{Claude, Codex} {
		printed := "banner\x1b[2J\n{broken\n" + strings.ReplaceAll(transcript(t, name, "done"), "cart", `\u001b[2J`)
		got := replay(name, printed)
		if steps := got.steps.String(); strings.Contains(steps, "\x1b") || !strings.HasPrefix(steps, "banner") {
			t.Errorf("%s shows %q", name, steps)
		}
		if got.Text != "The \x1b[2J is empty." {
			t.Errorf("%s answers %q", name, got.Text)
		}
	}
}

func TestThePromptIsSentOnceAsJSON(t *testing.T) {
	for _, name := range []Name{Claude, Codex} {
		sent := replay(name, transcript(t, name, "done")).sent
		invalid := slices.ContainsFunc(sent, func(line string) bool { return !json.Valid([]byte(line)) })
		if invalid || strings.Count(strings.Join(sent, ""), quote(awkwardPrompt)) != 1 {
			t.Errorf("%s was sent %q", name, sent)
		}
	}
}

func TestAPromptBlocksAndIsNotAnswered(t *testing.T) {
	for name, want := range map[Name]string{
		Claude: "waits for permission to use Write", Codex: "waits for permission to change a file",
	} {
		got := replay(name, transcript(t, name, "prompt"))
		if !slices.Equal(got.blocked, []string{want}) || got.Ending != Unfinished {
			t.Errorf("%s is blocked by %q, and ends with %+v", name, got.blocked, got.Outcome)
		}
		if usual := replay(name, transcript(t, name, "done")).sent; len(got.sent) != len(usual) {
			t.Errorf("%s was sent %q", name, got.sent)
		}
	}
}

func TestARunThatIsCutShortIsNotAnswered(t *testing.T) {
	for name, last := range map[Name]string{Claude: `"type":"result"`, Codex: `"turn/completed"`} {
		if got := replay(name, without(transcript(t, name, "done"), last)); got.Ending != Unfinished {
			t.Errorf("%s ends with %+v", name, got.Outcome)
		}
		if got := replay(name, ""); got.Ending != NeverBegan {
			t.Errorf("a silent %s ends with %+v", name, got.Outcome)
		}
	}
}

func TestCodexUsageIsCountedWithoutItsExperimentalEvents(t *testing.T) {
	got := replay(Codex, without(transcript(t, Codex, "done"), `"rawResponse`))
	if !slices.Equal(got.spends, []int64{110, 110, 110, 110}) {
		t.Errorf("it spent %v", got.spends)
	}
}

func TestClaudesCachedTokensCount(t *testing.T) {
	got := replay(Claude, strings.ReplaceAll(transcript(t, Claude, "denied"), `"input_tokens":100,`,
		`"input_tokens":100,"cache_read_input_tokens":2000,"cache_creation_input_tokens":30000,`))
	if !slices.Equal(got.spends, []int64{32110, 32110, 32110, 32110}) {
		t.Errorf("it spent %v", got.spends)
	}
}
