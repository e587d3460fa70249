// Code generated from package wire by `task generate`. DO NOT EDIT.

import type * as wire from "./wire.js";

/** Every public endpoint, with its request and its reply. */
export interface Endpoints {
  /** Opens a session. */
  "agent.session.open": { request: wire.OpenRequest; reply: wire.SessionReply };
  /** Ends a session as signed_out. */
  "agent.session.close": { request: wire.CloseRequest; reply: wire.SessionReply };
  /** Leases all of the resources, or none. */
  "agent.lease.acquire": { request: wire.AcquireRequest; reply: wire.LeaseReply };
  /** Withdraws a wait, or releases what it was granted. */
  "agent.lease.cancel": { request: wire.CancelRequest; reply: wire.EmptyReply };
  /** Frees a lease of the session. */
  "agent.lease.release": { request: wire.ReleaseRequest; reply: wire.LeaseReply };
  /** Claims all of the resources for the agent, or none. */
  "agent.claim.take": { request: wire.ResourcesRequest; reply: wire.ClaimsReply };
  /** Drops the agent's claims on exactly these paths. */
  "agent.claim.drop": { request: wire.ResourcesRequest; reply: wire.ClaimsReply };
  /** Writes a record under a lease that covers it. */
  "agent.record.put": { request: wire.PutRequest; reply: wire.RecordReply };
  /** `admin.session.kill` as an agent, for a descendant of its session. */
  "agent.session.kill": { request: wire.AgentKillRequest; reply: wire.SessionsReply };
  /** `admin.session.retire` as an agent, for a descendant of its session. */
  "agent.session.retire": { request: wire.DescendantOrder; reply: wire.SessionsReply };
  /** Removes a record under a lease that covers it. None of its versions is used again. */
  "agent.record.remove": { request: wire.RemoveRecordRequest; reply: wire.RecordReply };
  /** Shows that a session is present. An absent status or note is left as it is. */
  "agent.beat": { request: wire.BeatRequest; reply: wire.BeatReply };
  /** Records that one session prompted another. */
  "agent.edge.prompt": { request: wire.PromptRequest; reply: wire.EdgeReply };
  /** Describes the fleet and its mesh. */
  "query.status": { request: wire.StatusRequest; reply: wire.FleetStatus };
  /** Reads the roster. With the current cursor, waits for a change. */
  "query.snapshot": { request: wire.SnapshotRequest; reply: wire.Snapshot };
  /** Reads the facts after a cursor, the last few, or those since a time. */
  "query.changes": { request: wire.ChangesRequest; reply: wire.Changes };
  /** Lists an agent's sessions, live and ended, the last to start first. */
  "query.history": { request: wire.HistoryRequest; reply: wire.History };
  /** Finds a live or recently ended session by its id, by its agent and seat, or by the end of its id. */
  "query.session": { request: wire.SessionRequest; reply: wire.SessionReply };
  /** Lists the leases and claims that overlap a resource. */
  "query.holder": { request: wire.HolderRequest; reply: wire.Holders };
  /**
   * Asks whether a live session holds a lease with this fence that covers the resource. It is `unavailable` rather than
   * stale.
   */
  "query.fence": { request: wire.FenceRequest; reply: wire.FenceReply };
  /** Reads a record. */
  "query.record": { request: wire.RecordRequest; reply: wire.RecordReply };
  /** Lists the latest alarms, newest first. */
  "query.alarms": { request: wire.AlarmsRequest; reply: wire.Alarms };
  /** Lists records, in the order of their resources. */
  "query.records": { request: wire.RecordsRequest; reply: wire.Records };
  /** Lists every agent that the fleet remembers, live or not, in the order of their names. */
  "query.agents": { request: wire.AgentsRequest; reply: wire.KnownAgents };
  /** Kills an agent's sessions and refuses new ones. The agent need not exist yet. */
  "admin.agent.freeze": { request: wire.FreezeRequest; reply: wire.SessionsReply };
  /** Lets an agent open sessions again. It revives none. */
  "admin.agent.unfreeze": { request: wire.FreezeRequest; reply: wire.SessionsReply };
  /** Ends a session as killed. One that has ended is refused as `not_live`, unless its tree is killed too. */
  "admin.session.kill": { request: wire.KillRequest; reply: wire.SessionsReply };
  /** Asks sessions to stop and sign out. It names either one session, or an agent for all of its own. */
  "admin.session.retire": { request: wire.RetireRequest; reply: wire.SessionsReply };
  /** Frees the lease with a fence. A second try is `stale_fence`, so it cannot evict a successor. */
  "admin.lease.revoke": { request: wire.RevokeLeaseRequest; reply: wire.LeasesReply };
  /** Drops the claim on exactly one path. */
  "admin.claim.revoke": { request: wire.RevokeClaimRequest; reply: wire.ClaimsReply };
  /** Changes the settings that it names. Live sessions keep their grace and expiry. */
  "admin.settings.set": { request: wire.SettingsRequest; reply: wire.SettingsReply };
  /** Lets in whoever has the token with that id. The token itself is never sent to the mesh. */
  "admin.token.add": { request: wire.AddTokenRequest; reply: wire.TokenReply };
  /** Revokes one token, or all of a user's, and is refused as `not_found` if there is none. */
  "admin.token.revoke": { request: wire.RevokeTokensRequest; reply: wire.Tokens };
  /** Lists the tokens that have not been revoked, by id. */
  "admin.token.list": { request: wire.TokensRequest; reply: wire.Tokens };
  /** Removes a record, whoever holds its resource. None of its versions is used again. */
  "admin.record.remove": { request: wire.RecordOrder; reply: wire.RecordReply };
  /** Adds an item. */
  "agent.work.add": { request: wire.AddRequest; reply: wire.AddReply };
  /** Adds all of the items, or none. */
  "agent.work.import": { request: wire.ImportRequest; reply: wire.ImportReply };
  /** Starts an attempt at the next ready item, or returns the one that the session has. */
  "agent.work.take": { request: wire.TakeRequest; reply: wire.TakeReply };
  /** Refused as soon as the attempt is over, and otherwise answered after the wait. */
  "agent.work.watch": { request: wire.WatchRequest; reply: wire.EmptyReply };
  /** Changes the handoff. What is absent is left as it is, and evidence is added. */
  "agent.work.note": { request: wire.NoteRequest; reply: wire.NoteReply };
  /**
   * Ends the attempt and has the item wait, unless what it would wait for is already so. It takes exactly one of a
   * delay, a gate, a monitor, an effect and its children.
   */
  "agent.work.wait": { request: wire.WaitRequest; reply: wire.ItemReply };
  /** Makes the item done, or puts its result up for review. With unfinished children, it waits for them instead. */
  "agent.work.complete": { request: wire.CompleteRequest; reply: wire.CompleteReply };
  /** Ends the attempt as a failure. */
  "agent.work.fail": { request: wire.FailRequest; reply: wire.ItemReply };
  /** Gives the item back, as no failure. */
  "agent.work.release": { request: wire.ReleaseItemRequest; reply: wire.ItemReply };
  /** Declares an action, which may be taken only if the effect in the reply is open. */
  "agent.effect.begin": { request: wire.BeginRequest; reply: wire.EffectReply };
  /** Says what became of an effect that is open or unknown. */
  "agent.effect.settle": { request: wire.SettleRequest; reply: wire.EffectReply };
  /** Takes the monitor that has been due the longest, or returns the one that the session has. */
  "agent.monitor.take": { request: wire.TakeMonitorRequest; reply: wire.MonitorReply };
  /** Says what an observer found. */
  "agent.monitor.report": { request: wire.ReportRequest; reply: wire.MonitorReply };
  /** Counts units once for each key: among all attempts at the item, or with no item, for the agent. */
  "agent.budget.spend": { request: wire.SpendRequest; reply: wire.SpendReply };
  /** `admin.work.cancel` as an agent. */
  "agent.work.cancel": { request: wire.AgentItemOrder; reply: wire.ItemReply };
  /** `admin.work.retry` as an agent. */
  "agent.work.retry": { request: wire.AgentItemOrder; reply: wire.ItemReply };
  /** `admin.work.skip` as an agent. */
  "agent.work.skip": { request: wire.AgentItemOrder; reply: wire.ItemReply };
  /** `admin.work.edit` as an agent. */
  "agent.work.edit": { request: wire.AgentEditRequest; reply: wire.ItemReply };
  /** `admin.work.pause` as an agent, which may pause no queue. */
  "agent.work.pause": { request: wire.AgentPauseRequest; reply: wire.PauseReply };
  /** `admin.work.resume` as an agent, which may resume no queue. */
  "agent.work.resume": { request: wire.AgentPauseRequest; reply: wire.PauseReply };
  /** Wakes each item that waits on the target, unless the observation is what that last saw there. */
  "agent.signal.send": { request: wire.SignalRequest; reply: wire.SignalReply };
  /**
   * Stores a part of an attempt's output. A repeat changes nothing, so it needs no request id. It is taken until 10m
   * after the attempt has ended, even if its session has too. If the mesh has nowhere to keep output, it is refused as
   * `full`.
   */
  "agent.output.append": { request: wire.AppendOutputRequest; reply: wire.EmptyReply };
  /**
   * `admin.output.read` for the item's adder, the attempt's agent, or a session whose attempt is at an item above it.
   * Anyone else is denied.
   */
  "agent.output.read": { request: wire.AgentOutputRequest; reply: wire.Output };
  /** Reads a part of an attempt's output. */
  "admin.output.read": { request: wire.OutputRequest; reply: wire.Output };
  /** Shows all that is known of an item. */
  "query.item": { request: wire.ItemRequest; reply: wire.ItemDetail };
  /** Lists items without their bodies, oldest first. Each field narrows the list. */
  "query.items": { request: wire.ItemsRequest; reply: wire.Items };
  /** Shows an item as soon as it is finished or stuck, or else after the wait. */
  "query.await": { request: wire.AwaitRequest; reply: wire.ItemReply };
  /** Follows a wait from link to link to its cause, and says what would free it. */
  "query.why": { request: wire.WhyRequest; reply: wire.Why };
  /** Lists an item and all beneath it, or every item, each before its children. */
  "query.tree": { request: wire.TreeRequest; reply: wire.Tree };
  /** Lists the queues that have an unfinished item, a worker or a policy, in the order of their names. */
  "query.queues": { request: wire.QueuesRequest; reply: wire.Queues };
  /** Lists the monitors that are watching, in the order of their items. */
  "query.monitors": { request: wire.MonitorsRequest; reply: wire.Monitors };
  /** Lists budgets, in the order of their agents' names. */
  "query.budgets": { request: wire.BudgetsRequest; reply: wire.Budgets };
  /** Asks whether an agent should start new work. */
  "query.should_run": { request: wire.ShouldRunRequest; reply: wire.Verdict };
  /** Adds an item as the operator. */
  "admin.work.add": { request: wire.AdminAddRequest; reply: wire.AddReply };
  /** Adds all of the items or none, as the operator. */
  "admin.work.import": { request: wire.AdminImportRequest; reply: wire.ImportReply };
  /** Finishes an item as cancelled, and ends its attempt. So it does with what is unfinished beneath it. */
  "admin.work.cancel": { request: wire.ItemOrder; reply: wire.ItemReply };
  /** Starts a failed or cancelled item again, lifts a restore's hold, or cuts short a wait. */
  "admin.work.retry": { request: wire.ItemOrder; reply: wire.ItemReply };
  /**
   * Changes an item that is not done. One that has failed or was cancelled stays so. A new title or body voids its
   * approvals.
   */
  "admin.work.edit": { request: wire.EditRequest; reply: wire.ItemReply };
  /**
   * Finishes an item as done, so that its dependants go on, and cancels what is unfinished beneath it. It is refused
   * while it or anything beneath it runs, or has an effect that is not settled.
   */
  "admin.work.skip": { request: wire.ItemOrder; reply: wire.ItemReply };
  /**
   * Forgets a finished item that has no parent, with all beneath it, as if it had aged out. It is a conflict while
   * other work still needs any of them.
   */
  "admin.work.remove": { request: wire.ItemOrder; reply: wire.RemovalReply };
  /** Starts no new attempt at an item or beneath it, or in a queue. */
  "admin.work.pause": { request: wire.PauseRequest; reply: wire.PauseReply };
  /** Lifts a pause. */
  "admin.work.resume": { request: wire.PauseRequest; reply: wire.PauseReply };
  /** Caps how many of a queue's items run at once. It stops none that run. */
  "admin.queue.set": { request: wire.QueueRequest; reply: wire.QueueReply };
  /** `agent.signal.send` as the operator. */
  "admin.signal.send": { request: wire.AdminSignalRequest; reply: wire.SignalReply };
  /** Passes the gate that an item waits at. */
  "admin.work.approve": { request: wire.ApproveRequest; reply: wire.ItemReply };
  /** Refuses the gate that an item waits at. */
  "admin.work.reject": { request: wire.RejectRequest; reply: wire.ItemReply };
  /** Says whether an unknown effect happened. */
  "admin.effect.resolve": { request: wire.ResolveRequest; reply: wire.EffectReply };
  /** Gives an agent a budget, changes it or removes it. */
  "admin.budget.set": { request: wire.BudgetRequest; reply: wire.BudgetReply };
  /** Creates a schedule, or replaces all that was set for it. A pause and the last run stay. */
  "admin.schedule.set": { request: wire.ScheduleRequest; reply: wire.ScheduleReply };
  /** Removes a schedule, and none of its items. */
  "admin.schedule.remove": { request: wire.ScheduleOrder; reply: wire.ScheduleReply };
  /** Stops a schedule from adding items. */
  "admin.schedule.pause": { request: wire.ScheduleOrder; reply: wire.ScheduleReply };
  /** Lets a schedule go on from its next time. The times of its pause are not made up for. */
  "admin.schedule.resume": { request: wire.ScheduleOrder; reply: wire.ScheduleReply };
  /** Adds a schedule's item now, even in a pause. That item waits for an unfinished earlier one. */
  "admin.schedule.run": { request: wire.ScheduleOrder; reply: wire.ScheduleReply };
  /** Lists schedules in the order of their names. */
  "query.schedules": { request: wire.SchedulesRequest; reply: wire.Schedules };
  /** Says what is expected of an agent, in place of what was. The agent need not exist yet. */
  "admin.expect.set": { request: wire.ExpectRequest; reply: wire.ExpectationReply };
  /** Expects nothing more of an agent, and clears its alarm. */
  "admin.expect.remove": { request: wire.ExpectationOrder; reply: wire.ExpectationReply };
  /** Lists expectations in the order of their agents' names. */
  "query.expectations": { request: wire.ExpectationsRequest; reply: wire.Expectations };
  /**
   * Makes the fleet's queues, schedules, expectations, budgets and channels match a declaration, all or none. It
   * removes only entries of the same owner, takes over those that have none, refuses another owner's, and never lifts a
   * pause.
   */
  "admin.fleet.apply": { request: wire.ApplyRequest; reply: wire.ApplyReply };
  /** Stores a message in an agent's inbox. */
  "agent.inbox.send": { request: wire.SendRequest; reply: wire.SendReply };
  /** Waits for the agent's next message. Until that is accepted, asking again returns it. */
  "agent.inbox.receive": { request: wire.ReceiveRequest; reply: wire.ReceiveReply };
  /** Takes on a message that was delivered to this session. */
  "agent.inbox.accept": { request: wire.AcceptRequest; reply: wire.MessageReply };
  /** Answers a message and closes it. The reply has the original. */
  "agent.inbox.reply": { request: wire.ReplyRequest; reply: wire.MessageReply };
  /** Closes a message without a reply. */
  "agent.inbox.close": { request: wire.MessageRequest; reply: wire.MessageReply };
  /** Reads a message and its reply, after waiting for it to be closed. */
  "agent.inbox.show": { request: wire.ShowMessageRequest; reply: wire.Exchange };
  /** Lists messages, oldest first. Each field that is set narrows the list. */
  "agent.inbox.list": { request: wire.ListMessagesRequest; reply: wire.Messages };
  /** Stores a message in an agent's inbox. The order's note is public. */
  "admin.inbox.send": { request: wire.AdminSendRequest; reply: wire.SendReply };
  /** Answers a message and closes it. The reply has the original. The order's note is public. */
  "admin.inbox.reply": { request: wire.AdminReplyRequest; reply: wire.MessageReply };
  /** Closes a message without a reply. The order's note is public. */
  "admin.inbox.close": { request: wire.MessageOrder; reply: wire.MessageReply };
  /** Reads a message and its reply, after waiting for it to be closed. */
  "admin.inbox.show": { request: wire.MessageQuery; reply: wire.Exchange };
  /** Lists messages, oldest first. Each field that is set narrows the list. */
  "admin.inbox.list": { request: wire.MessagesQuery; reply: wire.Messages };
  /** Makes the agent a member, who is given the posts from now on. It makes the channel if there is none. */
  "agent.channel.join": { request: wire.MemberRequest; reply: wire.MemberReply };
  /** Ends the agent's membership, and forgets its place. */
  "agent.channel.leave": { request: wire.MemberRequest; reply: wire.MemberReply };
  /** Stores a post, once for all members. Beyond the agent's rate, or 200, it is refused with `full`. */
  "agent.channel.post": { request: wire.PostRequest; reply: wire.PostReply };
  /** Waits for the agent's unread posts, in all its channels. They stay unread until they are marked. */
  "agent.channel.unread": { request: wire.UnreadRequest; reply: wire.Unread };
  /** Marks posts as read, so that no session of the agent is given them again. */
  "agent.channel.mark": { request: wire.MarkRequest; reply: wire.EmptyReply };
  /** Reads the posts that a channel keeps, and moves no place. */
  "agent.channel.read": { request: wire.ReadPostsRequest; reply: wire.Posts };
  /** Lists channels by name. */
  "agent.channel.list": { request: wire.ListChannelsRequest; reply: wire.Channels };
  /** Makes any agent a member, who is given the posts from now on. */
  "admin.channel.join": { request: wire.MemberOrder; reply: wire.MemberReply };
  /** Ends any agent's membership, and forgets its place. */
  "admin.channel.leave": { request: wire.MemberOrder; reply: wire.MemberReply };
  /** Stores a post in any channel, at any rate. The order's note is public. */
  "admin.channel.post": { request: wire.AdminPostRequest; reply: wire.PostReply };
  /** Reads the posts that any channel keeps. */
  "admin.channel.read": { request: wire.PostsQuery; reply: wire.Posts };
  /** Lists channels by name. */
  "admin.channel.list": { request: wire.ChannelsQuery; reply: wire.Channels };
  /** Keeps alarms out of notifications for a time. It replaces any mute of the same agent and kind. */
  "admin.notify.mute": { request: wire.MuteRequest; reply: wire.MuteReply };
  /** Lifts the mute of exactly that agent and kind, and is refused as `not_found` if there is none. */
  "admin.notify.unmute": { request: wire.UnmuteRequest; reply: wire.EmptyReply };
  /** Has one test notification sent. Its outcome is the webhook's last test in `query.notify`. */
  "admin.notify.test": { request: wire.WebhookRequest; reply: wire.TestReply };
  /** Drops the progress of a webhook that is no longer configured. Any other is a `conflict`. */
  "admin.notify.forget": { request: wire.WebhookRequest; reply: wire.EmptyReply };
  /** Lists the webhooks and the mutes. */
  "query.notify": { request: wire.NotifyRequest; reply: wire.NotifyStatus };
  /** Ends sessions on behalf of the sweeper that holds the fence. */
  "sys.sweep": { request: wire.SweepRequest; reply: wire.SessionsReply };
}

