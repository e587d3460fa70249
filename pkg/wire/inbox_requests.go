package wire

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Draft is a message that is yet to be sent. It has either To or ToOperator.
type Draft struct {
	To   Agent  `json:"to,omitzero"`
	Text string `json:"text" schema:"min=1 max=MaxMessageBytes"`
	// Deadline is how long it may stay open before it raises an alarm. It defaults to [DefaultDeadline].
	Deadline Millis `json:"deadline_ms,omitzero" schema:"max=MaxLifetime"`
	// FYI says that it needs no answer.
	FYI bool `json:"fyi,omitzero"`
	// Awaited says that the sender will wait for the reply and close it, so that its listeners need not be woken.
	Awaited bool `json:"awaited,omitzero"`
	// ToOperator sends it to a person, and raises [AlarmOperatorMessaged]. "operator" is a name like any other.
	ToOperator bool `json:"to_operator,omitzero"`
}

// Check implements [Request].
func (d *Draft) Check() error {
	if d.FYI && d.Deadline != 0 {
		return Errorf(CodeInvalid, "a message for information only has no deadline; give fyi or deadline_ms, not both")
	}
	if d.To == "" && !d.ToOperator {
		return Errorf(CodeInvalid, "to is required")
	}
	if d.To != "" && d.ToOperator {
		return Errorf(CodeInvalid, "a message has one recipient; give to or to_operator, not both")
	}
	return cmp.Or(checkOptionalName("agent", d.To), checkRequired("text", d.Text, MaxMessageBytes),
		checkMillis("deadline_ms", &d.Deadline, 0, MaxLifetime))
}

// Within returns how long the message may stay open, unless it is for information only.
func (d *Draft) Within() time.Duration { return cmp.Or(d.Deadline.Duration(), DefaultDeadline) }

// SendRequest is sent to [InboxSend], and answered with a [SendReply].
//
//schema:rule {"if": {"required": ["to_operator"], "properties": {"to_operator": {"const": true}}},
//schema:rule  "then": {"not": {"required": ["to"]}}, "else": {"required": ["to"]}}
type SendRequest struct {
	Acting
	Draft
}

// Check implements [Request].
func (r *SendRequest) Check() error { return cmp.Or(r.Acting.Check(), r.Draft.Check()) }

// AdminSendRequest is sent to [AdminInboxSend], and answered with a [SendReply]. The order's note is public.
//
//schema:rule {"if": {"required": ["to_operator"], "properties": {"to_operator": {"const": true}}},
//schema:rule  "then": {"not": {"required": ["to"]}}, "else": {"required": ["to"]}}
type AdminSendRequest struct {
	Order
	Draft
}

// Check implements [Request].
func (r *AdminSendRequest) Check() error { return cmp.Or(r.Order.Check(), r.Draft.Check()) }

// SendReply carries a message that was stored.
type SendReply struct {
	Message Message `json:"message"`
	// Warning says why it may never be read: its recipient has never had a session, or is frozen.
	Warning string `json:"warning,omitzero"`
}

// ReceiveRequest is sent to [InboxReceive], and answered with a [ReceiveReply].
// Until the session accepts a message, asking again returns that one.
type ReceiveRequest struct {
	Acting
	Wait Millis `json:"wait_ms,omitzero" schema:"max=MaxWait"`
	// Posts ends the wait also when [ChannelUnread] has something for this session.
	Posts bool `json:"posts,omitzero"`
}

// Check implements [Request].
func (r *ReceiveRequest) Check() error { return cmp.Or(r.Acting.Check(), checkWait(&r.Wait)) }

// ReceiveReply is empty if nothing came.
type ReceiveReply struct {
	Message *Letter `json:"message,omitzero"`
	// Posts, if the request has it, says that [ChannelUnread] has something for this session.
	Posts bool `json:"posts,omitzero"`
}

// Check refuses what is not an id, or at least the last four characters of one.
func (m *MessageRef) Check() error {
	ref := lowerASCII(string(*m))
	if len(ref) < 4 || len(ref) > 36 || strings.Trim(ref, "0123456789abcdef-") != "" {
		return Errorf(CodeInvalid,
			"message must be a message's id, or at least its last 4 characters, not %s", quote(ref))
	}
	*m = MessageRef(ref)
	return nil
}

// MessageRequest is sent to [InboxClose], and answered with a [MessageReply].
type MessageRequest struct {
	Acting
	Message MessageRef `json:"message"`
}

// Check implements [Request].
func (r *MessageRequest) Check() error { return cmp.Or(r.Acting.Check(), r.Message.Check()) }

