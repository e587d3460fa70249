//go:build unix

package chaos_test

import (
	"strconv"
	"strings"

	"github.com/nats-io/nuid"

	"github.com/muster/muster/itest/chaos/check"
	"github.com/muster/muster/pkg/wire"
)

// request returns what a call sends, under a new request id.
func request(c check.Call) wire.Request {
	id := wire.Mutation{RequestID: wire.RequestID(nuid.Next())}
	order := wire.Order{Mutation: id, By: "chaos"}
	switch c.Endpoint {
	case wire.SessionOpen:
		open := &wire.OpenRequest{Mutation: id, Interval: new(wire.ToMillis(c.Interval)), Parent: c.Target}
		if c.Lifetime != 0 {
			open.Lifetime = new(wire.ToMillis(c.Lifetime))
		}
		return open
	case wire.Beat:
		return &wire.BeatRequest{Session: c.Session}
	case wire.SessionClose:
		return &wire.CloseRequest{Mutation: id, Session: c.Session, ExitCode: c.ExitCode}
	case wire.LeaseAcquire:
		wanted := wire.ResourcesRequest{Mutation: id, Session: c.Session, Resources: []wire.Resource{c.Resource}}
		return &wire.AcquireRequest{ResourcesRequest: wanted, Wait: wire.ToMillis(c.Wait), Sharing: c.Sharing}
	case wire.LeaseRelease:
		return &wire.ReleaseRequest{Mutation: id, Session: c.Session, Fence: c.Fence}
	case wire.RecordPut:
		value := strconv.AppendInt(nil, c.Value, 10)
		return &wire.PutRequest{
			Mutation: id, Session: c.Session, Fence: c.Fence,
			Resource: c.Resource, Value: value, IfVersion: c.IfVersion,
		}
	case wire.RecordRemove:
		return &wire.RemoveRecordRequest{
			Mutation: id, Session: c.Session, Fence: c.Fence, Resource: c.Resource, IfVersion: c.IfVersion,
		}
	case wire.QueryRecord:
		return &wire.RecordRequest{Resource: c.Resource}
	case wire.QuerySession:
		return &wire.SessionRequest{Session: c.Session}
	case wire.SessionKill:
		return &wire.KillRequest{Order: order, Session: c.Session}
	case wire.AgentFreeze, wire.AgentUnfreeze:
		return &wire.FreezeRequest{Order: order, Agent: c.Agent}
	case wire.SettingsSet:
		return &wire.SettingsRequest{Order: order, SettingsChange: c.Settings}
	case wire.Sweep:
		ending := wire.Ending{Session: c.Session, Reason: wire.ReasonAbandoned}
		return &wire.SweepRequest{Fence: c.Fence, Endings: []wire.Ending{ending}}
	}
	acting := wire.Acting{Mutation: id, Session: c.Session}
	if strings.HasPrefix(string(c.Endpoint), "agent.inbox.") {
		return inboxRequest(c, acting)
	}
	if strings.Contains(string(c.Endpoint), ".channel.") {
		return channelRequest(c, acting, order)
	}
	return workRequest(c, acting, order)
}

func workRequest(c check.Call, acting wire.Acting, order wire.Order) wire.Request {
	attempt := wire.AttemptRequest{Acting: acting, Item: c.Item, Fence: c.Fence}
	switch c.Endpoint {
	case wire.WorkAdd:
		return &wire.AddRequest{Acting: acting, ItemSpec: c.Part.Items[0]}
	case wire.WorkImport:
		return &wire.ImportRequest{Acting: acting, Import: *c.Part}
	case wire.WorkTake:
		return &wire.TakeRequest{Acting: acting, Queue: c.Queue, Wait: wire.ToMillis(c.Wait)}
	case wire.WorkNote:
		return &wire.NoteRequest{AttemptRequest: attempt, Note: wire.Note{Progress: &c.Progress, Revision: c.Revision}}
	case wire.WorkWait:
		if c.Children {
			return &wire.WaitRequest{AttemptRequest: attempt, Wait: wire.Wait{Children: true}}
		}
		return &wire.WaitRequest{AttemptRequest: attempt, Wait: wire.Wait{Gate: "Deliver it?", Revision: c.Revision}}
	case wire.WorkComplete:
		return &wire.CompleteRequest{AttemptRequest: attempt, Take: c.Queue}
	case wire.WorkFail:
		return &wire.FailRequest{ReleaseItemRequest: wire.ReleaseItemRequest{AttemptRequest: attempt}, Final: c.Final}
	case wire.WorkRelease:
		return &wire.ReleaseItemRequest{AttemptRequest: attempt}
	case wire.EffectBegin:
		return &wire.BeginRequest{AttemptRequest: attempt, Key: c.Key}
	case wire.EffectSettle:
		return &wire.SettleRequest{AttemptRequest: attempt, Settlement: wire.Settlement{Key: c.Key, State: c.State}}
	case wire.BudgetSpend:
		return &wire.SpendRequest{Acting: acting, Key: c.Key, Units: c.Units, Item: c.Item, Fence: c.Fence}
	}
	return orderRequest(c, order)
}