/** Whether each endpoint takes a request_id. */
export const TAKES_REQUEST_ID: Readonly<Record<keyof Endpoints, boolean>> = {
  "agent.session.open": true,
  "agent.session.close": true,
  "agent.lease.acquire": true,
  "agent.lease.cancel": true,
  "agent.lease.release": true,
  "agent.claim.take": true,
  "agent.claim.drop": true,
  "agent.record.put": true,
  "agent.session.kill": true,
  "agent.session.retire": true,
  "agent.record.remove": true,
  "agent.beat": true,
  "agent.edge.prompt": true,
  "query.status": false,
  "query.snapshot": false,
  "query.changes": false,
  "query.history": false,
  "query.session": false,
  "query.holder": false,
  "query.fence": false,
  "query.record": false,
  "query.alarms": false,
  "query.records": false,
  "query.agents": false,
  "admin.agent.freeze": true,
  "admin.agent.unfreeze": true,
  "admin.session.kill": true,
  "admin.session.retire": true,
  "admin.lease.revoke": true,
  "admin.claim.revoke": true,
  "admin.settings.set": true,
  "admin.token.add": true,
  "admin.token.revoke": true,
  "admin.token.list": false,
  "admin.record.remove": true,
  "agent.work.add": true,
  "agent.work.import": true,
  "agent.work.take": true,
  "agent.work.watch": true,
  "agent.work.note": true,
  "agent.work.wait": true,
  "agent.work.complete": true,
  "agent.work.fail": true,
  "agent.work.release": true,
  "agent.effect.begin": true,
  "agent.effect.settle": true,
  "agent.monitor.take": true,
  "agent.monitor.report": true,
  "agent.budget.spend": true,
  "agent.work.cancel": true,
  "agent.work.retry": true,
  "agent.work.skip": true,
  "agent.work.edit": true,
  "agent.work.pause": true,
  "agent.work.resume": true,
  "agent.signal.send": true,
  "agent.output.append": false,
  "agent.output.read": false,
  "admin.output.read": false,
  "query.item": false,
  "query.items": false,
  "query.await": false,
  "query.why": false,
  "query.tree": false,
  "query.queues": false,
  "query.monitors": false,
  "query.budgets": false,
  "query.should_run": false,
  "admin.work.add": true,
  "admin.work.import": true,
  "admin.work.cancel": true,
  "admin.work.retry": true,
  "admin.work.edit": true,
  "admin.work.skip": true,
  "admin.work.remove": true,
  "admin.work.pause": true,
  "admin.work.resume": true,
  "admin.queue.set": true,
  "admin.signal.send": true,
  "admin.work.approve": true,
  "admin.work.reject": true,
  "admin.effect.resolve": true,
  "admin.budget.set": true,
  "admin.schedule.set": true,
  "admin.schedule.remove": true,
  "admin.schedule.pause": true,
  "admin.schedule.resume": true,
  "admin.schedule.run": true,
  "query.schedules": false,
  "admin.expect.set": true,
  "admin.expect.remove": true,
  "query.expectations": false,
  "admin.fleet.apply": true,
  "agent.inbox.send": true,
  "agent.inbox.receive": true,
  "agent.inbox.accept": true,
  "agent.inbox.reply": true,
  "agent.inbox.close": true,
  "agent.inbox.show": false,
  "agent.inbox.list": false,
  "admin.inbox.send": true,
  "admin.inbox.reply": true,
  "admin.inbox.close": true,
  "admin.inbox.show": false,
  "admin.inbox.list": false,
  "agent.channel.join": true,
  "agent.channel.leave": true,
  "agent.channel.post": true,
  "agent.channel.unread": false,
  "agent.channel.mark": true,
  "agent.channel.read": false,
  "agent.channel.list": false,
  "admin.channel.join": true,
  "admin.channel.leave": true,
  "admin.channel.post": true,
  "admin.channel.read": false,
  "admin.channel.list": false,
  "admin.notify.mute": true,
  "admin.notify.unmute": true,
  "admin.notify.test": true,
  "admin.notify.forget": true,
  "query.notify": false,
  "sys.sweep": false,
};