// MessageOrder is sent to [AdminInboxClose], and answered with a [MessageReply]. The order's note is public.
type MessageOrder struct {
	Order
	Message MessageRef `json:"message"`
}

// Check implements [Request].
func (r *MessageOrder) Check() error { return cmp.Or(r.Order.Check(), r.Message.Check()) }

// MessageReply carries one message, without its text.
type MessageReply struct {
	Message Message `json:"message"`
}

// AcceptRequest is sent to [InboxAccept], and answered with a [MessageReply].
type AcceptRequest struct {
	MessageRequest
	// Requeue has the message delivered again if this session ends before it is closed.
	Requeue bool `json:"requeue,omitzero"`
}

// Answer is the content of a reply.
type Answer struct {
	Text string `json:"text,omitzero" schema:"max=MaxMessageBytes"`
	// Failed says that what was asked could not be done.
	Failed bool `json:"failed,omitzero"`
}

// Check implements [Request].
func (a *Answer) Check() error { return checkText("text", a.Text, MaxMessageBytes) }

// ReplyRequest is sent to [InboxReply], and answered with a [MessageReply] that has the original, closed.
type ReplyRequest struct {
	MessageRequest
	Answer
}

// Check implements [Request].
func (r *ReplyRequest) Check() error { return cmp.Or(r.MessageRequest.Check(), r.Answer.Check()) }

// AdminReplyRequest is sent to [AdminInboxReply], and answered like a [ReplyRequest].
type AdminReplyRequest struct {
	MessageOrder
	Answer
}

// Check implements [Request].
func (r *AdminReplyRequest) Check() error { return cmp.Or(r.MessageOrder.Check(), r.Answer.Check()) }

// Reader is the part that an agent's request to read messages has.
type Reader struct {
	Session SessionID `json:"session"`
}

// Check implements [Request].
func (r *Reader) Check() error { return checkSessionID("session", &r.Session) }

// Actor returns the session that reads.
func (r *Reader) Actor() SessionID { return r.Session }

// MessageQuery is sent to [AdminInboxShow], and answered with an [Exchange].
type MessageQuery struct {
	Message MessageRef `json:"message"`
	// Wait is how long to wait for the message to be closed.
	Wait Millis `json:"wait_ms,omitzero" schema:"max=MaxWait"`
}

// Check implements [Request].
func (q *MessageQuery) Check() error { return cmp.Or(q.Message.Check(), checkWait(&q.Wait)) }

// ShowMessageRequest is sent to [InboxShow], and answered with an [Exchange].
type ShowMessageRequest struct {
	Reader
	MessageQuery
}

// Check implements [Request].
func (r *ShowMessageRequest) Check() error { return cmp.Or(r.Reader.Check(), r.MessageQuery.Check()) }

// Exchange is a message, and its reply if it has one.
type Exchange struct {
	Message Letter  `json:"message"`
	Reply   *Letter `json:"reply,omitzero"`
}

// MessagesQuery is sent to [AdminInboxList], and answered with [Messages]. Each field that is set narrows the list.
type MessagesQuery struct {
	To     Agent          `json:"to,omitzero"`
	From   Agent          `json:"from,omitzero"`
	States []MessageState `json:"states,omitempty" schema:"max=maxStates"`
	// Limit is the most to list; 100 if absent.
	Limit *int `json:"limit,omitzero" schema:"min=1 max=MaxListLimit default=100"`
	Page  Page `json:"page,omitzero"`
	// ToOperator narrows it to those that were sent to the operator, other than replies.
	ToOperator bool `json:"to_operator,omitzero"`
}

// Check implements [Request].
func (q *MessagesQuery) Check() error {
	for _, state := range q.States {
		if !slices.Contains([]MessageState{MessagePending, MessageDelivered, MessageAccepted, MessageClosed}, state) {
			return Errorf(CodeInvalid, "a state must be pending, delivered, accepted or closed, not %s",
				quote(string(state)))
		}
	}
	return cmp.Or(checkCount("states", len(q.States), maxStates), checkOptionalName("agent", q.To),
		checkOptionalName("agent", q.From),
		checkRange("limit", q.Limit, 1, MaxListLimit))
}

// ListMessagesRequest is sent to [InboxList], and answered with [Messages].
type ListMessagesRequest struct {
	Reader
	MessagesQuery
}

// Check implements [Request].
func (r *ListMessagesRequest) Check() error {
	return cmp.Or(r.Reader.Check(), r.MessagesQuery.Check())
}

// Messages carries messages, oldest first, with each text cut to [PreviewBytes].
type Messages struct {
	Messages []Letter `json:"messages"`
	NextPage Page     `json:"next_page,omitzero"`
}
