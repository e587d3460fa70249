package socket

import (
	"bufio"
	"errors"
	"fmt"
	"io"

	"github.com/muster/muster/pkg/proc"
	"github.com/muster/muster/pkg/wire"
	"github.com/muster/muster/pkg/wire/units"
	"github.com/muster/muster/services/muster/internal/coding/codex"
	"github.com/muster/muster/services/muster/internal/coding/news"
)

// Conversation is the id that an agent's hooks carry as their session_id.
type Conversation string

// Step is what an event says of a conversation's turn.
type Step string

// The steps.
const (
	// Opened is a conversation's start, which Codex tells of only in its first turn.
	Opened Step = "opened"
	// Prompted begins a turn, or adds to it. Woken does so with what a waiting hook printed.
	Prompted Step = "prompted"
	Woken    Step = "woken"
	// Acted shows that the model has answered, and that the turn goes on.
	Acted Step = "acted"
	// Completed ends a turn with the model's answer, and Broken without.
	Completed Step = "completed"
	Broken    Step = "broken"
	// Closed is a conversation's end.
	Closed Step = "closed"
)

// claim is how hard a caller insists on a socket that does not have its conversation.
type claim int

const (
	ownOnly claim = iota
	ifVacant
	regardless
)

// Request is the first line on a connection: what has happened, and what the caller needs.
type Request struct {
	// Agent is the agent's process, Seat the one in its environment, if any, and Server the socket on which it
	// listens, if it is Codex's app-server. [Caller.Ask] fills them in, and Claim.
	Agent  proc.ID   `json:"agent"`
	Seat   wire.Seat `json:"seat,omitzero"`
	Server string    `json:"server,omitzero"`
	Claim  claim     `json:"claim,omitzero"`
	// Within is how long the mesh may take.
	Within wire.Millis `json:"within_ms,omitzero"`

	Conversation Conversation `json:"conversation,omitzero"`
	Step         Step         `json:"step,omitzero"`
	Turn         codex.TurnID `json:"turn,omitzero"`
	// Known is set if the agent is Claude Code or Codex. Those tell when their model has answered, and give it what
	// a hook adds to a prompt in a role above their user's.
	Known bool `json:"known,omitzero"`
	// Unrecorded is set if Codex keeps no transcript of the conversation, as of a side chat.
	Unrecorded bool `json:"unrecorded,omitzero"`
	// StatusFile is where Claude Code says whether it is busy.
	StatusFile string `json:"status_file,omitzero"`

	Status wire.Status `json:"status,omitzero"`
	Note   string      `json:"note,omitzero"`
	// Unblocked makes the status working, if it is blocked.
	Unblocked bool `json:"unblocked,omitzero"`
	// Started and Stopped are ids of subagents, and Title describes the one that started.
	Started string `json:"started,omitzero"`
	Title   string `json:"title,omitzero"`
	Stopped string `json:"stopped,omitzero"`
	// Subagent is the one that the event is of, if any.
	Subagent string `json:"subagent,omitzero"`
	// Alone says that no subagent is running.
	Alone bool `json:"alone,omitzero"`
	// Changed has the files that a tool has just changed.
	Changed []Change `json:"changed,omitempty"`

	// At most one of the rest is set. Edits are to be leased, and with ForTurn only until the turn ends.
	Edits   []wire.Resource `json:"edits,omitempty"`
	ForTurn bool            `json:"for_turn,omitzero"`
	// Command asks whether the agent may still run one.
	Command bool `json:"command,omitzero"`
	// Mail asks for the news that is there, and Wait waits for some.
	Mail bool `json:"mail,omitzero"`
	Wait bool `json:"wait,omitzero"`
	// Tools is the directory for which the rest of the connection speaks MCP.
	Tools string `json:"tools,omitzero"`
	// Aside comes from no agent.
	Aside *Aside `json:"aside,omitzero"`
}

// Aside is what another of Muster's processes has to say. One of its fields is set.
type Aside struct {
	// Changed has what another session has just changed.
	Changed []Change `json:"changed,omitempty"`
	// Terminal is one that has turned to the sender's conversation.
	Terminal proc.ID `json:"terminal,omitzero"`
	// ViewerClosed says that the user has left Codex, whose server carries on.
	ViewerClosed bool `json:"viewer_closed,omitzero"`
}

// Reply is the line that answers a request.
type Reply struct {
	// Declined is set if the socket has another conversation, and did nothing.
	Declined bool `json:"declined,omitzero"`
	// Guest is set if the socket is another agent's. Session is the socket's, if it has had one.
	Guest        bool           `json:"guest,omitzero"`
	Session      wire.SessionID `json:"session,omitzero"`
	Conversation Conversation   `json:"conversation,omitzero"`
	// Refusal says why the tool must not be used, and Warning why its edits are not protected.
	Refusal string `json:"refusal,omitzero"`
	Warning string `json:"warning,omitzero"`
	// Overlaps has others' changes to files that this session has changed too.
	Overlaps []Change `json:"overlaps,omitempty"`
	// Notice tells the model that there is news, which it is to fetch.
	Notice string `json:"notice,omitzero"`
	// News is offered again unless the caller calls [Conn.Confirm].
	news.News
}

// maxLineBytes is far above the largest request or reply.
const maxLineBytes = 64 << 20

var errLongLine = fmt.Errorf("a line on the socket is over %s", units.Size(maxLineBytes))

// readLine takes no more from in than that line, since MCP may follow it.
func readLine[T any](in *bufio.Reader, message *T) error {
	for line := []byte(nil); len(line) <= maxLineBytes; {
		part, err := in.ReadSlice('\n')
		line = append(line, part...)
		if err == nil {
			return wire.Unmarshal(line, message)
		}
		if !errors.Is(err, bufio.ErrBufferFull) {
			return err
		}
	}
	return errLongLine
}

func writeLine[T any](out io.Writer, message T) error {
	line, err := wire.Marshal(message)
	if err == nil {
		_, err = out.Write(append(line, '\n'))
	}
	return err
}
