package endpoints

import "github.com/muster/muster/pkg/wire"

// table has a line for each endpoint. Credentials that were issued hold wildcards, so the name's first token must
// agree with the callers: query for Viewers, agent for Agents, admin for Operators, and sys for Services.
//
// Readiness asks at each service's first line, and a copy of an older version may be the one that serves. So add lines
// below it. Then run `task generate`.
var table = []Entry{
	public[wire.OpenRequest, wire.SessionReply](wire.SessionOpen, wire.ServiceLeases, Agents),
	public[wire.CloseRequest, wire.SessionReply](wire.SessionClose, wire.ServiceLeases, Agents),
	public[wire.AcquireRequest, wire.LeaseReply](wire.LeaseAcquire, wire.ServiceLeases, Agents),
	public[wire.CancelRequest, wire.EmptyReply](wire.LeaseCancel, wire.ServiceLeases, Agents),
	public[wire.ReleaseRequest, wire.LeaseReply](wire.LeaseRelease, wire.ServiceLeases, Agents),
	public[wire.ResourcesRequest, wire.ClaimsReply](wire.ClaimTake, wire.ServiceLeases, Agents),
	public[wire.ResourcesRequest, wire.ClaimsReply](wire.ClaimDrop, wire.ServiceLeases, Agents),
	public[wire.PutRequest, wire.RecordReply](wire.RecordPut, wire.ServiceLeases, Agents),

	public[wire.BeatRequest, wire.BeatReply](wire.Beat, wire.ServicePresence, Agents),

	public[wire.PromptRequest, wire.EdgeReply](wire.EdgePrompt, wire.ServiceEdges, Agents),

	public[wire.StatusRequest, wire.FleetStatus](wire.QueryStatus, wire.ServiceSnapshot, Viewers),
	public[wire.SnapshotRequest, wire.Snapshot](wire.QuerySnapshot, wire.ServiceSnapshot, Viewers),
	public[wire.ChangesRequest, wire.Changes](wire.QueryChanges, wire.ServiceSnapshot, Viewers),
	public[wire.HistoryRequest, wire.History](wire.QueryHistory, wire.ServiceSnapshot, Viewers),
	public[wire.SessionRequest, wire.SessionReply](wire.QuerySession, wire.ServiceSnapshot, Viewers),
	public[wire.HolderRequest, wire.Holders](wire.QueryHolder, wire.ServiceSnapshot, Viewers),
	public[wire.FenceRequest, wire.FenceReply](wire.QueryFence, wire.ServiceSnapshot, Viewers),
	public[wire.RecordRequest, wire.RecordReply](wire.QueryRecord, wire.ServiceSnapshot, Viewers),
	public[wire.AlarmsRequest, wire.Alarms](wire.QueryAlarms, wire.ServiceSnapshot, Viewers),

	public[wire.FreezeRequest, wire.SessionsReply](wire.AgentFreeze, wire.ServiceLeases, Operators),
	public[wire.FreezeRequest, wire.SessionsReply](wire.AgentUnfreeze, wire.ServiceLeases, Operators),
	public[wire.KillRequest, wire.SessionsReply](wire.SessionKill, wire.ServiceLeases, Operators),
	public[wire.RetireRequest, wire.SessionsReply](wire.SessionRetire, wire.ServiceLeases, Operators),
	public[wire.RevokeLeaseRequest, wire.LeasesReply](wire.LeaseRevoke, wire.ServiceLeases, Operators),
	public[wire.RevokeClaimRequest, wire.ClaimsReply](wire.ClaimRevoke, wire.ServiceLeases, Operators),
	public[wire.SettingsRequest, wire.SettingsReply](wire.SettingsSet, wire.ServiceLeases, Operators),

	public[wire.AddRequest, wire.AddReply](wire.WorkAdd, wire.ServiceWork, Agents),
	public[wire.ImportRequest, wire.ImportReply](wire.WorkImport, wire.ServiceWork, Agents),
	public[wire.TakeRequest, wire.TakeReply](wire.WorkTake, wire.ServiceWork, Agents),
	public[wire.WatchRequest, wire.EmptyReply](wire.WorkWatch, wire.ServiceWork, Agents),
	public[wire.NoteRequest, wire.NoteReply](wire.WorkNote, wire.ServiceWork, Agents),
	public[wire.WaitRequest, wire.ItemReply](wire.WorkWait, wire.ServiceWork, Agents),
	public[wire.CompleteRequest, wire.CompleteReply](wire.WorkComplete, wire.ServiceWork, Agents),
	public[wire.FailRequest, wire.ItemReply](wire.WorkFail, wire.ServiceWork, Agents),
	public[wire.ReleaseItemRequest, wire.ItemReply](wire.WorkRelease, wire.ServiceWork, Agents),
	public[wire.BeginRequest, wire.EffectReply](wire.EffectBegin, wire.ServiceWork, Agents),
	public[wire.SettleRequest, wire.EffectReply](wire.EffectSettle, wire.ServiceWork, Agents),
	public[wire.TakeMonitorRequest, wire.MonitorReply](wire.MonitorTake, wire.ServiceWork, Agents),
	public[wire.ReportRequest, wire.MonitorReply](wire.MonitorReport, wire.ServiceWork, Agents),
	public[wire.SpendRequest, wire.SpendReply](wire.BudgetSpend, wire.ServiceWork, Agents),
	public[wire.ItemRequest, wire.ItemDetail](wire.QueryItem, wire.ServiceWork, Viewers),
	public[wire.ItemsRequest, wire.Items](wire.QueryItems, wire.ServiceWork, Viewers),
	public[wire.MonitorsRequest, wire.Monitors](wire.QueryMonitors, wire.ServiceWork, Viewers),
	public[wire.BudgetsRequest, wire.Budgets](wire.QueryBudgets, wire.ServiceWork, Viewers),
	public[wire.ShouldRunRequest, wire.Verdict](wire.QueryShouldRun, wire.ServiceWork, Viewers),
	public[wire.AdminAddRequest, wire.AddReply](wire.AdminWorkAdd, wire.ServiceWork, Operators),
	public[wire.AdminImportRequest, wire.ImportReply](wire.AdminWorkImport, wire.ServiceWork, Operators),
	public[wire.ItemOrder, wire.ItemReply](wire.WorkCancel, wire.ServiceWork, Operators),
	public[wire.ItemOrder, wire.ItemReply](wire.WorkRetry, wire.ServiceWork, Operators),
	public[wire.ApproveRequest, wire.ItemReply](wire.WorkApprove, wire.ServiceWork, Operators),
	public[wire.RejectRequest, wire.ItemReply](wire.WorkReject, wire.ServiceWork, Operators),
	public[wire.ResolveRequest, wire.EffectReply](wire.EffectResolve, wire.ServiceWork, Operators),
	public[wire.BudgetRequest, wire.BudgetReply](wire.BudgetSet, wire.ServiceWork, Operators),

	public[wire.SendRequest, wire.SendReply](wire.InboxSend, wire.ServiceInbox, Agents),
	public[wire.ReceiveRequest, wire.ReceiveReply](wire.InboxReceive, wire.ServiceInbox, Agents),
	public[wire.AcceptRequest, wire.MessageReply](wire.InboxAccept, wire.ServiceInbox, Agents),
	public[wire.ReplyRequest, wire.MessageReply](wire.InboxReply, wire.ServiceInbox, Agents),
	public[wire.MessageRequest, wire.MessageReply](wire.InboxClose, wire.ServiceInbox, Agents),
	public[wire.ShowMessageRequest, wire.Exchange](wire.InboxShow, wire.ServiceInbox, Agents),
	public[wire.ListMessagesRequest, wire.Messages](wire.InboxList, wire.ServiceInbox, Agents),
	public[wire.AdminSendRequest, wire.SendReply](wire.AdminInboxSend, wire.ServiceInbox, Operators),
	public[wire.AdminReplyRequest, wire.MessageReply](wire.AdminInboxReply, wire.ServiceInbox, Operators),
	public[wire.MessageOrder, wire.MessageReply](wire.AdminInboxClose, wire.ServiceInbox, Operators),
	public[wire.MessageQuery, wire.Exchange](wire.AdminInboxShow, wire.ServiceInbox, Operators),
	public[wire.MessagesQuery, wire.Messages](wire.AdminInboxList, wire.ServiceInbox, Operators),

	public[wire.MuteRequest, wire.MuteReply](wire.NotifyMute, wire.ServiceNotify, Operators),
	public[wire.UnmuteRequest, wire.EmptyReply](wire.NotifyUnmute, wire.ServiceNotify, Operators),
	public[wire.WebhookRequest, wire.TestReply](wire.NotifyTest, wire.ServiceNotify, Operators),
	public[wire.WebhookRequest, wire.EmptyReply](wire.NotifyForget, wire.ServiceNotify, Operators),
	public[wire.NotifyRequest, wire.NotifyStatus](wire.QueryNotify, wire.ServiceNotify, Viewers),

	public[wire.SweepRequest, wire.SessionsReply](wire.Sweep, wire.ServiceLeases, Services),
	// Package role has the messages of these.
	private("sys.role.bid", wire.ServiceLeases, Services),
	private("sys.role.renew", wire.ServiceLeases, Services),
	private("sys.role.resign", wire.ServiceLeases, Services),
	private("sys.commit", wire.ServiceLeases, Services),
	private("sys.statuses", wire.ServiceLeases, Services),
	private("sys.pulse", wire.ServiceLeases, Services),
	private("sys.barrier", wire.ServiceLeases, Operators), // A backup needs it.
}
