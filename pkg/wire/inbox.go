package wire

import "time"

// What an agent does with messages, as itself. It sees only those that it sent or was sent.
const (
	// InboxSend stores a message in an agent's inbox.
	InboxSend Endpoint = "agent.inbox.send"
	// InboxReceive waits for the agent's next message. Until that is accepted, asking again returns it.
	InboxReceive Endpoint = "agent.inbox.receive"
	// InboxAccept takes on a message that was delivered to this session.
	InboxAccept Endpoint = "agent.inbox.accept"
	// InboxReply answers a message and closes it. The reply has the original.
	InboxReply Endpoint = "agent.inbox.reply"
	// InboxClose closes a message without a reply.
	InboxClose Endpoint = "agent.inbox.close"
	// InboxShow reads a message and its reply, after waiting for it to be closed.
	InboxShow Endpoint = "agent.inbox.show"
	// InboxList lists messages, oldest first. Each field that is set narrows the list.
	InboxList Endpoint = "agent.inbox.list"
)

// What an operator does with messages. Reading is here too, since any agent may send a query.
const (
	// AdminInboxSend stores a message in an agent's inbox. The order's note is public.
	AdminInboxSend Endpoint = "admin.inbox.send"
	// AdminInboxReply answers a message and closes it. The reply has the original. The order's note is public.
	AdminInboxReply Endpoint = "admin.inbox.reply"
	// AdminInboxClose closes a message without a reply. The order's note is public.
	AdminInboxClose Endpoint = "admin.inbox.close"
	// AdminInboxShow reads a message and its reply, after waiting for it to be closed.
	AdminInboxShow Endpoint = "admin.inbox.show"
	// AdminInboxList lists messages, oldest first. Each field that is set narrows the list.
	AdminInboxList Endpoint = "admin.inbox.list"
)

// The kinds of key that hold messages.
const (
	KindMessage Kind = "message" // message/<id>
	KindText    Kind = "text"    // text/<id>
)

// The types of fact about messages.
const (
	FactMessageSent      FactType = "message.sent"
	FactMessageWritten   FactType = "message.written" //schema:fact of=text
	FactMessageDelivered FactType = "message.delivered"
	FactMessageAccepted  FactType = "message.accepted"
	FactMessageReturned  FactType = "message.returned" // Its session ended, or nobody collected an awaited reply.
	FactMessageOverdue   FactType = "message.overdue"
	FactMessageClosed    FactType = "message.closed"
	FactMessageForgotten FactType = "message.forgotten" //schema:fact of=message,text removes
)

// AlarmMessageUnanswered is raised for the recipient of a message that is open past its deadline.
const AlarmMessageUnanswered AlarmKind = "message_unanswered"

// AlarmOperatorMessaged is raised for the sender of a message to the operator, and stands until that is closed.
const AlarmOperatorMessaged AlarmKind = "operator_messaged"

// Limits on messages. Text is measured as JSON, so a quote or a line end counts twice.
const (
	MaxMessageBytes = 160 << 10 // The text of a message or a reply.
	// PreviewBytes is how much of each text a list has.
	PreviewBytes = 200

	// MaxInboxMessages and MaxInboxBytes bound one agent's open messages.
	MaxInboxMessages = 1000
	MaxInboxBytes    = 16 << 20
	// MaxOperatorMessages bounds one sender's open messages to the operator, whose inbox is as large as an agent's.
	MaxOperatorMessages = 100
	// KeptMessages and KeptMessageBytes bound the closed messages, however young.
	KeptMessages     = 100_000
	KeptMessageBytes = 64 << 20

	// MaxRequeues is how often an accepted message goes back in line, so that one which kills its
	// listener stops doing so.
	MaxRequeues = 10

	DefaultDeadline = time.Hour
	// AcceptWithin is how long a delivery is kept from the agent's other sessions.
	AcceptWithin = 10 * time.Second
	// CollectWithin is how long an awaited reply is kept from the agent's listeners.
	CollectWithin = 5 * time.Second
)

// MessageID is the UUID of a message.
//
//schema:like SessionID
type MessageID string

// Short returns the suffix of the id that tables show.
func (id MessageID) Short() string { return SessionID(id).Short() }

// Ref returns the reference to exactly this message.
func (id MessageID) Ref() MessageRef { return MessageRef(id) }

// MessageRef names a message by its id, or by an end of its id that no other has.
//
//schema:is pattern=^[0-9a-fA-F-]{4,36}$
type MessageRef string

// MessageState says how far a message has come.
//
//schema:is enum
type MessageState string

// The states of a message. All but the last are open.
const (
	MessagePending   MessageState = "pending"
	MessageDelivered MessageState = "delivered"
	MessageAccepted  MessageState = "accepted"
	MessageClosed    MessageState = "closed"
)

// Message is all that anyone may know of a message, which is all but its text.
//
//schema:is lacks=text
type Message struct {
	ID MessageID `json:"id"`
	// Serial rises in the order of sending.
	Serial uint64       `json:"serial" schema:"min=1"`
	State  MessageState `json:"state"`
	// From and FromSession are empty if the operator sent it, and To if it is for the operator.
	From        Agent     `json:"from,omitzero"`
	FromSession SessionID `json:"from_session,omitzero"`
	To          Agent     `json:"to,omitzero"`
	// ToSession is the last that it was delivered to. Failing that, it is the one that replied, or
	// for a reply the one that asked.
	ToSession SessionID `json:"to_session,omitzero"`
	SentAt    time.Time `json:"sent_at"`

	// FYI is set if it needs no answer, and so has no deadline. Every reply has it.
	FYI      bool      `json:"fyi,omitzero"`
	Deadline time.Time `json:"deadline,omitzero"`
	// Overdue is set when its alarm is raised.
	Overdue bool `json:"overdue,omitzero"`
	// Awaited says that the sender collects the reply. On that reply, it lasts for [CollectWithin].
	Awaited bool `json:"awaited,omitzero"`

	// ReplyTo makes it a reply, which takes none itself. Failed is set on one that reports a failure.
	ReplyTo MessageID `json:"reply_to,omitzero"`
	Failed  bool      `json:"failed,omitzero"`

	DeliveredAt time.Time `json:"delivered_at,omitzero"`
	// Redelivery is set if an earlier session may have seen it, and even acted on it.
	Redelivery bool      `json:"redelivery,omitzero"`
	AcceptedAt time.Time `json:"accepted_at,omitzero"`
	// Requeue is set while it will go back in line if the session that accepted it ends, and
	// Requeues counts the times that it has.
	Requeue  bool `json:"requeue,omitzero"`
	Requeues int  `json:"requeues,omitzero"`

	ClosedAt time.Time `json:"closed_at,omitzero"`
	// ClosedBy is empty unless an agent closed it.
	ClosedBy Agent     `json:"closed_by,omitzero"`
	Reply    MessageID `json:"reply,omitzero"`
}

// ForOperator reports whether it was sent to the operator, other than as a reply.
func (m *Message) ForOperator() bool { return m.To == "" && m.ReplyTo == "" }

// MessageText is the state of the key whose fact has a message's text as its private part.
type MessageText struct {
	Message MessageID `json:"message"`
}

// Letter is a message with its text, for its sender, its recipient or the operator.
type Letter struct {
	Message
	Text string `json:"text" schema:"max=MaxMessageBytes"`
}