func orderRequest(c check.Call, order wire.Order) wire.Request {
	in, keyed := wire.InSession{Session: c.Session}, wire.ItemOrder{Order: order, Item: wire.ItemRef(c.Key)}
	pause := wire.PauseRequest{Order: order, Item: keyed.Item}
	switch c.Endpoint {
	case wire.AdminWorkImport:
		return &wire.AdminImportRequest{Order: order, Import: *c.Part}
	case wire.BudgetSet:
		return &wire.BudgetRequest{Order: order, Agent: c.Agent, Units: &c.Units, Hard: &c.Hard}
	case wire.QueueSet:
		return &wire.QueueRequest{Order: order, Queue: c.Queue, MaxRunning: int(c.Units)}
	case wire.WorkApprove:
		about := wire.ItemOrder{Order: order, Item: wire.ItemRef(c.Item)}
		return &wire.ApproveRequest{ItemOrder: about, Revision: c.Revision}
	case wire.WorkCancel:
		return &keyed
	case wire.WorkEdit:
		return &wire.EditRequest{ItemOrder: keyed, ItemChange: *c.Change}
	case wire.WorkPause, wire.WorkResume:
		return &pause
	case wire.AgentWorkRetry, wire.AgentWorkSkip:
		return &wire.AgentItemOrder{InSession: in, ItemOrder: keyed}
	case wire.AgentWorkEdit:
		edit := wire.EditRequest{ItemOrder: keyed, ItemChange: *c.Change}
		return &wire.AgentEditRequest{InSession: in, EditRequest: edit}
	case wire.AgentWorkResume:
		return &wire.AgentPauseRequest{InSession: in, PauseRequest: pause}
	case wire.AgentSessionKill:
		target := wire.DescendantOrder{InSession: in, Order: order, Target: c.Target}
		return &wire.AgentKillRequest{DescendantOrder: target}
	}
	panic("no client calls " + c.Endpoint)
}

func inboxRequest(c check.Call, acting wire.Acting) wire.Request {
	message := wire.MessageRequest{Acting: acting, Message: c.Message.Ref()}
	switch c.Endpoint {
	case wire.InboxSend:
		return &wire.SendRequest{Acting: acting, Draft: *c.Draft}
	case wire.InboxReceive:
		return &wire.ReceiveRequest{Acting: acting, Wait: wire.ToMillis(c.Wait)}
	case wire.InboxAccept:
		return &wire.AcceptRequest{MessageRequest: message, Requeue: true}
	case wire.InboxReply:
		return &wire.ReplyRequest{MessageRequest: message, Answer: wire.Answer{Text: c.Draft.Text}}
	case wire.InboxClose:
		return &message
	}
	panic("no client calls " + c.Endpoint)
}

func channelRequest(c check.Call, acting wire.Acting, order wire.Order) wire.Request {
	draft := wire.PostDraft{Channel: c.Channel, Text: c.Text}
	switch c.Endpoint {
	case wire.AdminChannelJoin:
		return &wire.MemberOrder{Order: order, Channel: c.Channel, Agent: c.Agent}
	case wire.AdminChannelPost:
		return &wire.AdminPostRequest{Order: order, PostDraft: draft}
	case wire.ChannelPost:
		return &wire.PostRequest{Acting: acting, PostDraft: draft}
	case wire.ChannelUnread:
		reader := wire.Reader{Session: c.Session}
		return &wire.UnreadRequest{Reader: reader, UnreadQuery: c.Unread, Wait: wire.ToMillis(c.Wait)}
	case wire.ChannelMark:
		return &wire.MarkRequest{Acting: acting, Marks: c.Marks}
	}
	panic("no client calls " + c.Endpoint)
}
