package preset

import (
	"cmp"
	"fmt"
	"time"

	"github.com/muster/muster/services/muster/internal/build"
	"github.com/muster/muster/services/muster/internal/coding/codex"
)

// The ids of the three calls, each of which is made when the one before has been answered.
const callInitialize, callThread, callTurn = "1", "2", "3"

// codexRun speaks to Codex's server, for one turn of one thread.
type codexRun struct {
	*conversation
	// root is that thread's id. The others are its subagents'.
	root    string
	threads map[string]*codexThread
	answer  string
	reset   time.Time
}

type codexThread struct {
	// early and late each add up its usage, which is told twice. The early way is experimental.
	early, late int64
	// total is the server's own sum, which for a fork begins with its parent's.
	total int64
	// unseen has the model's calls that have not led to any step yet.
	unseen []toolCall
}

func (r *codexRun) begin() {
	r.call(callInitialize, "initialize", `{"clientInfo":{"name":"muster","version":`+quote(build.Read().Version)+
		`},"capabilities":{"experimentalApi":true}}`)
}

func (r *codexRun) call(id, method, params string) {
	r.sendLong(fmt.Sprintf(`{"id":%s,"method":%q,"params":%s}`, id, method, params))
}

func (r *codexRun) hear(line []byte) {
	switch m, ok := decode[codex.Message](line); {
	case !ok:
	case m.Method == "":
		r.hearAnswer(m)
	case m.ID != nil:
		r.hearRequest(m)
	default:
		notice, _ := decode[codexNotice](m.Params)
		r.hearNotice(m.Method, notice)
	}
}

func (*codexRun) end() {}

func (r *codexRun) hearAnswer(m codex.Message) {
	switch id := string(m.ID); {
	case m.Error != nil && id == callTurn:
		r.finish(Outcome{Ending: Failed, Text: m.Error.Message})
	case m.Error != nil:
		r.finish(Outcome{Ending: NeverBegan, Text: m.Error.Message})
	case id == callInitialize:
		r.send(`{"method":"initialized"}`)
		r.call(callThread, "thread/start", `{"experimentalRawEvents":true}`)
	case id == callThread:
		started, _ := decode[struct{ Thread struct{ ID string } }](m.Result)
		r.root, r.outcome.Ending = started.Thread.ID, Unfinished
		r.call(callTurn, "turn/start",
			`{"threadId":`+quote(r.root)+`,"input":[{"type":"text","text":`+quote(r.prompt)+`}]}`)
	}
}

func (r *codexRun) hearRequest(m codex.Message) {
	switch m.Method {
	case "item/commandExecution/requestApproval":
		r.waitForPerson("permission to run a command")
	case "item/fileChange/requestApproval":
		r.waitForPerson("permission to change a file")
	case "item/permissions/requestApproval":
		r.waitForPerson("wider permissions")
	case "item/tool/requestUserInput", "mcpServer/elicitation/request":
		r.waitForPerson("an answer")
	default:
		r.send(`{"id":` + string(m.ID) + `,"error":{"code":-32601,"message":"not supported"}}`)
	}
}

func (r *codexRun) hearNotice(method string, n codexNotice) {
	thread := cmp.Or(r.threads[n.ThreadID], &codexThread{})
	r.threads[n.ThreadID] = thread
	switch method {
	case "item/started":
		r.startStep(thread, n.Item)
	case "item/completed":
		r.endStep(n.Item)
		if n.Item.Type == "agentMessage" && n.ThreadID == r.root {
			r.answer = n.Item.Text
			r.showText(r.answer)
		}
	case "rawResponseItem/completed":
		r.hearRaw(thread, n.Item)
	case "rawResponse/completed":
		thread.early += n.Usage.TotalTokens
		r.spend()
	case "thread/tokenUsage/updated":
		if total := n.TokenUsage.Total.TotalTokens; total != thread.total {
			thread.total, thread.late = total, thread.late+n.TokenUsage.Last.TotalTokens
			r.spend()
		}
	case "account/rateLimits/updated":
		r.reset = n.RateLimits.reset()
	case "serverRequest/resolved":
		r.watcher.Blocked("")
	case "error":
		if n.WillRetry {
			r.showLine("  trying the provider again after: ", n.Error.Message)
		} else {
			r.showText(n.Error.Message)
		}
	case "turn/completed":
		if n.ThreadID == r.root {
			r.endTurn(n.Turn.Status, n.Turn.Error)
		}
	}
}

func (r *codexRun) endTurn(status string, err codexError) {
	if status == "completed" {
		r.finish(Outcome{Ending: Answered, Text: r.answer})
		return
	}
	outcome := Outcome{Ending: err.ending(), Text: cmp.Or(err.Message, "its turn was "+status)}
	if outcome.Ending == RateLimited {
		outcome.Reset = r.reset
	}
	r.finish(outcome)
}

func (r *codexRun) spend() {
	var total int64
	for _, thread := range r.threads {
		total += max(thread.early, thread.late)
	}
	r.spendUpTo(total)
}
