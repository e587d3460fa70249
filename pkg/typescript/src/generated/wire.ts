// Code generated from package wire by `task generate`. DO NOT EDIT.

/** The entries of a declaration. */
export const MAX_DECLARED = 100000;

/** The text of a post. */
export const MAX_POST_BYTES = 65536;

/** The members that one post mentions by name. */
export const MAX_MENTIONS = 100;

/** The posts that one agent writes in one channel. */
export const MAX_POSTS_PER_HOUR = 1000;

/** Those of them that mention the same member, and those that mention all. */
export const MAX_MENTIONS_PER_HOUR = 60;

/** The posts in a row of which each answers the one before. */
export const MAX_CHAIN = 200;

/** A fleet's channels. One that has no members gives way to a new one. */
export const MAX_CHANNELS = 10000;

/** The members of all of a fleet's channels together. */
export const MAX_MEMBERSHIPS = 100000;

/** The channels that one agent has joined. */
export const MAX_AGENT_CHANNELS = 100;

/** An item's ancestors. A child beyond that is refused as `too_large`. */
export const MAX_DEPTH = 32;

/** The items of one family, and so an item's children. Another is refused as `full`. */
export const MAX_FAMILY_ITEMS = 100000;

/**
 * Bounds the inputs of an attempt. Beyond three quarters of it they lack their results, and beyond all of it they are
 * only counted. Those that failed or were cancelled are the last to be left out.
 */
export const MAX_INPUTS_BYTES = 262144;

/** The resources that an item names. */
export const MAX_ITEM_LEASES = 256;

/** Those of them that have slots. */
export const MAX_ITEM_SLOTS = 16;

/** Bounds the resources that an item names, together. */
export const MAX_ITEM_LEASES_BYTES = 16384;

/** The text of a message or a reply. */
export const MAX_MESSAGE_BYTES = 163840;

/** MaxInboxMessages and MaxInboxBytes bound one agent's open messages. */
export const MAX_INBOX_MESSAGES = 1000;

/** MaxInboxMessages and MaxInboxBytes bound one agent's open messages. */
export const MAX_INBOX_BYTES = 16777216;

/** Bounds one sender's open messages to the operator, whose inbox is as large as an agent's. */
export const MAX_OPERATOR_MESSAGES = 100;

/** How often an accepted message goes back in line, so that one which kills its listener stops doing so. */
export const MAX_REQUEUES = 10;

/** The queue used when none is named. */
export const DEFAULT_QUEUE = "default";

/** A request's body. */
export const MAX_BODY_BYTES = 262144;

/** The name of a fleet, an agent or a queue. */
export const MAX_NAME_BYTES = 64;

/** A request's id. */
export const MAX_REQUEST_ID_BYTES = 64;

/** A seat. */
export const MAX_SEAT_BYTES = 256;

/** A resource, in its one spelling. */
export const MAX_RESOURCE_BYTES = 512;

/** The title of a session or an item. */
export const MAX_TITLE_BYTES = 1024;

/** A note. */
export const MAX_NOTE_BYTES = 4096;

/** The name of who gave an order. */
export const MAX_BY_BYTES = 256;

/** A label's key. */
export const MAX_LABEL_KEY_BYTES = 256;

/** A label's value. */
export const MAX_LABEL_VALUE_BYTES = 4096;

/** All of a session's labels together. */
export const MAX_LABELS_BYTES = 16384;

/** A record's value. */
export const MAX_VALUE_BYTES = 65536;

/** A session's labels. */
export const MAX_LABELS = 64;

/** The resources of one request. */
export const MAX_RESOURCES = 1000;

/** The fences in a beat. */
export const MAX_FENCES = 4096;

/** The endings in a sweep. */
export const MAX_ENDINGS = 1000;

/** The nesting of a record's value. */
export const MAX_VALUE_DEPTH = 128;

/** The limit of a list, which is 100 if absent. */
export const MAX_LIST_LIMIT = 1000;

/** The time between beats. */
export const MIN_INTERVAL_MS = 200;

/** The time between beats. */
export const MAX_INTERVAL_MS = 3600000;

/** A session's lifetime. */
export const MIN_LIFETIME_MS = 1000;

/** A session's lifetime, and most other durations. */
export const MAX_LIFETIME_MS = 31622400000;

/** The time without progress after which a session is stalled. */
export const MIN_STALL_MS = 500;

/** The wait of one request. */
export const MAX_WAIT_MS = 30000;

/** The largest fence, so that every JSON parser reads fences exactly. */
export const MAX_FENCE = 9007199254740991;

/** The members that a declaration gives one channel. */
export const MAX_DECLARED_MEMBERS = 2000;

/** The fleet used when none is named. */
export const DEFAULT_FLEET = "default";

/** How long a mute lasts. */
export const MIN_MUTE_MS = 1000;

/** How long a mute lasts. */
export const MAX_MUTE_MS = 2592000000;

/** A fleet's mutes. */
export const MAX_MUTES = 256;

/** The output in one request or reply. */
export const MAX_OUTPUT_PART_BYTES = 131072;

/** A schedule's item and plan together, as JSON. */
export const MAX_TEMPLATE_BYTES = 163840;

/** A cron line. */
export const MAX_CRON_BYTES = 1024;

/** Bounds the slots of one resource. */
export const MAX_SLOTS = 10000;

/** The tokens that a fleet keeps. */
export const MAX_TOKENS = 100000;

/** A token's lifetime, if it has one. */
export const MAX_TOKEN_LIFETIME_MS = 3162240000000;

/** The links of a chain that `why` shows. The middle of a longer one is only counted. */
export const MAX_WAIT_LINKS = 24;

/** The further causes that `why` names. The rest are only counted. */
export const MAX_OTHER_CAUSES = 8;

/** The fixes that `why` offers. */
export const MAX_FIXES = 4;

/** An item's body. */
export const MAX_ITEM_BODY_BYTES = 131072;

/** The key of an item, an effect or a spend. */
export const MAX_KEY_BYTES = 512;

/** A revision. */
export const MAX_REVISION_BYTES = 256;

/** A gate's question. */
export const MAX_QUESTION_BYTES = 1024;

/** An item's result. */
export const MAX_RESULT_BYTES = 16384;

/** A handoff's progress. */
export const MAX_PROGRESS_BYTES = 32768;

/** A handoff's next step. */
export const MAX_NEXT_BYTES = 8192;

/** An item's evidence; the oldest makes way. One note may add a quarter of it. */
export const MAX_EVIDENCE_BYTES = 65536;

/** An effect's intent. */
export const MAX_INTENT_BYTES = 4096;

/** An effect's receipt. */
export const MAX_RECEIPT_BYTES = 4096;

/** A monitor's target. */
export const MAX_TARGET_BYTES = 4096;

/** What a monitor saw. */
export const MAX_OBSERVATION_BYTES = 16384;

/**
 * Bounds the keys, intents and receipts of all of an item's effects, with room set aside for each receipt still to
 * come. Beyond it, another is refused as `full`.
 */
export const MAX_EFFECTS_BYTES = 393216;

/** An item's prerequisites, of both kinds. */
export const MAX_PREREQUISITES = 500;

/** An item's effects. Another is refused as `full`. */
export const MAX_EFFECTS = 500;

/** Of one item, and of one agent outside its attempts. Another is `full`. */
export const MAX_SPENDS = 100000;

/** The items of one import, in all its parts. */
export const MAX_IMPORT_ITEMS = 20000;

/** The size of one import, in all its parts. */
export const MAX_IMPORT_BYTES = 33554432;

/** A priority, either side of zero. */
export const MAX_PRIORITY = 1000000000;

/** A budget, a cost or a spend. */
export const MAX_UNITS = 1125899906842624;

/** How many sessions may die at one item before it fails. */
export const MAX_CRASHES = 20;

/** How many sessions may sign out amid an attempt at one item, with no error, before it fails. */
export const MAX_SIGN_OUTS = 20;

/** The wait after a failure. */
export const MAX_BACKOFF_MS = 300000;

/** What the name of a fleet, an agent or a queue must match. */
export const NAME_PATTERN = /^[a-z0-9][a-z0-9_-]{0,63}$/;

export interface AcceptRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  message: MessageRef;
  /** Has the message delivered again if this session ends before it is closed. */
  requeue?: boolean | undefined;
}

export interface AcquireRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  resources: ReadonlyArray<GivenResource>;
  wait_ms?: number | undefined;
  /** Lets that many hold one resource. All of them must name the same path and the same number. */
  slots?: number | undefined;
  /** Lets any number of readers hold the resources. It authorises no write. */
  shared?: boolean | undefined;
}

/** Carries the item that was added. */
export interface AddReply {
  item: Item;
  /** Set if an item already had the key, so that nothing was added or changed. */
  existing?: boolean;
}

export interface AddRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  title: string;
  body?: string | undefined;
  queue?: Queue | undefined;
  /** Makes adding idempotent: while an item with this key is kept, that item is the answer. */
  key?: string | undefined;
  /** Higher for what goes first. Equals go in the order of their adding. */
  priority?: number | undefined;
  /** The only agent that may take it. */
  assignee?: Agent | undefined;
  /** Makes it a child of that item, which must not be finished. */
  parent?: ItemRef | undefined;
  /**
   * Makes it an item that no worker takes. It is done once it has children and all are done. It may have no lease,
   * stall or delay.
   */
  goal?: boolean | undefined;
  /** Must be done before it or anything beneath it starts, and `after_any` finished, however they ended. */
  after?: ReadonlyArray<ItemRef> | undefined;
  /** `after` must be done before it or anything beneath it starts, and `after_any` finished, however they ended. */
  after_any?: ReadonlyArray<ItemRef> | undefined;
  /** Granted in the commit that starts each attempt, and freed in the one that ends it. */
  leases?: ReadonlyArray<GivenItemLease> | undefined;
  /** Caps what it and all beneath it spend, over all attempts and agents. By default nothing does. */
  max_spend?: number | undefined;
  /** Fails an attempt that shows no progress for that long. By default nothing does. */
  stall_ms?: number | undefined;
  delay_ms?: number | undefined;
  /** Limits each attempt. By default nothing does. */
  timeout_ms?: number | undefined;
  /**
   * How many failed attempts fail the item; 5 by default. `backoff_ms` is the wait after the first, 1 s by default,
   * which doubles up to 5m.
   */
  max_failures?: number | undefined;
  /**
   * `max_failures` is how many failed attempts fail the item; 5 by default. `backoff_ms` is the wait after the first, 1
   * s by default, which doubles up to 5m.
   */
  backoff_ms?: number | undefined;
  /** What an attempt takes from its agent's budget, unless it waits or gives the item back; 1 by default. */
  cost?: number | undefined;
  /** Holds it for an operator before it starts, and `review` before it is done. */
  gate?: boolean | undefined;
  /** `gate` holds it for an operator before it starts, and `review` before it is done. */
  review?: boolean | undefined;
  revision?: Revision | undefined;
}

export interface AddTokenRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  id: TokenId;
  user: GivenTokenUser;
  /** For how long it works. With none, it works until it is revoked. */
  lifetime_ms?: number | undefined;
}

export interface AdminAddRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  title: string;
  body?: string | undefined;
  queue?: Queue | undefined;
  /** Makes adding idempotent: while an item with this key is kept, that item is the answer. */
  key?: string | undefined;
  /** Higher for what goes first. Equals go in the order of their adding. */
  priority?: number | undefined;
  /** The only agent that may take it. */
  assignee?: Agent | undefined;
  /** Makes it a child of that item, which must not be finished. */
  parent?: ItemRef | undefined;
  /**
   * Makes it an item that no worker takes. It is done once it has children and all are done. It may have no lease,
   * stall or delay.
   */
  goal?: boolean | undefined;
  /** Must be done before it or anything beneath it starts, and `after_any` finished, however they ended. */
  after?: ReadonlyArray<ItemRef> | undefined;
  /** `after` must be done before it or anything beneath it starts, and `after_any` finished, however they ended. */
  after_any?: ReadonlyArray<ItemRef> | undefined;
  /** Granted in the commit that starts each attempt, and freed in the one that ends it. */
  leases?: ReadonlyArray<GivenItemLease> | undefined;
  /** Caps what it and all beneath it spend, over all attempts and agents. By default nothing does. */
  max_spend?: number | undefined;
  /** Fails an attempt that shows no progress for that long. By default nothing does. */
  stall_ms?: number | undefined;
  delay_ms?: number | undefined;
  /** Limits each attempt. By default nothing does. */
  timeout_ms?: number | undefined;
  /**
   * How many failed attempts fail the item; 5 by default. `backoff_ms` is the wait after the first, 1 s by default,
   * which doubles up to 5m.
   */
  max_failures?: number | undefined;
  /**
   * `max_failures` is how many failed attempts fail the item; 5 by default. `backoff_ms` is the wait after the first, 1
   * s by default, which doubles up to 5m.
   */
  backoff_ms?: number | undefined;
  /** What an attempt takes from its agent's budget, unless it waits or gives the item back; 1 by default. */
  cost?: number | undefined;
  /** Holds it for an operator before it starts, and `review` before it is done. */
  gate?: boolean | undefined;
  /** `gate` holds it for an operator before it starts, and `review` before it is done. */
  review?: boolean | undefined;
  revision?: Revision | undefined;
}

export interface AdminImportRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  items: ReadonlyArray<GivenItemSpec>;
  batch?: string | undefined;
  part?: number | undefined;
  more?: boolean | undefined;
  /**
   * `goal`, in the last part, is added too, as a goal and as the parent of each item that names none. If an item has
   * its key, nothing is added.
   */
  goal?: GivenItemSpec | undefined;
}

export interface AdminPostRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  channel: Channel;
  /** Mentions a member with @name, and every member with @all. */
  text: string;
}

export interface AdminReplyRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  message: MessageRef;
  text?: string | undefined;
  /** Says that what was asked could not be done. */
  failed?: boolean | undefined;
}

/** The order's note is public. */
export interface AdminSendRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  to?: Agent | undefined;
  text: string;
  /** How long it may stay open before it raises an alarm. It defaults to 1h. */
  deadline_ms?: number | undefined;
  /** Says that it needs no answer. */
  fyi?: boolean | undefined;
  /** Says that the sender will wait for the reply and close it, so that its listeners need not be woken. */
  awaited?: boolean | undefined;
  /** Sends it to a person, and raises `operator_messaged`. "operator" is a name like any other. */
  to_operator?: boolean | undefined;
}

export interface AdminSignalRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  target: string;
  /** What the target shows now. Without one, every item that waits on the target wakes. */
  observation?: string | undefined;
}

/** The name of an identity, which outlives its sessions. */
export type Agent = string;

export interface AgentEditRequest {
  /** The one that gives the order. */
  session: GivenSessionId;
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  item: ItemRef;
  /** The item's etag, or in a resolve request the effect's. */
  if_match?: Etag | undefined;
  title?: string | undefined;
  body?: string | undefined;
  priority?: number | undefined;
  queue?: Queue | undefined;
  assignee?: Agent | undefined;
  /** Lets any agent take it. */
  unassign?: boolean | undefined;
  /** `after` and `after_any` each replace that list of prerequisites. */
  after?: ReadonlyArray<ItemRef> | undefined;
  /** `after` and `after_any` each replace that list of prerequisites. */
  after_any?: ReadonlyArray<ItemRef> | undefined;
  /** Replaces them all. It is refused while the item runs. */
  leases?: ReadonlyArray<GivenItemLease> | undefined;
  /**
   * `timeout_ms`, `stall_ms` and `max_spend` are 0 for no limit. A new timeout or stall applies from the next attempt.
   */
  timeout_ms?: number | undefined;
  /**
   * `timeout_ms`, `stall_ms` and `max_spend` are 0 for no limit. A new timeout or stall applies from the next attempt.
   */
  stall_ms?: number | undefined;
  /**
   * `timeout_ms`, `stall_ms` and `max_spend` are 0 for no limit. A new timeout or stall applies from the next attempt.
   */
  max_spend?: number | undefined;
  max_failures?: number | undefined;
  backoff_ms?: number | undefined;
  cost?: number | undefined;
}

/** The stable UUID of an agent. */
export type AgentId = string;

export interface AgentItemOrder {
  /** The one that gives the order. */
  session: GivenSessionId;
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  item: ItemRef;
  /** The item's etag, or in a resolve request the effect's. */
  if_match?: Etag | undefined;
}

export interface AgentKillRequest {
  /** The one that gives the order. */
  session: GivenSessionId;
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  /** Descends from the session, or from an earlier one at its seat. */
  target: GivenSessionId;
  /** Also kills every descendant of the target and refuses new ones. */
  tree?: boolean | undefined;
}

export interface AgentOutputRequest {
  /** The one that gives the order. */
  session: GivenSessionId;
  item: ItemRef;
  /** The number of one of the last 20, and by default of the latest. */
  attempt?: number | undefined;
  /** How many bytes of the output to pass over. */
  offset?: number | undefined;
  /** How long to wait for more, or for the end, if there is nothing after `offset`. */
  wait_ms?: number | undefined;
}

export interface AgentPauseRequest {
  /** The one that gives the order. */
  session: GivenSessionId;
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  item?: ItemRef | undefined;
  queue?: Queue | undefined;
  /** The item's etag. */
  if_match?: Etag | undefined;
}

export interface AgentsRequest {
  /** The most to list; 100 if absent. */
  limit?: number | undefined;
  page?: Page | undefined;
}

/** Tells a person that something went wrong with an agent. */
export interface Alarm {
  kind: AlarmKind;
  agent: Agent;
  session?: SessionId;
  at: Time;
  /** `about` and `detail` say what it concerns, if that is not a session, and what happened. */
  about?: string;
  /** `about` and `detail` say what it concerns, if that is not a session, and what happened. */
  detail?: string;
  /** That of the command whose failure it tells of, if there was one. */
  exit_code?: number;
  /** When its cause was gone, for the kinds that stand until then. */
  cleared_at?: Time;
  /** Counts the alarms of this agent and kind held back between the last one and this. */
  suppressed: number;
  /**
   * Counts those held back since `at`, and `held_back` names them. They are in the facts that follow alarm.raised,
   * whose `at` is still that of the alarm that was raised.
   */
  since?: number;
  /**
   * `since` counts those held back since `at`, and `held_back` names them. They are in the facts that follow
   * alarm.raised, whose `at` is still that of the alarm that was raised.
   */
  held_back?: HeldBack;
}

/** What an alarm is about. Clients must accept kinds that they do not know. */
export type AlarmKind =
  | "agent_absent"
  | "message_unanswered"
  | "operator_messaged"
  | "schedule_refused"
  | "agent_session_silent"
  | "agent_session_failed"
  | "agent_stalled"
  | "work_failed"
  | "budget_low"
  | "budget_exhausted"
  | "goal_stuck"
  | "spend_capped"
  | "gate_waiting"
  | "effect_unknown"
  | "monitor_unattended"
  | "queue_unserved"
  | "agent_blocked"
  | (string & {});

/** Stands for any number of alarms, in bounded space. */
export interface AlarmSummary {
  fleet: string;
  count: number;
  kinds: { [key: string]: number };
  /** The first ten, and the first of each other kind. Beyond seventeen in all, repeats of a kind give way. */
  sample: Array<Alarm>;
  /** Counts the alarms, beside these, that were held back by dedupe windows which have now ended. */
  repeats?: number;
  /** The first ten of those windows, and the first of each other kind. */
  held_back?: Array<HeldBack>;
  /** Counts the alarms, beside these, whose notifications the receiver refused. */
  set_aside?: number;
  /** Counts the alarms, beside these, that were held back by mutes which have now ended. */
  muted?: number;
  /** Says that the ledger was trimmed of facts that notify had not read, so there may have been more. */
  incomplete?: boolean;
}

/** Carries the latest alarms, newest first. */
export interface Alarms {
  alarms: Array<Alarm>;
  /** Has the latest dedupe windows that held something back and have ended, newest first. */
  held_back?: Array<HeldBack>;
  stale: boolean;
}

export interface AlarmsRequest {
  /** The most to list; 100 if absent. */
  limit?: number | undefined;
}

/** A session that another descends from. Its agent and seat are empty if the fleet did not know that session. */
export interface Ancestor {
  session: SessionId;
  agent?: Agent;
  seat?: Seat;
}

export interface AppendOutputRequest {
  /** The one that gives the order. */
  session: GivenSessionId;
  item: GivenItemId;
  fence: Fence;
  /**
   * How many bytes the attempt printed before these. Any that are stored already stay as they are, and a writer that
   * has fallen behind may leave some out.
   */
  offset: number;
  /** At most 128KiB, in base64. */
  data: string;
}

/** The state of the key that tells of an apply. */
export interface Applied {
  owner: Owner;
  /** Counts the entries that it adds, changes or removes. */
  differences: number;
}

/** Says how the fleet differed from a declaration. It is empty for a part that has More. */
export interface ApplyReply {
  differences: Array<Difference>;
  /** Counts the differences that are not listed: those that do not fit, or all of them if the request is a repeat. */
  omitted?: number;
  /** Counts the declared schedules that stay paused. */
  paused?: number;
}

/**
 * If one entry is at fault, the refusal's Index says which. Entries that do not fit in one request go in several, as
 * those of an import do.
 */
export interface ApplyRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  owner: Owner;
  entries: ReadonlyArray<GivenDeclared>;
  /** Asks for the differences, and changes nothing. */
  check?: boolean | undefined;
  batch?: string | undefined;
  part?: number | undefined;
  more?: boolean | undefined;
}

export interface ApproveRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  item: ItemRef;
  /** The item's etag, or in a resolve request the effect's. */
  if_match?: Etag | undefined;
  /** Makes it a conflict if the gate is about another. */
  revision?: Revision | undefined;
}

/** One session's turn at an item. */
export interface Attempt {
  /** Counts an item's attempts from 1. */
  number: number;
  /** Higher than that of every earlier attempt at any item. */
  fence: Fence;
  agent: Agent;
  session: SessionId;
  started_at: Time;
  deadline?: Time;
  /** Its item's as it began. */
  stall_ms?: number;
  /** The units that were counted against it. */
  spent?: number;
  ended_at?: Time;
  outcome?: Outcome;
  note?: string;
}

export interface AwaitRequest {
  item: ItemRef;
  wait_ms?: number | undefined;
  /** The one that waits, if any does. Only `query.why` uses it, and takes it on trust. */
  session?: GivenSessionId | undefined;
}

/** Says that a beat was counted. */
export interface BeatReply {
  live: true;
  /** Lists those of the beat's fences that the session does not hold. */
  lost?: Array<Fence>;
  /** Set if the beat's status or note is not yet in the ledger, and may be lost. Send it again. */
  pending?: boolean;
  /** Set once an operator has asked the session to stop and sign out. */
  retiring?: Retirement;
}

/** An absent status or note is left as it is. */
export interface BeatRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  status?: Status | undefined;
  note?: string | undefined;
  fences?: ReadonlyArray<Fence> | undefined;
  /** Says that the session has made some since its last beat. So does a status or a note. */
  progress?: boolean | undefined;
}

/** The action may be taken only if that effect is open; otherwise it is committed. */
export interface BeginRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  item: GivenItemId;
  fence: Fence;
  key: string;
  /** Says what the action is. The same key with another is a conflict. */
  intent?: string | undefined;
}

/**
 * The exact cause of a wait for which an obstacle is only the nearest word: prerequisites for children and for a lease,
 * and operator for a pause and for a budget. Clients must accept causes that they do not know.
 */
export type Blocker = "children" | "pause" | "budget" | "lease" | (string & {});

/** One item of a tree. */
export interface Branch {
  id: ItemId;
  parent?: ItemId;
  /** 0 for an item at the top of this tree. */
  depth: number;
  key?: string;
  title: string;
  /** Set if no worker takes it. It is done once it has children and all are done. */
  goal?: boolean;
  state: ItemState;
  waiting_for?: Obstacle;
  blocked_by?: Blocker;
  /**
   * Set while it waits for its children, something beneath it has failed or was cancelled, and nothing else there can
   * run without a person. `query.await` also sets it for an item that is stranded by a prerequisite.
   */
  stuck?: boolean;
  /** Set if it is done without having been completed. */
  skipped?: boolean;
  /** `why` and Next tell a person why it is in its state, and the next legal step. Facts have neither. */
  why?: string;
  /** The agent of its last attempt, and `tries` is how many there have been. */
  worker?: Agent;
  /** `worker` is the agent of its last attempt, and `tries` is how many there have been. */
  tries: number;
  /** How long its last 20 attempts ran, and `spent` what all of its attempts spent. */
  time_ms: number;
  /** `time_ms` is how long its last 20 attempts ran, and `spent` what all of its attempts spent. */
  spent: number;
  /** `total_time_ms` and `total_spent` are those of it and all beneath it. */
  total_time_ms: number;
  /** `total_time_ms` and `total_spent` are those of it and all beneath it. */
  total_spent: number;
  max_spend?: number;
  /** Counts all that is beneath it, and `done_beneath` those of them that are done. */
  beneath?: number;
  /** `beneath` counts all that is beneath it, and `done_beneath` those of them that are done. */
  done_beneath?: number;
  /**
   * Lists the prerequisites that must be done, and Needs those of them that are not. With more than 16, it gets no new
   * fact until the last is, so its last fact may name some that are.
   */
  after?: Array<ItemId>;
  /**
   * Lists the prerequisites that need only be finished. The replies to queries count those that are not among its
   * needs.
   */
  after_any?: Array<ItemId>;
  added_at?: Time;
  /** When the first of its last 20 attempts began. */
  started_at?: Time;
  finished_at?: Time;
}

/** How many units an agent may spend in each window. What a unit is, the operator decides. */
export interface Budget {
  agent: Agent;
  units: number;
  window_ms: number;
  spent: number;
  level: BudgetLevel;
  /** Set if the agent's attempts are stopped, as no failure, while it is exhausted. */
  hard?: boolean;
  owner?: Owner;
  /** When this window ends and the next begins. */
  resets_at: Time;
  /** Only in the reply to `query.budgets`. */
  etag?: Etag;
}

/** How much of a budget is used. */
export type BudgetLevel = "ok" | "low" | "exhausted";

/** Carries an agent's budget, if it has one. */
export interface BudgetReply {
  budget?: Budget;
}

/** What is spent in the present window stays spent. */
export interface BudgetRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  agent: Agent;
  /** Required, unless `remove` is set. */
  units?: number | undefined;
  /** Defaults to the one that the agent has, or else a day. */
  window_ms?: number | undefined;
  /** Defaults to what the agent has, or else false. */
  hard?: boolean | undefined;
  remove?: boolean | undefined;
  /** The etag of the agent's present budget. */
  if_match?: Etag | undefined;
}

/** Carries budgets in the order of their agents' names. */
export interface Budgets {
  budgets: Array<Budget>;
  next_page?: Page;
}

export interface BudgetsRequest {
  agent?: Agent | undefined;
  page?: Page | undefined;
}

export interface CancelRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  resources: ReadonlyArray<GivenResource>;
  /** Withdraws a wait but frees no lease, so that no late copy can free a newer one. */
  wait_only?: boolean | undefined;
}

/** Carries the facts after a cursor, in order and with none left out. */
export interface Changes {
  cursor: Cursor;
  stale: boolean;
  facts: Array<Fact>;
  /** Set if later facts are already waiting. */
  more?: boolean;
  /**
   * The cursor that it goes on from, if the request follows and there is one. If that is not the last reply's, one was
   * lost: ask again.
   */
  after?: Cursor;
  /** Set if another reply will come by the end of the request's wait. */
  continues?: boolean;
}

export interface ChangesRequest {
  cursor?: Cursor | undefined;
  /** `last`, in place of `cursor`, starts that many facts before the newest, or at the oldest that is kept. */
  last?: number | undefined;
  wait_ms?: number | undefined;
  /**
   * Lets the mesh go on answering this request as more facts come, until a reply says that no other will. It is for a
   * client that subscribes to its reply subject.
   */
  follow?: boolean | undefined;
  /**
   * `since`, in place of `cursor`, starts at the first fact that is kept of that time or later, or else after the
   * newest.
   */
  since?: Time | undefined;
}

/** The name of a channel. It follows the rule for agents' names. */
export type Channel = string;

/** What a channel's posts and members do not say of it. A channel lasts while it has either. */
export interface ChannelState {
  name: Channel;
  /** The number of its last post when it last had none left. */
  emptied?: number;
  /** The revision of the lineup that its members were last made to match. */
  lineup?: Fence;
}

/** What a list says of a channel. */
export interface ChannelSummary {
  name: Channel;
  /** The fleet file that declares it, if one does. */
  owner?: Owner;
  /** Has the first of its members by name, and `member_count` counts them all. */
  members: Array<Agent>;
  /** `members` has the first of its members by name, and `member_count` counts them all. */
  member_count: number;
  /** Counts those that it keeps, and `last_post_at` is when the newest was written. */
  posts: number;
  /** `posts` counts those that it keeps, and `last_post_at` is when the newest was written. */
  last_post_at?: Time;
  /**
   * Set if the query's agent, or else the one that asks, is a member. `unread` counts the posts that wait for it, and
   * `lost` those that aged out unread since it was last told.
   */
  joined?: boolean;
  /**
   * `joined` is set if the query's agent, or else the one that asks, is a member. `unread` counts the posts that wait
   * for it, and `lost` those that aged out unread since it was last told.
   */
  unread?: number;
  /**
   * `joined` is set if the query's agent, or else the one that asks, is a member. `unread` counts the posts that wait
   * for it, and `lost` those that aged out unread since it was last told.
   */
  lost?: number;
}

/** Carries channels, by name. */
export interface Channels {
  channels: Array<ChannelSummary>;
  next_page?: Page;
}

export interface ChannelsQuery {
  /** Narrows the list to the channels that it is a member of. */
  agent?: Agent | undefined;
  page?: Page | undefined;
}

/**
 * An agent's standing responsibility for a resource. It outlives sessions, keeps other agents out, and authorises no
 * write.
 */
export interface Claim {
  resource: Resource;
  agent: Agent;
  at: Time;
  etag?: Etag;
}

/** Carries the claims that were taken, dropped or revoked. */
export interface ClaimsReply {
  claims: Array<Claim>;
}

export interface CloseRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  /** Raises `agent_session_failed` unless it is zero. */
  exit_code?: number | undefined;
  note?: string | undefined;
  /** Says that the failure continues one that has had its alarm, so it raises none. */
  repeated?: boolean | undefined;
}

/** The kind of a refusal. */
export type Code =
  | "invalid"
  | "frozen"
  | "not_found"
  | "held"
  | "claimed"
  | "stale_fence"
  | "conflict"
  | "not_live"
  | "cursor_expired"
  | "too_large"
  | "full"
  | "overloaded"
  | "unavailable";

/** Carries the item that was completed, without its body. */
export interface CompleteReply {
  item: Item;
  /** The session's new attempt, if the request asked for one and got it. Without it, take as usual. */
  next?: TakeReply;
}

export interface CompleteRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  item: GivenItemId;
  fence: Fence;
  result?: string | undefined;
  /** As in a note. */
  revision?: Revision | undefined;
  /** A queue whose next item is taken in the same request, if that can be done at once. */
  take?: Queue | undefined;
}

/** Sizes a fleet's live state. */
export interface Counts {
  agents: number;
  sessions: number;
  leases: number;
  claims: number;
  records: number;
  edges: number;
}

/** An opaque position in a life of a fleet. */
export type Cursor = string;

export interface DescendantOrder {
  /** The one that gives the order. */
  session: GivenSessionId;
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  /** Descends from the session, or from an earlier one at its seat. */
  target: GivenSessionId;
}

/** One entry that did not match. */
export interface Difference {
  /** Queue, schedule, expectation, budget or channel. */
  kind: string;
  name: string;
  remedy: Remedy;
  /** Has what a change alters. */
  fields?: Array<FieldChange>;
}

/** Joins two live sessions. */
export interface Edge {
  /** Tells apart edges between the same two sessions. The edge's key is edge/<id>. */
  id: string;
  kind: EdgeKind;
  from: SessionId;
  to: SessionId;
  at: Time;
}

/** How one session relates to another. */
export type EdgeKind = "spawn" | "prompt" | "reply";

/** Carries one edge. */
export interface EdgeReply {
  edge: Edge;
  /** Set for an edge that was not kept: one from a session to itself, or to one that is not on the roster. */
  dropped?: boolean;
}

export interface EditRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  item: ItemRef;
  /** The item's etag, or in a resolve request the effect's. */
  if_match?: Etag | undefined;
  title?: string | undefined;
  body?: string | undefined;
  priority?: number | undefined;
  queue?: Queue | undefined;
  assignee?: Agent | undefined;
  /** Lets any agent take it. */
  unassign?: boolean | undefined;
  /** `after` and `after_any` each replace that list of prerequisites. */
  after?: ReadonlyArray<ItemRef> | undefined;
  /** `after` and `after_any` each replace that list of prerequisites. */
  after_any?: ReadonlyArray<ItemRef> | undefined;
  /** Replaces them all. It is refused while the item runs. */
  leases?: ReadonlyArray<GivenItemLease> | undefined;
  /**
   * `timeout_ms`, `stall_ms` and `max_spend` are 0 for no limit. A new timeout or stall applies from the next attempt.
   */
  timeout_ms?: number | undefined;
  /**
   * `timeout_ms`, `stall_ms` and `max_spend` are 0 for no limit. A new timeout or stall applies from the next attempt.
   */
  stall_ms?: number | undefined;
  /**
   * `timeout_ms`, `stall_ms` and `max_spend` are 0 for no limit. A new timeout or stall applies from the next attempt.
   */
  max_spend?: number | undefined;
  max_failures?: number | undefined;
  backoff_ms?: number | undefined;
  cost?: number | undefined;
}

/** An action outside the mesh that an item must take at most once. */
export interface Effect {
  item: ItemId;
  /** Tells it from the item's other effects. */
  key: string;
  intent?: string;
  state: EffectState;
  receipt?: string;
  /** `attempt`, `fence` and `agent` are those of the attempt that last began it. */
  attempt: number;
  /** `attempt`, `fence` and `agent` are those of the attempt that last began it. */
  fence: Fence;
  /** `attempt`, `fence` and `agent` are those of the attempt that last began it. */
  agent: Agent;
  begun_at: Time;
  settled_at?: Time;
  /** Set if an operator settled it. */
  resolved_by?: string;
  /** Only in the reply to `query.item`, and in a refusal that says that it is unknown. */
  etag?: Etag;
}

/** Carries one effect. */
export interface EffectReply {
  effect: Effect;
}

/** What is known of an outside action. */
export type EffectState = "open" | "committed" | "absent" | "unknown";

/** Says only that a request was applied. */
export type EmptyReply = object;

/** A session that has ended. */
export type EndedSession = Session;

/** A refusal. */
export interface Error {
  code: Code;
  message: string;
  /** With held and claimed. */
  holder?: object;
  /** With not_live, where known. */
  reason?: Reason;
  /** The one that stands in the way, with conflict. */
  effect?: Effect;
  /** Set, with conflict, if the agent lacks the authority. */
  denied?: boolean;
  /** The place, from 0, of the item at fault in an import. */
  index?: number;
}

/**
 * Stands for an item, an effect, a budget, a claim, a freeze, a mute or the settings as they were seen. An order that
 * gives one as its if_match is refused with `conflict` if that thing has changed since.
 */
export type Etag = string;

/** Something that an attempt found to be so, at one revision. */
export interface Evidence {
  text: string;
  revision?: Revision;
  attempt: number;
}

/** A message, and its reply if it has one. */
export interface Exchange {
  message: Letter;
  reply?: Letter;
}

export interface ExpectRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  agent: Agent;
  /** How many live sessions it should have, at the least. */
  live?: number | undefined;
  /**
   * The longest time between its successes. It succeeds when a session of it signs out with exit code 0, when it
   * completes an item, and when an item of the schedule of its name is done.
   */
  succeeds_every_ms?: number | undefined;
  /** For how long it may fall short before the alarm; a minute by default. */
  grace_ms?: number | undefined;
}

/** What is expected of an agent. */
export interface Expectation {
  agent: Agent;
  /** How many live sessions it should have, at the least. */
  live?: number;
  /**
   * The longest time between its successes. It succeeds when a session of it signs out with exit code 0, when it
   * completes an item, and when an item of the schedule of its name is done.
   */
  succeeds_every_ms?: number;
  /** For how long it may fall short before the alarm; a minute by default. */
  grace_ms: number;
  owner?: Owner;
  /** When successes were first expected, and `succeeded_at` is the last after that. */
  since?: Time;
  /** `since` is when successes were first expected, and `succeeded_at` is the last after that. */
  succeeded_at?: Time;
  /** Bookkeeping: how long the mesh had listened by the later of those. */
  counted_from_ms?: number;
}

export interface ExpectationOrder {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  agent: Agent;
}

/** Carries an expectation as an order left it. */
export interface ExpectationReply {
  expectation: Expectation;
}

/** How an expected agent is doing. */
export interface ExpectationStatus {
  agent: Agent;
  /** How many live sessions it should have, at the least. */
  live?: number;
  /**
   * The longest time between its successes. It succeeds when a session of it signs out with exit code 0, when it
   * completes an item, and when an item of the schedule of its name is done.
   */
  succeeds_every_ms?: number;
  /** For how long it may fall short before the alarm; a minute by default. */
  grace_ms: number;
  owner?: Owner;
  /** When successes were first expected, and `succeeded_at` is the last after that. */
  since?: Time;
  /** `since` is when successes were first expected, and `succeeded_at` is the last after that. */
  succeeded_at?: Time;
  /** Bookkeeping: how long the mesh had listened by the later of those. */
  counted_from_ms?: number;
  /** Counts its live sessions. */
  sessions: number;
  /** When its alarm was raised, while that stands. */
  absent_since?: Time;
  /** When the alarm comes if nothing changes. */
  alarm_at?: Time;
}

/** Carries expectations in the order of their agents' names. */
export interface Expectations {
  expectations: Array<ExpectationStatus>;
  next_page?: Page;
}

export interface ExpectationsRequest {
  page?: Page | undefined;
}

/** One change to a fleet: a key and that key's whole new state. */
export interface Fact {
  n: Fence;
  type: FactType;
  at: Time;
  key: string;
  state: unknown;
  /** Set when the key leaves live state; `state` is then its last. */
  removed?: boolean;
  agent?: Agent;
  agent_id?: AgentId;
  session?: SessionId;
  /** The service that caused the fact, if one did. */
  role?: Service;
  /** The agent that gave the order that caused it, if no operator did. */
  actor?: Agent;
  /** `by` and `note` are what was given with that order. Nothing vouches for them. */
  by?: string;
  /** `by` and `note` are what was given with that order. Nothing vouches for them. */
  note?: string;
}

/** Says what happened. Clients must accept types that they do not know. */
export type FactType = string;

export interface FailRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  item: GivenItemId;
  fence: Fence;
  note?: string | undefined;
  /** Fails the item now, whatever its limit. */
  final?: boolean | undefined;
  /** That of the command that failed, for the alarm. */
  exit_code?: number | undefined;
}

/** The number of a fact. A grant's fence is that of the fact that made it. */
export type Fence = number;

/**
 * Says whether a live session holds a lease with that fence which authorises a write to the resource. A shared lease
 * authorises none, and a slot of R only those at and beneath R/<slot>.
 */
export interface FenceReply {
  current: boolean;
}

export interface FenceRequest {
  resource: GivenResource;
  fence: Fence;
}

/** A field's value before and after, each as JSON that is cut short if it is long. One that is not set is empty. */
export interface FieldChange {
  field: string;
  from?: string;
  to?: string;
}

/** Something that an operator can do about a wait. */
export interface Fix {
  action: FixAction;
  /** Does it, in a POSIX shell. A word in capitals is for the person to replace. */
  command: string;
  /** Says what it leads to. */
  text: string;
  /** The rest name what it acts on. */
  item?: ItemId;
  agent?: Agent;
  session?: SessionId;
  resource?: Resource;
  fence?: Fence;
  queue?: Queue;
  schedule?: ScheduleName;
}

/** The kind of a fix. Clients must accept actions that they do not know. */
export type FixAction =
  | "approve"
  | "reject"
  | "retry"
  | "skip"
  | "resume"
  | "raise"
  | "resolve"
  | "add"
  | "signal"
  | "start"
  | "revoke"
  | "kill"
  | "unfreeze"
  | "message"
  | (string & {});

/** Describes a fleet and the mesh that serves it. */
export interface FleetStatus {
  life: Life;
  cursor: Cursor;
  stale: boolean;
  /** The time on the clock of the machine that answered. */
  at: Time;
  settings: Settings;
  /** Stands for `settings` in a settings request. */
  settings_etag?: Etag;
  /** Names the frozen agents and `freezes` says why, each as far as one reply allows. */
  frozen: Array<Agent>;
  /** `frozen` names the frozen agents and `freezes` says why, each as far as one reply allows. */
  freezes: Array<Freeze>;
  /** Lacks a service whose role was given up and not taken again. */
  roles: { [key: string]: RoleStatus };
  counts: Counts;
  work: WorkCounts;
  /** Absent if JetStream did not answer. */
  ledger?: LedgerStatus;
  /** For people: what is wrong, and how to mend it. */
  warnings: Array<string>;
}

/** An operator's order that an agent shall have no sessions. */
export interface Freeze {
  agent: Agent;
  at: Time;
  tree?: boolean;
  by?: string;
  note?: string;
  etag?: Etag;
}

export interface FreezeRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  agent: Agent;
  /**
   * Makes a freeze also kill every descendant and refuse new ones. An unfreeze lifts the whole freeze, with or without
   * it.
   */
  tree?: boolean | undefined;
  /** The etag of the agent's present freeze. */
  if_match?: Etag | undefined;
}

/** A question for an operator about one revision of an item. */
export interface Gate {
  stage: GateStage;
  state: GateState;
  question?: string;
  revision?: Revision;
  asked_at: Time;
  decided_at?: Time;
  by?: string;
  note?: string;
  /** Set if it is void because the title or the body changed. */
  edited?: boolean;
}

/** When a gate holds its item. */
export type GateStage = "start" | "midway" | "review";

/** Where a gate stands. */
export type GateState = "pending" | "approved" | "rejected" | "void";

/** Keeps a member's posts from its other sessions, until they are marked or the session that has them ends. */
export interface Given {
  session: SessionId;
  through?: PostExtent;
  /** `until`, if it is set, is when another session may have them anyway. */
  until?: Time;
  /** Set if the session asked with it. */
  answering?: boolean;
}

/** Describes a budget. */
export interface GivenBudgetSpec {
  agent: Agent;
  units: number;
  /** A day by default. */
  window_ms?: number | undefined;
  hard?: boolean | undefined;
}

/** Describes a channel's members. Others may join it too. */
export interface GivenChannelSpec {
  name: Channel;
  members?: ReadonlyArray<Agent> | undefined;
}

/** One entry of a declaration. It has exactly one of its fields. */
export interface GivenDeclared {
  queue?: GivenQueueSpec | undefined;
  schedule?: GivenScheduleSpec | undefined;
  expectation?: GivenExpectationSpec | undefined;
  budget?: GivenBudgetSpec | undefined;
  channel?: GivenChannelSpec | undefined;
}

/** Asks for one session to end as abandoned or expired. */
export interface GivenEnding {
  session: GivenSessionId;
  reason: "abandoned" | "expired";
  last_beat_at?: Time | undefined;
}

/** Says what is expected of an agent: Live, SucceedsEvery or both. Time counts only while the mesh is listening. */
export interface GivenExpectationSpec {
  agent: Agent;
  /** How many live sessions it should have, at the least. */
  live?: number | undefined;
  /**
   * The longest time between its successes. It succeeds when a session of it signs out with exit code 0, when it
   * completes an item, and when an item of the schedule of its name is done.
   */
  succeeds_every_ms?: number | undefined;
  /** For how long it may fall short before the alarm; a minute by default. */
  grace_ms?: number | undefined;
}

/** The UUID of an item of work. */
export type GivenItemId = string;

/**
 * A resource that each attempt at an item holds, from its start to its end. Those of one item may overlap only if they
 * are all plain, or all shared.
 */
export interface GivenItemLease {
  resource: GivenResource;
  /** Lets that many hold one resource. All of them must name the same path and the same number. */
  slots?: number | undefined;
  /** Lets any number of readers hold the resources. It authorises no write. */
  shared?: boolean | undefined;
}

/** Describes an item to add. Only the title is required. */
export interface GivenItemSpec {
  title: string;
  body?: string | undefined;
  queue?: Queue | undefined;
  /** Makes adding idempotent: while an item with this key is kept, that item is the answer. */
  key?: string | undefined;
  /** Higher for what goes first. Equals go in the order of their adding. */
  priority?: number | undefined;
  /** The only agent that may take it. */
  assignee?: Agent | undefined;
  /** Makes it a child of that item, which must not be finished. */
  parent?: ItemRef | undefined;
  /**
   * Makes it an item that no worker takes. It is done once it has children and all are done. It may have no lease,
   * stall or delay.
   */
  goal?: boolean | undefined;
  /** Must be done before it or anything beneath it starts, and `after_any` finished, however they ended. */
  after?: ReadonlyArray<ItemRef> | undefined;
  /** `after` must be done before it or anything beneath it starts, and `after_any` finished, however they ended. */
  after_any?: ReadonlyArray<ItemRef> | undefined;
  /** Granted in the commit that starts each attempt, and freed in the one that ends it. */
  leases?: ReadonlyArray<GivenItemLease> | undefined;
  /** Caps what it and all beneath it spend, over all attempts and agents. By default nothing does. */
  max_spend?: number | undefined;
  /** Fails an attempt that shows no progress for that long. By default nothing does. */
  stall_ms?: number | undefined;
  delay_ms?: number | undefined;
  /** Limits each attempt. By default nothing does. */
  timeout_ms?: number | undefined;
  /**
   * How many failed attempts fail the item; 5 by default. `backoff_ms` is the wait after the first, 1 s by default,
   * which doubles up to 5m.
   */
  max_failures?: number | undefined;
  /**
   * `max_failures` is how many failed attempts fail the item; 5 by default. `backoff_ms` is the wait after the first, 1
   * s by default, which doubles up to 5m.
   */
  backoff_ms?: number | undefined;
  /** What an attempt takes from its agent's budget, unless it waits or gives the item back; 1 by default. */
  cost?: number | undefined;
  /** Holds it for an operator before it starts, and `review` before it is done. */
  gate?: boolean | undefined;
  /** `gate` holds it for an operator before it starts, and `review` before it is done. */
  review?: boolean | undefined;
  revision?: Revision | undefined;
}

/** What a member has read of one channel. */
export interface GivenMark {
  channel: Channel;
  /** Must leave no earlier post unread, or for a mention no earlier mention. One that is read is ignored. */
  posts?: ReadonlyArray<number> | undefined;
  /** The Total of a loss. */
  told?: number | undefined;
}

/** Describes something outside the mesh for an item to wait on. */
export interface GivenMonitorSpec {
  /** Tells the observer what to look at. */
  target: string;
  /**
   * What the attempt last saw there. Without it, the first observation takes its place, and a change before that goes
   * unnoticed.
   */
  seen?: string | undefined;
  /**
   * `interval_ms`, 10 s by default, doubles with each unchanged observation up to `max_interval_ms`, by default 10
   * minutes or the interval.
   */
  interval_ms?: number | undefined;
  max_interval_ms?: number | undefined;
  /** After how long the item wakes anyway; a day by default. */
  deadline_ms?: number | undefined;
}

/** Describes a queue's policy. */
export interface GivenQueueSpec {
  name: Queue;
  /** How many of its items may run at once. By default any number may. */
  max_running?: number | undefined;
}

/**
 * Bound how much there may be, of one agent or of a whole fleet. Beyond one, a request is refused with `full`. Lowering
 * one takes nothing away. In a settings change, a field that is zero is left alone.
 */
export interface GivenQuotas {
  sessions?: number | undefined;
  /** Counts each resource of a lease. */
  leases?: number | undefined;
  claims?: number | undefined;
  /** Count against the agent that last wrote them. */
  records?: number | undefined;
  /** The requests that wait, counted apart for leases, for work and for mail. */
  waiters?: number | undefined;
  /** `items` and `messages` are those not finished or closed, and count against the agent that added or sent them. */
  items?: number | undefined;
  /** `items` and `messages` are those not finished or closed, and count against the agent that added or sent them. */
  messages?: number | undefined;
  /** The size of sessions, of records, of those items and of those messages, each counted apart. */
  bytes?: number | undefined;
  /**
   * Those whose id is remembered. They age out, so one more is `overloaded`. That takes minutes while the fleet writes
   * to its ledger, but a pause between writes counts as 10 s at most, however long it is. An agent may also have no
   * more than the fleet has left free.
   */
  requests?: number | undefined;
}

/**
 * A case-sensitive path. It covers itself and all beneath it. A request may give it in any spelling, which must fit
 * 512B once empty and "." parts are dropped.
 */
export type GivenResource = string;

/** Describes a schedule. */
export interface GivenScheduleSpec {
  name: ScheduleName;
  /** Takes no key, since the schedule gives it one: <name>@<RFC 3339 time in UTC>. */
  item: GivenItemSpec;
  /** Makes the item a goal, with these beneath it. Their keys are prefixed by the goal's and a slash. */
  plan?: ReadonlyArray<GivenItemSpec> | undefined;
  /** The five fields of a crontab line, or a word such as @daily. */
  cron?: string | undefined;
  /** The IANA name of the time zone in which `cron` is read; UTC by default. */
  zone?: string | undefined;
  /** A whole number of seconds, counted from when it was set. */
  every_ms?: number | undefined;
  overlap?: OverlapPolicy | undefined;
  missed?: MissedPolicy | undefined;
}

/** The UUID of a session. */
export type GivenSessionId = string;

/** Whom a token is for. */
export interface GivenTokenUser {
  kind: UserKind;
  /** Set for that kind alone. */
  agent?: Agent | undefined;
}

/** The reason for a verdict. */
export type Grounds = "clear" | "budget_low" | "budget_exhausted" | "frozen" | "no_work";

/** What attempts have recorded for whoever comes next. */
export interface Handoff {
  item: ItemId;
  progress?: string;
  evidence: Array<Evidence>;
  /** The one that the progress applies to. */
  revision?: Revision;
  next?: string;
  /** `attempt`, `agent` and `at` are those of the last note. */
  attempt: number;
  /** `attempt`, `agent` and `at` are those of the last note. */
  agent: Agent;
  /** `attempt`, `agent` and `at` are those of the last note. */
  at: Time;
}

/** What is kept of an alarm that was held back. Its detail is cut short. */
export interface HeldAlarm {
  at: Time;
  session?: SessionId;
  about?: string;
  detail?: string;
}

/** Stands for the alarms of one agent and kind that a dedupe window held back. */
export interface HeldBack {
  kind: AlarmKind;
  agent: Agent;
  count: number;
  /** Names the first ten things that they concern. In an alarm.suppressed fact after those ten, it is empty. */
  sample: Array<HeldAlarm>;
  /** When the window was found to have ended. It is zero until then. */
  summarized_at?: Time;
}

/** Carries an agent's sessions, live and ended, the last to start first. */
export interface History {
  sessions: Array<Session>;
  stale: boolean;
  next_page?: Page;
}

export interface HistoryRequest {
  agent: Agent;
  /** The most to list; 100 if absent. */
  limit?: number | undefined;
  page?: Page | undefined;
}

export interface HolderRequest {
  resource: GivenResource;
  page?: Page | undefined;
}

/** Carries the leases and claims that overlap a resource. */
export interface Holders {
  leases: Array<Lease>;
  claims: Array<Claim>;
  stale: boolean;
  next_page?: Page;
}

/** An agent: the name that sessions and claims belong to. */
export interface Identity {
  name: Agent;
  id: AgentId;
  created_at: Time;
  frozen?: Freeze;
  /** The last retirement of the whole agent. It does not hinder a fresh start. */
  retired?: Retirement;
}

/** Has the id of each item of an import, in order. It is empty for a part that has More. */
export interface ImportReply {
  ids: Array<ItemId>;
  /** Counts those whose key an item already had. */
  existing: number;
  /** The id of the import's goal. If that was there already, `existing_goal` is set, and there are no other ids. */
  goal?: ItemId;
  /**
   * `goal` is the id of the import's goal. If that was there already, `existing_goal` is set, and there are no other
   * ids.
   */
  existing_goal?: boolean;
}

export interface ImportRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  items: ReadonlyArray<GivenItemSpec>;
  batch?: string | undefined;
  part?: number | undefined;
  more?: boolean | undefined;
  /**
   * `goal`, in the last part, is added too, as a goal and as the parent of each item that names none. If an item has
   * its key, nothing is added.
   */
  goal?: GivenItemSpec | undefined;
}

/** Prerequisites of an item that somebody other than its adder gave it. */
export interface Imposition {
  /** Absent for an operator. */
  actor?: Agent;
  prerequisites: Array<ItemId>;
}

/** What an attempt is told of one of its item's prerequisites or children. */
export interface Input {
  id: ItemId;
  key?: string;
  title: string;
  state: ItemState;
  result?: string;
  revision?: Revision;
  skipped?: boolean;
  /** Set if its result did not fit. `query.item` has it. */
  result_omitted?: boolean;
}

/** A piece of work that outlives its workers. */
export interface Item {
  id: ItemId;
  /** Orders items by age. */
  serial: number;
  state: ItemState;
  waiting_for?: Obstacle;
  blocked_by?: Blocker;
  /** Set if what it waits for is that ancestor's: a start gate, prerequisites, a pause or a cap. */
  held_by?: ItemId;
  queue: Queue;
  title: string;
  /** Only in the replies that show one whole item. Facts keep it under a key of its own. */
  body?: string;
  /** Makes adding idempotent: while an item with this key is kept, that item is the answer. */
  key?: string;
  /** Higher for what goes first. Equals go in the order of their adding. */
  priority: number;
  /** The only agent that may take it. */
  assignee?: Agent;
  /** Makes it a child of that item, which must not be finished. */
  parent?: ItemId;
  /**
   * Lists the prerequisites that must be done, and `needs` those of them that are not. With more than 16, it gets no
   * new fact until the last is, so its last fact may name some that are.
   */
  after?: Array<ItemId>;
  /**
   * `after` lists the prerequisites that must be done, and `needs` those of them that are not. With more than 16, it
   * gets no new fact until the last is, so its last fact may name some that are.
   */
  needs?: Array<ItemId>;
  /**
   * Lists the prerequisites that need only be finished. The replies to queries count those that are not among its
   * needs.
   */
  after_any?: Array<ItemId>;
  imposed?: Array<Imposition>;
  /** Granted in the commit that starts each attempt, and freed in the one that ends it. */
  leases?: Array<ItemLease>;
  /** Fails an attempt that shows no progress for that long. By default nothing does. */
  stall_ms?: number;
  /** Caps what it and all beneath it spend, over all attempts and agents. By default nothing does. */
  max_spend?: number;
  /** The agent that set its cap, and absent if an operator did. */
  capped_by?: Agent;
  /** Limits each attempt. By default nothing does. */
  timeout_ms?: number;
  /**
   * How many failed attempts fail the item; 5 by default. `backoff_ms` is the wait after the first, 1 s by default,
   * which doubles up to 5m.
   */
  max_failures: number;
  /**
   * `max_failures` is how many failed attempts fail the item; 5 by default. `backoff_ms` is the wait after the first, 1
   * s by default, which doubles up to 5m.
   */
  backoff_ms: number;
  /** What an attempt takes from its agent's budget, unless it waits or gives the item back; 1 by default. */
  cost: number;
  /** Gate holds it for an operator before it starts, and `review` before it is done. */
  review?: boolean;
  /** Set if no worker takes it. It is done once it has children and all are done. */
  goal?: boolean;
  revision?: Revision;
  gates?: Array<Gate>;
  /** The last 20, oldest first. */
  attempts: Array<Attempt>;
  /** `failures`, `crashes` and `sign_outs` count towards their limits, from the adding or the last retry. */
  failures?: number;
  /** `failures`, `crashes` and `sign_outs` count towards their limits, from the adding or the last retry. */
  crashes?: number;
  /** `failures`, `crashes` and `sign_outs` count towards their limits, from the adding or the last retry. */
  sign_outs?: number;
  not_before?: Time;
  /** Set while the last attempt's wait for a monitor or an effect lasts. */
  awaits?: "monitor" | "effect";
  /** `paused_by` and `cancelled_by` are the agents that paused and cancelled it, and absent if an operator did. */
  paused_by?: Agent;
  /** `paused_by` and `cancelled_by` are the agents that paused and cancelled it, and absent if an operator did. */
  cancelled_by?: Agent;
  /** Counts the times that it was edited. */
  edits?: number;
  /** Set while the last attempt's wait for its children lasts. */
  awaits_children?: boolean;
  /**
   * Set while it waits for its children, something beneath it has failed or was cancelled, and nothing else there can
   * run without a person. `query.await` also sets it for an item that is stranded by a prerequisite.
   */
  stuck?: boolean;
  /** Set for a pause of its own. */
  paused?: boolean;
  /** Set if it is done without having been completed. */
  skipped?: boolean;
  /** Set if it was cancelled because its parent finished, and then a retry of that starts it again too. */
  with_parent?: boolean;
  /** Set from a restore until an operator retries the item. */
  restored?: boolean;
  /** What the attempt that completed it said, or why it failed or was cancelled. */
  result?: string;
  /** Empty if an operator added it. */
  added_by?: Agent;
  added_at: Time;
  finished_at?: Time;
  /** `why` and `next` tell a person why it is in its state, and the next legal step. Facts have neither. */
  why?: string;
  /** `why` and `next` tell a person why it is in its state, and the next legal step. Facts have neither. */
  next?: string;
  /** Only in the replies to queries. */
  etag?: Etag;
}

/** The state of the key that holds an item's body. */
export interface ItemBody {
  item: ItemId;
  body: string;
}

/** All that is known of an item. */
export interface ItemDetail {
  item: Item;
  handoff?: Handoff;
  effects: Array<Effect>;
  monitor?: Monitor;
  /** Has the prerequisites that it waits for. */
  needs: Array<Prerequisite>;
  /** Has the items that it is beneath, its parent first. */
  ancestors?: Array<ItemId>;
  /** Counts its own, and `spent` is what it and all beneath it have spent. */
  children?: number;
  /** `children` counts its own, and `spent` is what it and all beneath it have spent. */
  spent?: number;
}

/** The UUID of an item of work. */
export type ItemId = string;

/**
 * A resource that each attempt at an item holds, from its start to its end. Those of one item may overlap only if they
 * are all plain, or all shared.
 */
export interface ItemLease {
  resource: Resource;
  /** Lets that many hold one resource. All of them must name the same path and the same number. */
  slots?: number;
  /** Lets any number of readers hold the resources. It authorises no write. */
  shared?: boolean;
}

export interface ItemOrder {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  item: ItemRef;
  /** The item's etag, or in a resolve request the effect's. */
  if_match?: Etag | undefined;
}

/** Names an item by its id, by its key, or by an end of its id that no other has, of at least six characters. */
export type ItemRef = string;

/** Carries one item, without its body. */
export interface ItemReply {
  item: Item;
}

export interface ItemRequest {
  item: ItemRef;
}

/** Describes an item to add. Only the title is required. */
export interface ItemSpec {
  title: string;
  body?: string;
  queue?: Queue;
  /** Makes adding idempotent: while an item with this key is kept, that item is the answer. */
  key?: string;
  /** Higher for what goes first. Equals go in the order of their adding. */
  priority?: number;
  /** The only agent that may take it. */
  assignee?: Agent;
  /** Makes it a child of that item, which must not be finished. */
  parent?: ItemRef;
  /**
   * Makes it an item that no worker takes. It is done once it has children and all are done. It may have no lease,
   * stall or delay.
   */
  goal?: boolean;
  /** Must be done before it or anything beneath it starts, and `after_any` finished, however they ended. */
  after?: Array<ItemRef>;
  /** `after` must be done before it or anything beneath it starts, and `after_any` finished, however they ended. */
  after_any?: Array<ItemRef>;
  /** Granted in the commit that starts each attempt, and freed in the one that ends it. */
  leases?: Array<ItemLease>;
  /** Caps what it and all beneath it spend, over all attempts and agents. By default nothing does. */
  max_spend?: number;
  /** Fails an attempt that shows no progress for that long. By default nothing does. */
  stall_ms?: number;
  delay_ms?: number;
  /** Limits each attempt. By default nothing does. */
  timeout_ms?: number;
  /**
   * How many failed attempts fail the item; 5 by default. `backoff_ms` is the wait after the first, 1 s by default,
   * which doubles up to 5m.
   */
  max_failures?: number;
  /**
   * `max_failures` is how many failed attempts fail the item; 5 by default. `backoff_ms` is the wait after the first, 1
   * s by default, which doubles up to 5m.
   */
  backoff_ms?: number;
  /** What an attempt takes from its agent's budget, unless it waits or gives the item back; 1 by default. */
  cost?: number;
  /** Holds it for an operator before it starts, and `review` before it is done. */
  gate?: boolean;
  /** `gate` holds it for an operator before it starts, and `review` before it is done. */
  review?: boolean;
  revision?: Revision;
}

/** Where an item stands. */
export type ItemState = "ready" | "running" | "waiting" | "done" | "failed" | "cancelled";

/** Carries items without their bodies, oldest first unless the request says otherwise. */
export interface Items {
  items: Array<Item>;
  next_page?: Page;
  /** Counts those of all pages, if the request is for the newest first. */
  total?: number;
}

/** Each field that is set narrows the list. */
export interface ItemsRequest {
  queue?: Queue | undefined;
  states?: ReadonlyArray<ItemState> | undefined;
  waiting_for?: Obstacle | undefined;
  blocked_by?: Blocker | undefined;
  /** Leaves out those that wait for an ancestor's gate, prerequisites, pause or cap. */
  own?: boolean | undefined;
  /** Keeps the children of that item. */
  parent?: ItemRef | undefined;
  /** Keeps those that are, and `restored` those that a restore holds. */
  stuck?: boolean | undefined;
  /** `stuck` keeps those that are, and `restored` those that a restore holds. */
  restored?: boolean | undefined;
  /** Keeps those that are assigned to it, or whose last attempt was its. */
  agent?: Agent | undefined;
  /** Keeps those with an unknown effect. */
  unknown?: boolean | undefined;
  /** The most to list; 100 if absent. */
  limit?: number | undefined;
  page?: Page | undefined;
  /**
   * Keeps those that have each of its words in their title or key, in any letter case. A word of six characters or more
   * may be in their id instead.
   */
  search?: string | undefined;
  /** Keeps those that have one of these whole ids. */
  ids?: ReadonlyArray<GivenItemId> | undefined;
  /**
   * Lists first those that were last added or finished. Its pages go by position, so a change between two of them may
   * repeat an item or leave one out.
   */
  newest?: boolean | undefined;
  /** `offset`, in place of `page` and only with `newest`, leaves out that many from the start. */
  offset?: number | undefined;
}

export interface KillRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  session: GivenSessionId;
  /** Also kills every descendant and refuses new ones. */
  tree?: boolean | undefined;
}

/** An agent that the fleet remembers. It is forgotten once it has been unused for as long as history is kept. */
export interface KnownAgent {
  name: Agent;
  created_at: Time;
  frozen?: boolean;
  /** Counts its live sessions. */
  live: number;
  /**
   * `ended_at`, `reason` and `exit_code` are those of its last session to end, as far as they are known. A restore
   * keeps only recent endings, and an older version's checkpoint only the time of the others.
   */
  ended_at?: Time;
  /**
   * `ended_at`, `reason` and `exit_code` are those of its last session to end, as far as they are known. A restore
   * keeps only recent endings, and an older version's checkpoint only the time of the others.
   */
  reason?: Reason;
  /**
   * `ended_at`, `reason` and `exit_code` are those of its last session to end, as far as they are known. A restore
   * keeps only recent endings, and an older version's checkpoint only the time of the others.
   */
  exit_code?: number;
}

/** Carries one page of agents. */
export interface KnownAgents {
  agents: Array<KnownAgent>;
  stale: boolean;
  next_page?: Page;
}

/** A session's hold on resources. It is exclusive unless it has slots or is shared. */
export interface Lease {
  fence: Fence;
  resources: Array<Resource>;
  agent: Agent;
  session: SessionId;
  granted_at: Time;
  /** `item` and `attempt`, which is a fence, are set if it lasts exactly as long as that attempt. */
  item?: ItemId;
  attempt?: Fence;
  /** Lets that many hold one resource. All of them must name the same path and the same number. */
  slots?: number;
  /** Lets any number of readers hold the resources. It authorises no write. */
  shared?: boolean;
  /** Which of the slots it holds, from 0. It is set exactly if `slots` is. */
  slot?: number;
}

/** Carries one lease. */
export interface LeaseReply {
  lease: Lease;
}

/** Carries the leases that a request freed. */
export interface LeasesReply {
  leases: Array<Lease>;
}

/** Describes the stream that holds a fleet's facts. */
export interface LedgerStatus {
  format: number;
  /** The number of the newest fact. */
  head: Fence;
  frames: number;
  bytes: number;
  replicas: number;
  /** Lists the members of a cluster that store it. */
  servers: Array<ServerStatus>;
}

/** A message with its text, for its sender, its recipient or the operator. */
export interface Letter {
  id: MessageId;
  /** Rises in the order of sending. */
  serial: number;
  state: MessageState;
  /** `from` and `from_session` are empty if the operator sent it, and `to` if it is for the operator. */
  from?: Agent;
  /** `from` and `from_session` are empty if the operator sent it, and `to` if it is for the operator. */
  from_session?: SessionId;
  /** `from` and `from_session` are empty if the operator sent it, and `to` if it is for the operator. */
  to?: Agent;
  /** The last that it was delivered to. Failing that, it is the one that replied, or for a reply the one that asked. */
  to_session?: SessionId;
  sent_at: Time;
  /** Set if it needs no answer, and so has no deadline. Every reply has it. */
  fyi?: boolean;
  deadline?: Time;
  /** Set when its alarm is raised. */
  overdue?: boolean;
  /** Says that the sender collects the reply. On that reply, it lasts for 5s. */
  awaited?: boolean;
  /** Makes it a reply, which takes none itself. `failed` is set on one that reports a failure. */
  reply_to?: MessageId;
  /** `reply_to` makes it a reply, which takes none itself. `failed` is set on one that reports a failure. */
  failed?: boolean;
  delivered_at?: Time;
  /** Set if an earlier session may have seen it, and even acted on it. */
  redelivery?: boolean;
  accepted_at?: Time;
  /**
   * Set while it will go back in line if the session that accepted it ends, and `requeues` counts the times that it
   * has.
   */
  requeue?: boolean;
  /**
   * `requeue` is set while it will go back in line if the session that accepted it ends, and `requeues` counts the
   * times that it has.
   */
  requeues?: number;
  closed_at?: Time;
  /** Empty unless an agent closed it. */
  closed_by?: Agent;
  reply?: MessageId;
  text: string;
}

/** Identifies one unbroken history of a fleet. A restore starts another. */
export type Life = string;

/**
 * A channel as a fleet file declares it. It is stored with the rest of an apply, and the channel's members are made to
 * match each revision once, before anything more is posted.
 */
export interface Lineup {
  name: Channel;
  members?: Array<Agent>;
  owner: Owner;
  revision: Fence;
}

export interface ListChannelsRequest {
  session: GivenSessionId;
  /** Narrows the list to the channels that it is a member of. */
  agent?: Agent | undefined;
  page?: Page | undefined;
}

export interface ListMessagesRequest {
  session: GivenSessionId;
  to?: Agent | undefined;
  from?: Agent | undefined;
  states?: ReadonlyArray<MessageState> | undefined;
  /** The most to list; 100 if absent. */
  limit?: number | undefined;
  page?: Page | undefined;
  /** Narrows it to those that were sent to the operator, other than replies. */
  to_operator?: boolean | undefined;
}

/** A session that has not ended. */
export type LiveSession = Session;

/** Tells a member of posts that aged out before it read them. */
export interface Loss {
  channel: Channel;
  /** How many it has lost since it was last told, and `total` how many since it joined. */
  count: number;
  /** `count` is how many it has lost since it was last told, and `total` how many since it joined. */
  total: number;
}

/** All of it is marked, or none. A channel that the agent has left is ignored. */
export interface MarkRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  marks: ReadonlyArray<GivenMark>;
}

/** An agent's place in a channel, which all its sessions share. */
export interface Member {
  channel: Channel;
  agent: Agent;
  joined_at: Time;
  /** Set if a fleet file names it, and so takes it out when it no longer does. */
  declared?: boolean;
  /** The post up to which none is unread, and `mention_place` that up to which none that mentions it is. */
  place: number;
  /** `place` is the post up to which none is unread, and `mention_place` that up to which none that mentions it is. */
  mention_place: number;
  /** Counts the posts after its place that are not unread: its own, and mentions that it read early. */
  skips?: number;
  /** Counts the posts up to its place that aged out unread, and `told` those of them that it knows of. */
  lost?: number;
  /** `lost` counts the posts up to its place that aged out unread, and `told` those of them that it knows of. */
  told?: number;
  /** Set while one of its sessions has posts that are not marked. */
  given?: Given;
  /** What its earlier sessions were given, and did not mark. */
  unmarked?: PostExtent;
}

export interface MemberOrder {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  channel: Channel;
  agent: Agent;
}

/** Carries a member as it joined, or as it left. */
export interface MemberReply {
  member: Member;
}

export interface MemberRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  channel: Channel;
}

/** All that anyone may know of a message, which is all but its text. */
export interface Message {
  id: MessageId;
  /** Rises in the order of sending. */
  serial: number;
  state: MessageState;
  /** `from` and `from_session` are empty if the operator sent it, and `to` if it is for the operator. */
  from?: Agent;
  /** `from` and `from_session` are empty if the operator sent it, and `to` if it is for the operator. */
  from_session?: SessionId;
  /** `from` and `from_session` are empty if the operator sent it, and `to` if it is for the operator. */
  to?: Agent;
  /** The last that it was delivered to. Failing that, it is the one that replied, or for a reply the one that asked. */
  to_session?: SessionId;
  sent_at: Time;
  /** Set if it needs no answer, and so has no deadline. Every reply has it. */
  fyi?: boolean;
  deadline?: Time;
  /** Set when its alarm is raised. */
  overdue?: boolean;
  /** Says that the sender collects the reply. On that reply, it lasts for 5s. */
  awaited?: boolean;
  /** Makes it a reply, which takes none itself. `failed` is set on one that reports a failure. */
  reply_to?: MessageId;
  /** `reply_to` makes it a reply, which takes none itself. `failed` is set on one that reports a failure. */
  failed?: boolean;
  delivered_at?: Time;
  /** Set if an earlier session may have seen it, and even acted on it. */
  redelivery?: boolean;
  accepted_at?: Time;
  /**
   * Set while it will go back in line if the session that accepted it ends, and `requeues` counts the times that it
   * has.
   */
  requeue?: boolean;
  /**
   * `requeue` is set while it will go back in line if the session that accepted it ends, and `requeues` counts the
   * times that it has.
   */
  requeues?: number;
  closed_at?: Time;
  /** Empty unless an agent closed it. */
  closed_by?: Agent;
  reply?: MessageId;
}

/** The UUID of a message. */
export type MessageId = string;

/** The order's note is public. */
export interface MessageOrder {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  message: MessageRef;
}

export interface MessageQuery {
  message: MessageRef;
  /** How long to wait for the message to be closed. */
  wait_ms?: number | undefined;
}

/** Names a message by its id, or by an end of its id that no other has. */
export type MessageRef = string;

/** Carries one message, without its text. */
export interface MessageReply {
  message: Message;
}

export interface MessageRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  message: MessageRef;
}

/** Says how far a message has come. */
export type MessageState = "pending" | "delivered" | "accepted" | "closed";

/** The state of the key whose fact has a message's text as its private part. */
export interface MessageText {
  message: MessageId;
}

/** Carries messages, oldest first, with each text cut to 200B. */
export interface Messages {
  messages: Array<Letter>;
  next_page?: Page;
}

/** Each field that is set narrows the list. */
export interface MessagesQuery {
  to?: Agent | undefined;
  from?: Agent | undefined;
  states?: ReadonlyArray<MessageState> | undefined;
  /** The most to list; 100 if absent. */
  limit?: number | undefined;
  page?: Page | undefined;
  /** Narrows it to those that were sent to the operator, other than replies. */
  to_operator?: boolean | undefined;
}

/** Says what a schedule does about the times that passed while the mesh was down. */
export type MissedPolicy = "latest" | "none";

/** An item's wait for something outside to change. Agents do the observing. */
export interface Monitor {
  item: ItemId;
  queue: Queue;
  state: MonitorState;
  target: string;
  revision?: Revision;
  /** The last good one of that revision. */
  observation?: string;
  observed_at?: Time;
  /** Counts such observations in a row. `replan` is set from the fifth on. */
  unchanged: number;
  /** `unchanged` counts such observations in a row. `replan` is set from the fifth on. */
  replan?: boolean;
  /** Says why the last read told nothing. */
  problem?: string;
  interval_ms: number;
  max_interval_ms: number;
  due_at: Time;
  deadline: Time;
  observer?: Observer;
  /** The time of the last signal that it has taken into account. */
  signal_at?: Time;
  /** Set if it is due and nobody has taken it. Facts do not have it. */
  unattended?: boolean;
}

/** Carries one monitor, or none if none was due. */
export interface MonitorReply {
  monitor?: Monitor;
}

/** Where a monitor stands. */
export type MonitorState = "watching" | "changed" | "expired" | "stopped";

/** Carries those that are watching, in the order of their items. */
export interface Monitors {
  monitors: Array<Monitor>;
  next_page?: Page;
}

export interface MonitorsRequest {
  queue?: Queue | undefined;
  page?: Page | undefined;
}

/** Keeps the alarms that are raised while it lasts out of notifications. */
export interface Mute {
  agent?: Agent;
  kind?: AlarmKind;
  at: Time;
  until: Time;
  by?: string;
  note?: string;
  /** Only in replies. */
  etag?: Etag;
}

/** Carries a mute. */
export interface MuteReply {
  mute: Mute;
}

/** It replaces any mute of the same scope. */
export interface MuteRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  agent?: Agent | undefined;
  kind?: AlarmKind | undefined;
  duration_ms: number;
  /** The etag of the mute that it replaces. */
  if_match?: Etag | undefined;
}

/** Carries the whole handoff. */
export interface NoteReply {
  handoff: Handoff;
}

export interface NoteRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  item: GivenItemId;
  fence: Fence;
  progress?: string | undefined;
  evidence?: ReadonlyArray<string> | undefined;
  /** Becomes the item's, which voids the approvals of any other. */
  revision?: Revision | undefined;
  next?: string | undefined;
}

/** The body of a webhook, in the form that Standard Webhooks recommends. */
export interface Notification {
  type: NotificationType;
  /** When it was made. A retry keeps it. */
  timestamp: Time;
  data: AlarmSummary;
}

/** Says why a notification was sent. Receivers must accept types that they do not know. */
export type NotificationType =
  | "alarms.raised"
  | "alarms.muted"
  | "alarms.held_back"
  | "alarms.set_aside"
  | "webhook.test"
  | (string & {});

export type NotifyRequest = { [key: string]: never };

/** Says where alarms go, and which are muted. */
export interface NotifyStatus {
  webhooks: Array<WebhookStatus>;
  mutes: Array<Mute>;
}

/** The session that is reading a monitor's target. */
export interface Observer {
  agent: Agent;
  session: SessionId;
  fence: Fence;
  until: Time;
}

/** What a waiting item waits for. */
export type Obstacle = "operator" | "gate" | "prerequisites" | "monitor" | "effect" | "time";

export interface OpenRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  interval_ms?: number | undefined;
  lifetime_ms?: number | undefined;
  seat?: Seat | undefined;
  parent?: GivenSessionId | undefined;
  title?: string | undefined;
  labels?: { [key: string]: string } | undefined;
  /**
   * The serial of the session that this one replaces. If that was retired, the open is refused as `not_live` with
   * `signed_out`.
   */
  follows?: Fence | undefined;
  /** After how long without progress it shows as stalled, with `agent_stalled`. By default it never does. */
  stall_ms?: number | undefined;
}

/** How an attempt ended. */
export type Outcome = "completed" | "failed" | "timed_out" | "waited" | "released" | "lost" | "cancelled";

/** What it takes for a wait to end. Clients must accept outlooks that they do not know. */
export type Outlook = "clear" | "person" | "deadlock" | (string & {});

/** A part of what an attempt printed, on both streams. It is bytes, which need not be UTF-8 or fit to show. */
export interface Output {
  item: ItemId;
  /** Absent if the item has had none. */
  attempt?: number;
  /** How many bytes came before `data`. It is more than was asked for if those between are not kept. */
  offset: number;
  /** In base64. */
  data: string;
  /** How many bytes the attempt is known to have printed. */
  size: number;
  /** Set if the attempt is over and nothing is expected after `data`. */
  ended?: boolean;
}

export interface OutputRequest {
  item: ItemRef;
  /** The number of one of the last 20, and by default of the latest. */
  attempt?: number | undefined;
  /** How many bytes of the output to pass over. */
  offset?: number | undefined;
  /** How long to wait for more, or for the end, if there is nothing after `offset`. */
  wait_ms?: number | undefined;
}

/** Says what a schedule does at a time when its last item is not finished. */
export type OverlapPolicy = "skip" | "queue";

/** The name of the fleet file that declares an entry. It follows the rule for agents' names. */
export type Owner = string;

/** An opaque position in a paged reply. */
export type Page = string;

/** Carries the item or the queue that was paused or resumed. */
export interface PauseReply {
  item?: Item;
  queue?: QueuePolicy;
}

/** It names an item or a queue. */
export interface PauseRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  item?: ItemRef | undefined;
  queue?: Queue | undefined;
  /** The item's etag. */
  if_match?: Etag | undefined;
}

/** A post with its text, for a member or the operator. */
export interface Post {
  channel: Channel;
  number: number;
  /** Empty if the operator wrote it. */
  from?: Agent;
  at: Time;
  /** Has the members that its text names as @name. `all` is set if it says @all. */
  mentioned?: Array<Agent>;
  /** `mentioned` has the members that its text names as @name. `all` is set if it says @all. */
  all?: boolean;
  /** One more than that of the post that woke its writer, and 0 if none did. */
  chain?: number;
  text: string;
  /** Set on an unread post that an earlier session may have seen, and even acted on. */
  redelivery?: boolean;
}

/** A member's posts up to one, and those that mention it up to another. */
export interface PostExtent {
  posts?: number;
  mentions?: number;
}

/** All that anyone may know of a post, which is all but its text. */
export interface PostHeader {
  channel: Channel;
  number: number;
  /** Empty if the operator wrote it. */
  from?: Agent;
  at: Time;
  /** Has the members that its text names as @name. `all` is set if it says @all. */
  mentioned?: Array<Agent>;
  /** `mentioned` has the members that its text names as @name. `all` is set if it says @all. */
  all?: boolean;
  /** One more than that of the post that woke its writer, and 0 if none did. */
  chain?: number;
}

/** Carries a post that was stored. */
export interface PostReply {
  post: PostHeader;
  /**
   * Says whom it does not reach: there is no other member, or it names an agent that is none or is frozen, or a member
   * only in code. Or it says that its chain is about to be stopped.
   */
  warning?: string;
}

export interface PostRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  channel: Channel;
  /** Mentions a member with @name, and every member with @all. */
  text: string;
}

/** Carries some of a channel's posts, oldest first. */
export interface Posts {
  posts: Array<Post>;
  /** The After that reads on from here, and `more` is set if that has posts already. */
  next?: number;
  /** `next` is the After that reads on from here, and `more` is set if that has posts already. */
  more?: boolean;
}

export interface PostsQuery {
  channel: Channel;
  /** Leaves out the posts up to that one. */
  after?: number | undefined;
  /** The most to return; 100 if absent. */
  limit?: number | undefined;
  /** Asks for the last posts, and not the first. */
  newest?: boolean | undefined;
  /** How long to wait if there is none. With it, a channel that does not exist is taken for an empty one. */
  wait_ms?: number | undefined;
}

/** An item that another waits for. */
export interface Prerequisite {
  id: ItemId;
  state: ItemState;
}

export interface PromptRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  to: GivenSessionId;
}

export interface PutRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  fence: Fence;
  resource: GivenResource;
  value: unknown;
  /** Makes the write a conflict unless the record is at that version. One that does not exist is at version 0. */
  if_version?: number | undefined;
}

/** Names the items that one kind of worker takes. It follows the rule for agents' names. */
export type Queue = string;

/** What an operator has set for a queue. */
export interface QueuePolicy {
  name: Queue;
  paused?: boolean;
  /** How many of its items may run at once, across all workers. */
  max_running?: number;
  owner?: Owner;
}

/** Carries a queue's policy. */
export interface QueueReply {
  queue: QueuePolicy;
}

export interface QueueRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  queue: Queue;
  /** 0 for no cap. */
  max_running: number;
}

/** How a queue is doing. It counts no goal, since no worker takes one. */
export interface QueueStatus {
  name: Queue;
  paused?: boolean;
  /** How many of its items may run at once, across all workers. */
  max_running?: number;
  owner?: Owner;
  ready: number;
  running: number;
  waiting: number;
  /** For how long one of its ready items has been so, at the most. */
  oldest_wait_ms?: number;
  /** That item or, while none is ready, the first that was added of those that wait. */
  oldest?: ItemId;
  /** Counts the live sessions that have one of its items, or have lately asked for one. */
  workers: number;
}

/** Carries queues in the order of their names. */
export interface Queues {
  queues: Array<QueueStatus>;
  next_page?: Page;
}

export interface QueuesRequest {
  page?: Page | undefined;
}

/**
 * Bound how much there may be, of one agent or of a whole fleet. Beyond one, a request is refused with `full`. Lowering
 * one takes nothing away. In a settings change, a field that is zero is left alone.
 */
export interface Quotas {
  sessions?: number;
  /** Counts each resource of a lease. */
  leases?: number;
  claims?: number;
  /** Count against the agent that last wrote them. */
  records?: number;
  /** The requests that wait, counted apart for leases, for work and for mail. */
  waiters?: number;
  /** `items` and `messages` are those not finished or closed, and count against the agent that added or sent them. */
  items?: number;
  /** `items` and `messages` are those not finished or closed, and count against the agent that added or sent them. */
  messages?: number;
  /** The size of sessions, of records, of those items and of those messages, each counted apart. */
  bytes?: number;
  /**
   * Those whose id is remembered. They age out, so one more is `overloaded`. That takes minutes while the fleet writes
   * to its ledger, but a pause between writes counts as 10 s at most, however long it is. An agent may also have no
   * more than the fleet has left free.
   */
  requests?: number;
}

export interface ReadPostsRequest {
  session: GivenSessionId;
  channel: Channel;
  /** Leaves out the posts up to that one. */
  after?: number | undefined;
  /** The most to return; 100 if absent. */
  limit?: number | undefined;
  /** Asks for the last posts, and not the first. */
  newest?: boolean | undefined;
  /** How long to wait if there is none. With it, a channel that does not exist is taken for an empty one. */
  wait_ms?: number | undefined;
}

/** Why a session ended. */
export type Reason = "signed_out" | "abandoned" | "expired" | "killed";

/** Empty if nothing came. */
export interface ReceiveReply {
  message?: Letter;
  /** `posts`, if the request has it, says that `agent.channel.unread` has something for this session. */
  posts?: boolean;
}

/** Until the session accepts a message, asking again returns that one. */
export interface ReceiveRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  wait_ms?: number | undefined;
  /** Ends the wait also when `agent.channel.unread` has something for this session. */
  posts?: boolean | undefined;
}

/**
 * A small value that only the holder of a lease on its resource can write. Each write adds one to its version. The
 * first is 1, or in a fleet that has removed records, one more than any of those had.
 */
export interface Record {
  resource: Resource;
  value: unknown;
  version: number;
  fence: Fence;
  agent: Agent;
  session: SessionId;
  at: Time;
}

export interface RecordOrder {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  resource: GivenResource;
  /** Makes it a conflict unless the record is at that version. */
  if_version?: number | undefined;
}

/** Carries one record. */
export interface RecordReply {
  record: Record;
  /** Only from `query.record`. */
  stale?: boolean;
}

export interface RecordRequest {
  resource: GivenResource;
}

/** Carries one page of records. */
export interface Records {
  records: Array<Record>;
  stale: boolean;
  next_page?: Page;
}

export interface RecordsRequest {
  /** Keeps the record of that resource, and those beneath it. */
  prefix?: GivenResource | undefined;
  /** The most to list; 100 if absent. */
  limit?: number | undefined;
  page?: Page | undefined;
}

export interface RejectRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  item: ItemRef;
  /** The item's etag, or in a resolve request the effect's. */
  if_match?: Etag | undefined;
  /** Makes it a conflict if the gate is about another. */
  revision?: Revision | undefined;
  /** Gives the item back to the workers. Without it the item fails. */
  rework?: boolean | undefined;
}

/** It counts as no failure. */
export interface ReleaseItemRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  item: GivenItemId;
  fence: Fence;
  note?: string | undefined;
}

export interface ReleaseRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  fence: Fence;
}

/** What makes an entry match its declaration. */
export type Remedy = "add" | "change" | "remove";

/** An order to forget an item and all beneath it. */
export interface Removal {
  item: ItemId;
  key?: string;
  title: string;
  /** Counts the items beneath it. */
  descendants?: number;
}

/** Says what was removed. No later request finds any of it. */
export interface RemovalReply {
  removal: Removal;
}

export interface RemoveRecordRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  fence: Fence;
  resource: GivenResource;
  /** Makes it a conflict unless the record is at that version. */
  if_version?: number | undefined;
}

export interface ReplyRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  message: MessageRef;
  text?: string | undefined;
  /** Says that what was asked could not be done. */
  failed?: boolean | undefined;
}

export interface ReportRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  item: GivenItemId;
  fence: Fence;
  observation?: string | undefined;
  /** The one that the observation is of, if the observer can tell. */
  revision?: Revision | undefined;
  /** Wakes the item even if the observation is the first, or unchanged. */
  final?: boolean | undefined;
  /** Says why the read failed. The other fields then mean nothing. */
  error?: string | undefined;
}

/** Makes a mutation safe to repeat. */
export type RequestId = string;

export interface ResolveRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  item: ItemRef;
  /** The item's etag, or in a resolve request the effect's. */
  if_match?: Etag | undefined;
  key: string;
  state: "committed" | "absent";
  receipt?: string | undefined;
}

/**
 * A case-sensitive path. It covers itself and all beneath it. A request may give it in any spelling, which must fit
 * 512B once empty and "." parts are dropped.
 */
export type Resource = string;

export interface ResourcesRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  resources: ReadonlyArray<GivenResource>;
}

/** It names a session or an agent. */
export interface RetireRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  /** `session`, if it has ended, stands for the live one at its seat. */
  session?: GivenSessionId | undefined;
  /** Asks all of its sessions, and also bars a successor to any that have ended. */
  agent?: Agent | undefined;
}

/** An operator's request to stop, sign out and not come back. */
export interface Retirement {
  /** The number of the first fact that recorded it. It concerns only sessions with a lower one. */
  serial: Fence;
  at: Time;
  by?: string;
  note?: string;
}

/** Names the version of whatever is being worked on, such as a commit. Muster only compares it. */
export type Revision = string;

export interface RevokeClaimRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  resource: GivenResource;
  /** The claim's etag. */
  if_match?: Etag | undefined;
}

export interface RevokeLeaseRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  fence: Fence;
}

export interface RevokeTokensRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  id?: TokenId | undefined;
  user?: GivenTokenUser | undefined;
}

/** Says which copy of a service is the one that serves. */
export interface Role {
  service: Service;
  instance: string;
  fence: Fence;
  granted_at: Time;
  /** `format`, for leases, is the newest that this copy can store. It is absent if that is the first. */
  format?: number;
}

/** Describes the latest holder of a role. */
export interface RoleStatus {
  service: Service;
  instance: string;
  fence: Fence;
  granted_at: Time;
  /** `format`, for leases, is the newest that this copy can store. It is absent if that is the first. */
  format?: number;
  /** False if the holder is not known to be renewing its role. */
  live: boolean;
  /** Counts the facts that the holder had yet to read when it last renewed. */
  lag: number;
}

/** Adds an item at each of its times. */
export interface Schedule {
  name: ScheduleName;
  /** The five fields of a crontab line, or a word such as @daily. */
  cron?: string;
  /** The IANA name of the time zone in which `cron` is read; UTC by default. */
  zone?: string;
  /** A whole number of seconds, counted from when it was set. */
  every_ms?: number;
  overlap?: OverlapPolicy;
  missed?: MissedPolicy;
  owner?: Owner;
  paused?: boolean;
  /** The time up to which it has nothing more to add. It never goes back. */
  through: Time;
  /** The latest item that it added. */
  last?: ScheduledRun;
  /** Says why its latest time added nothing. It is absent again once an item is added. */
  skipped?: SkippedTimes;
}

/** Names a schedule. It follows the rule for agents' names. */
export type ScheduleName = string;

export interface ScheduleOrder {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  name: ScheduleName;
}

/** Carries a schedule as an order left it. */
export interface ScheduleReply {
  schedule: Schedule;
  /** Has its next three times, unless it is paused or removed. */
  next: Array<Time>;
}

export interface ScheduleRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  name: ScheduleName;
  /** Takes no key, since the schedule gives it one: <name>@<RFC 3339 time in UTC>. */
  item: GivenItemSpec;
  /** Makes the item a goal, with these beneath it. Their keys are prefixed by the goal's and a slash. */
  plan?: ReadonlyArray<GivenItemSpec> | undefined;
  /** The five fields of a crontab line, or a word such as @daily. */
  cron?: string | undefined;
  /** The IANA name of the time zone in which `cron` is read; UTC by default. */
  zone?: string | undefined;
  /** A whole number of seconds, counted from when it was set. */
  every_ms?: number | undefined;
  overlap?: OverlapPolicy | undefined;
  missed?: MissedPolicy | undefined;
}

/** How a schedule is doing. */
export interface ScheduleStatus {
  name: ScheduleName;
  /** The five fields of a crontab line, or a word such as @daily. */
  cron?: string;
  /** The IANA name of the time zone in which `cron` is read; UTC by default. */
  zone?: string;
  /** A whole number of seconds, counted from when it was set. */
  every_ms?: number;
  overlap?: OverlapPolicy;
  missed?: MissedPolicy;
  owner?: Owner;
  paused?: boolean;
  /** The time up to which it has nothing more to add. It never goes back. */
  through: Time;
  /** The latest item that it added. */
  last?: ScheduledRun;
  /** Says why its latest time added nothing. It is absent again once an item is added. */
  skipped?: SkippedTimes;
  /** `title` and `queue` are its item's, and `steps` counts the items of its plan. */
  title: string;
  /** `title` and `queue` are its item's, and `steps` counts the items of its plan. */
  queue: Queue;
  /** `title` and `queue` are its item's, and `steps` counts the items of its plan. */
  steps?: number;
  /**
   * `last_state` and `waiting_for` are those of the last item that it added. `stuck` is set if that is a goal which
   * needs a person.
   */
  last_state?: ItemState;
  /**
   * `last_state` and `waiting_for` are those of the last item that it added. `stuck` is set if that is a goal which
   * needs a person.
   */
  waiting_for?: Obstacle;
  /**
   * `last_state` and `waiting_for` are those of the last item that it added. `stuck` is set if that is a goal which
   * needs a person.
   */
  stuck?: boolean;
  /** Has its next three times, unless it is paused. */
  next: Array<Time>;
}

/** An item that a schedule added. */
export interface ScheduledRun {
  /** The time in the item's key. */
  for: Time;
  item: ItemId;
  /** Absent until the item is finished. */
  outcome?: "done" | "failed" | "cancelled";
}

/** Carries schedules in the order of their names. */
export interface Schedules {
  schedules: Array<ScheduleStatus>;
  next_page?: Page;
}

export interface SchedulesRequest {
  page?: Page | undefined;
}

/** A stable name for one process across its successive sessions. */
export type Seat = string;

/** Carries a message that was stored. */
export interface SendReply {
  message: Message;
  /** Says why it may never be read: its recipient has never had a session, or is frozen. */
  warning?: string;
}

export interface SendRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  to?: Agent | undefined;
  text: string;
  /** How long it may stay open before it raises an alarm. It defaults to 1h. */
  deadline_ms?: number | undefined;
  /** Says that it needs no answer. */
  fyi?: boolean | undefined;
  /** Says that the sender will wait for the reply and close it, so that its listeners need not be woken. */
  awaited?: boolean | undefined;
  /** Sends it to a person, and raises `operator_messaged`. "operator" is a name like any other. */
  to_operator?: boolean | undefined;
}

/** Describes one server's copy of a replicated ledger. */
export interface ServerStatus {
  name: string;
  leader: boolean;
  current: boolean;
  /** Counts the operations that it is behind the leader. */
  lag: number;
}

/** Names one of the mesh's services, and the role that it holds. */
export type Service =
  | "leases"
  | "presence"
  | "sweeper"
  | "edges"
  | "snapshot"
  | "work"
  | "inbox"
  | "notify"
  | (string & {});

/** One run of an agent, from its opening to its one ending. */
export interface Session {
  id: SessionId;
  agent: Agent;
  agent_id: AgentId;
  /** The number of the fact that opened it, which orders sessions by age. */
  serial: Fence;
  status: Status;
  interval_ms: number;
  grace_ms: number;
  started_at: Time;
  expires_at: Time;
  seat?: Seat;
  parent?: SessionId;
  title?: string;
  note?: string;
  labels?: { [key: string]: string };
  /** Lists those it descends from, its parent last, whether or not they are live. Views of the roster leave it out. */
  ancestors?: Array<Ancestor>;
  /** Set once nine tenths of its lifetime have passed. */
  expiring?: boolean;
  last_beat_at?: Time;
  /** Its own limit on the time without progress. During an attempt that has one, that applies instead. */
  stall_ms?: number;
  /** Set from `stalled_at`, when it had shown no progress for that long, until it does. */
  stalled?: boolean;
  stalled_at?: Time;
  /** The fence of the attempt whose limit that was, if it was not the session's. */
  stalled_attempt?: Fence;
  /** Set once an operator has asked it to stop and sign out. */
  retiring?: Retirement;
  /** The one that it has an attempt at. Only views of the roster have it. */
  item?: ItemId;
  ended_at?: Time;
  reason?: Reason;
  exit_code?: number;
  ended_by?: string;
  end_note?: string;
  /** Set if what killed it was a freeze, which may be lifted. */
  frozen?: boolean;
}

/** The UUID of a session. */
export type SessionId = string;

/** Carries one session. */
export interface SessionReply {
  session: Session;
  /** Only from `query.session`. */
  stale?: boolean;
}

/** It names a session by Session, by Agent and Seat, or by Suffix. */
export interface SessionRequest {
  session?: GivenSessionId | undefined;
  /** `agent`, beside `session`, lets the search go on into that agent's history. */
  agent?: Agent | undefined;
  seat?: Seat | undefined;
  /** The end of an id. If several sessions match, it is a conflict. */
  suffix?: string | undefined;
}

/** Carries the sessions that a request ended, or asked to retire. */
export interface SessionsReply {
  sessions: Array<EndedSession>;
  /** Counts the sessions that it also ended, but which do not fit in one reply. */
  omitted?: number;
}

/** Counts the notifications that a webhook refused while it accepted others. They are not tried again. */
export interface SetAside {
  notifications: number;
  alarms: number;
  /** The rest is about the last of them. `id` is its webhook-id. */
  at: Time;
  error: string;
  /** The rest is about the last of them. `id` is its webhook-id. */
  id: string;
  last: Notification;
}

/** A fleet's defaults and policies. They live in its ledger, so that services cannot disagree. */
export interface Settings {
  /** `interval_ms` and `lifetime_ms` apply to sessions that ask for none. */
  interval_ms: number;
  /** `interval_ms` and `lifetime_ms` apply to sessions that ask for none. */
  lifetime_ms: number;
  /** `missed_beats` times a session's interval is its grace, which is fixed when it opens. */
  missed_beats: number;
  /** The window in which an agent raises one alarm of a kind. */
  alarm_dedupe_ms: number;
  /** How long something may wait for a person before an alarm says so. */
  patience_ms?: number;
  /** How long a prompt edge lasts. */
  edge_window_ms: number;
  /** `history_ms` and `history_bytes` bound the ledger. Live state is never trimmed. */
  history_ms: number;
  /** `history_ms` and `history_bytes` bound the ledger. Live state is never trimmed. */
  history_bytes: number;
  /** How long finished items, closed messages and posts are kept. */
  retention_ms: number;
  /** Apply to each agent, and `fleet_quotas` to all together. */
  agent_quotas: Quotas;
  /** `agent_quotas` apply to each agent, and `fleet_quotas` to all together. */
  fleet_quotas: Quotas;
}

/** Carries a fleet's settings. */
export interface SettingsReply {
  settings: Settings;
}

export interface SettingsRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  /** `interval_ms` and `lifetime_ms` apply to sessions that ask for none. */
  interval_ms?: number | undefined;
  /** `interval_ms` and `lifetime_ms` apply to sessions that ask for none. */
  lifetime_ms?: number | undefined;
  /** `missed_beats` times a session's interval is its grace, which is fixed when it opens. */
  missed_beats?: number | undefined;
  /** The window in which an agent raises one alarm of a kind. */
  alarm_dedupe_ms?: number | undefined;
  /** How long something may wait for a person before an alarm says so. */
  patience_ms?: number | undefined;
  /** How long a prompt edge lasts. */
  edge_window_ms?: number | undefined;
  /** `history_ms` and `history_bytes` bound the ledger. Live state is never trimmed. */
  history_ms?: number | undefined;
  /** `history_ms` and `history_bytes` bound the ledger. Live state is never trimmed. */
  history_bytes?: number | undefined;
  /** How long finished items, closed messages and posts are kept. */
  retention_ms?: number | undefined;
  /** Apply to each agent, and `fleet_quotas` to all together. */
  agent_quotas?: GivenQuotas | undefined;
  /** `agent_quotas` apply to each agent, and `fleet_quotas` to all together. */
  fleet_quotas?: GivenQuotas | undefined;
  /** The settings_etag of a fleet status. */
  if_match?: Etag | undefined;
}

export interface SettleRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  item: GivenItemId;
  fence: Fence;
  key: string;
  state: "committed" | "absent" | "unknown";
  receipt?: string | undefined;
  /** The etag of the effect that was read back. Another part of the attempt may have begun it since. */
  if_match?: Etag | undefined;
}

export interface ShouldRunRequest {
  agent: Agent;
  /** Also makes the answer no unless it has an item that the agent could take. */
  queue?: Queue | undefined;
}

export interface ShowMessageRequest {
  session: GivenSessionId;
  message: MessageRef;
  /** How long to wait for the message to be closed. */
  wait_ms?: number | undefined;
}

/** The last news of a target. */
export interface Signal {
  target: string;
  /** What the target shows now. Without one, every item that waits on the target wakes. */
  observation?: string;
  /** Absent if an operator sent it. */
  agent?: Agent;
  at: Time;
}

/** Carries a signal as it is kept. */
export interface SignalReply {
  signal: Signal;
  /** Counts those that were watching its target. It is 0 in the reply to a repeat. */
  monitors: number;
}

export interface SignalRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  target: string;
  /** What the target shows now. Without one, every item that waits on the target wakes. */
  observation?: string | undefined;
}

/** Why one of a schedule's times added nothing. */
export type SkipReason = "overlap" | "missed" | "refused" | (string & {});

/** A row of a schedule's times that added nothing. All that one outage missed count as one. */
export interface SkippedTimes {
  count: number;
  /** `for`, `reason` and `refusal` are those of the latest. */
  for: Time;
  /** `for`, `reason` and `refusal` are those of the latest. */
  reason: SkipReason;
  /** `for`, `reason` and `refusal` are those of the latest. */
  refusal?: string;
}

/** The roster, or one page of it. */
export interface Snapshot {
  cursor: Cursor;
  stale: boolean;
  sessions: Array<LiveSession>;
  edges: Array<Edge>;
  leases: Array<Lease>;
  claims: Array<Claim>;
  /** Counts the whole fleet's, whatever the request's agent. */
  work: WorkCounts;
  next_page?: Page;
}

export interface SnapshotRequest {
  /** With the current `cursor`, the reply waits for a change, for at most `wait_ms`. */
  cursor?: Cursor | undefined;
  wait_ms?: number | undefined;
  /** Keeps only that agent's sessions and holdings, and the edges that touch them. */
  agent?: Agent | undefined;
  page?: Page | undefined;
}

/** Units that were counted. */
export interface Spend {
  key: string;
  units: number;
  agent: Agent;
  item?: ItemId;
  attempt?: number;
  at: Time;
}

/** How much an item and all beneath it may spend, and have. */
export interface SpendCap {
  item: ItemId;
  max_spend: number;
  spent: number;
  level: BudgetLevel;
}

/** Carries a spend as it was first counted, and the asker's budget if it has one. */
export interface SpendReply {
  spend: Spend;
  budget?: Budget;
  /** The one with the least left, of those of the item and its ancestors. */
  cap?: SpendCap;
  /** Set if that cap or a hard budget is reached. Stop: any attempt is over. */
  capped?: boolean;
}

/** It records what was used, so it is not refused for being over the budget. */
export interface SpendRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  /** Makes it count once: among all attempts at the item, or with no item, for the agent. */
  key: string;
  units: number;
  item?: GivenItemId | undefined;
  fence?: Fence | undefined;
}

/** What a session says that it is doing. */
export type Status = "starting" | "idle" | "working" | "blocked" | "done";

export type StatusRequest = { [key: string]: never };

export interface SweepRequest {
  fence: Fence;
  endings: ReadonlyArray<GivenEnding>;
  /**
   * The fence of the presence whose digests showed the silence. If it is given and no longer current, nobody is
   * abandoned.
   */
  presence?: Fence | undefined;
  /** Has the reply count the endings as omitted, and list none. */
  brief?: boolean | undefined;
}

/** With no queue it takes from all. Asking again before reporting returns the same monitor. */
export interface TakeMonitorRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  queue?: Queue | undefined;
  wait_ms?: number | undefined;
}

/** Has an item, its new attempt and all that is known of it, or else only Idle. */
export interface TakeReply {
  item?: Item;
  attempt?: Attempt;
  /**
   * The time until the attempt's deadline, if it has one. It is less than the item's timeout if the reply is to a
   * repeat.
   */
  left_ms?: number;
  handoff?: Handoff;
  effects: Array<Effect>;
  /** The last that the item waited for. */
  monitor?: Monitor;
  /**
   * Has each of the item's prerequisites, and then each of its children. `inputs_omitted` counts those that did not fit
   * in 256KiB.
   */
  inputs?: Array<Input>;
  /**
   * `inputs` has each of the item's prerequisites, and then each of its children. `inputs_omitted` counts those that
   * did not fit in 256KiB.
   */
  inputs_omitted?: number;
  /** The attempt's on the item's resources, if that names any. It is absent if it has been revoked already. */
  lease?: Lease;
  /**
   * Has the rest, if one lease cannot hold them all. In order, an attempt has one for all of the plain resources, one
   * for each that has slots, and one for all that are shared.
   */
  other_leases?: Array<Lease>;
  /** The agent's, if it has one. */
  budget?: Budget;
  /** Says why nothing was taken. */
  idle?: Verdict;
}

/** A session has one attempt at a time, and asking again while it has one returns that one. */
export interface TakeRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  queue?: Queue | undefined;
  wait_ms?: number | undefined;
}

/** What a schedule adds each time. */
export interface Template {
  name: ScheduleName;
  /** Takes no key, since the schedule gives it one: <name>@<RFC 3339 time in UTC>. */
  item: ItemSpec;
  /** Makes the item a goal, with these beneath it. Their keys are prefixed by the goal's and a slash. */
  plan?: Array<ItemSpec>;
}

/** Says that a test will be sent. It is over once the webhook's last test has this serial, or a higher one. */
export interface TestReply {
  serial: number;
}

/** RFC 3339, in UTC. */
export type Time = string;

/** The record of a bearer token. It holds nothing secret. */
export interface Token {
  id: TokenId;
  user: TokenUser;
  issued_at: Time;
  expires_at?: Time;
}

/** T and the first 32 hexadecimal digits of a token's SHA-256. It is no secret. */
export type TokenId = string;

/** Carries a token's record. */
export interface TokenReply {
  token: Token;
}

/** Whom a token is for. */
export interface TokenUser {
  kind: UserKind;
  /** Set for that kind alone. */
  agent?: Agent;
}

/** Carries the records of tokens. */
export interface Tokens {
  tokens: Array<Token>;
  /** Counts those that were revoked too, but are not listed. */
  omitted?: number;
  next_page?: Page;
}

export interface TokensRequest {
  page?: Page | undefined;
}

/** Sums up the items of a tree. */
export interface Totals {
  items: number;
  states: { [key: string]: number };
  time_ms: number;
  spent: number;
  /** When the first of their attempts began, and `finished_at` when the last of them finished, if all have. */
  started_at?: Time;
  /**
   * `started_at` is when the first of their attempts began, and `finished_at` when the last of them finished, if all
   * have.
   */
  finished_at?: Time;
}

/** Carries items, each before its children, and siblings oldest first. */
export interface Tree {
  items: Array<Branch>;
  /** Of all pages. */
  totals: Totals;
  next_page?: Page;
}

export interface TreeRequest {
  item?: ItemRef | undefined;
  /** Keeps only the items at the top that are goals or have children. The totals are still of all. */
  goals?: boolean | undefined;
  /** Keeps only the items that it added, without their plans. The totals are still of all. */
  schedule?: ScheduleName | undefined;
  page?: Page | undefined;
}

/** It lifts the mute of exactly that scope, or all. */
export interface UnmuteRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  agent?: Agent | undefined;
  kind?: AlarmKind | undefined;
  all?: boolean | undefined;
  /** The mute's etag. It cannot go with `all`. */
  if_match?: Etag | undefined;
}

/** Carries unread posts, oldest first. It leaves out each channel of which another session has been given some. */
export interface Unread {
  posts: Array<Post>;
  lost?: Array<Loss>;
  /** Set if not all that was asked for fits. */
  more?: boolean;
}

/** It needs no id: until the session marks what it was given, asking again returns that. */
export interface UnreadRequest {
  session: GivenSessionId;
  /** The most to return; 100 if absent. */
  limit?: number | undefined;
  /** Asks only for those that mention the agent, however many others come before them, and for no losses. */
  mentions?: boolean | undefined;
  /** Keeps them from the agent's other sessions for as long as this one lives, and not only for 10s. */
  while_live?: boolean | undefined;
  /**
   * Says that any post wakes this session, and not only a mention. What it posts until it has marked them answers the
   * last, and counts towards 200.
   */
  answering?: boolean | undefined;
  wait_ms?: number | undefined;
}

/** Says what a credential may do. */
export type UserKind = "viewer" | "agent" | "operator" | "service";

/** Says whether an agent should start new work. */
export interface Verdict {
  run: boolean;
  reason: Grounds;
  why: string;
  /** After how long a no is worth asking about again. For a yes it is 0: ask before each piece of work. */
  ask_again_ms: number;
  budget?: Budget;
}

/** Says what one thing waits for. It names that thing, and whatever else its text speaks of. */
export interface WaitLink {
  reason: WaitReason;
  /** A sentence for a person. */
  text: string;
  item?: ItemId;
  agent?: Agent;
  session?: SessionId;
  resource?: Resource;
  queue?: Queue;
  schedule?: ScheduleName;
  /** When this began, if that is known. */
  since?: Time;
  /** Set if the mesh cannot see the wait itself, as when a session may be waiting for one that it started. */
  presumed?: boolean;
  /** Counts the links that are left out before this one. */
  omitted?: number;
}

/** The kind of a wait link. Clients must accept reasons that they do not know. */
export type WaitReason =
  | "children"
  | "childless"
  | "prerequisite"
  | "ancestor"
  | "gate"
  | "pause"
  | "cap"
  | "restore"
  | "monitor"
  | "effect"
  | "time"
  | "failed"
  | "running"
  | "done"
  | "worker"
  | "unserved"
  | "queue_full"
  | "busy"
  | "budget"
  | "lease"
  | "line"
  | "held"
  | "slots"
  | "claim"
  | "free"
  | "item"
  | "subagent"
  | "answer"
  | "blocked"
  | "stalled"
  | "work"
  | "active"
  | "frozen"
  | "absent"
  | (string & {});

/** The attempt is over unless the item is still running. */
export interface WaitRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  item: GivenItemId;
  fence: Fence;
  delay_ms?: number | undefined;
  /** A question for an operator. If that very question stands approved, the attempt goes on. */
  gate?: string | undefined;
  monitor?: GivenMonitorSpec | undefined;
  /** Waits for an operator to resolve the unknown effects. If there are none, the attempt goes on. */
  effect?: true | undefined;
  /** Waits until all of the item's children are done, or until it is stuck by a failure that is new. */
  children?: true | undefined;
  /** `revision`, as in a note, is what the gate or the monitor is about. It defaults to the item's. */
  revision?: Revision | undefined;
}

/** It is refused as soon as the attempt is over, and otherwise answered with an empty reply after Wait. */
export interface WatchRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  session: GivenSessionId;
  item: GivenItemId;
  fence: Fence;
  wait_ms?: number | undefined;
}

/** All that a fleet knows of a webhook's configuration. */
export type WebhookName = string;

export interface WebhookRequest {
  /** Makes a repeat of the request give the first result. */
  request_id?: RequestId | undefined;
  by?: string | undefined;
  note?: string | undefined;
  webhook: WebhookName;
}

/** Says how delivery to one webhook is going. */
export interface WebhookStatus {
  name: WebhookName;
  /** Set if the copy of notify that serves was not given this webhook. */
  absent?: boolean;
  /** Counts the alarms that it has yet to be told of. It stands still while the webhook is absent. */
  backlog: number;
  last_success_at?: Time;
  /** Counts the attempts since then. */
  failures: number;
  last_error?: string;
  last_error_at?: Time;
  retry_at?: Time;
  last_test?: WebhookTest;
  set_aside?: SetAside;
  /** Says why what it accepts may reach nobody. */
  warning?: string;
}

/** The outcome of a test notification. */
export interface WebhookTest {
  serial: number;
  at: Time;
  error?: string;
}

/** The account of one wait. Of several chains it has the shortest of those with the worst outlook. */
export interface Why {
  outlook: Outlook;
  /** Begins with what was asked about, and ends with the cause. */
  chain: Array<WaitLink>;
  /** `cycle`, in a deadlock, is the number of the link that the last one waits for. The first is number 1. */
  cycle?: number;
  /** What would free it, or hurry it. Any one will do, and the likeliest comes first. */
  fixes: Array<Fix>;
  /**
   * `held_up`, if a person is needed, is a chain that ends at what was asked about. It begins with the farthest goal,
   * or else item or session, that waits for that.
   */
  held_up?: Array<WaitLink>;
  /** Further causes that it waits for a person to remove, and `more_others` counts those left out. */
  others?: Array<WaitLink>;
  /** `others` are further causes that it waits for a person to remove, and `more_others` counts those left out. */
  more_others?: number;
  /** Set if there was more than could be followed, so that the outlook may be worse. */
  partial?: boolean;
}

/** It names an item, an agent or a resource. */
export interface WhyRequest {
  item?: ItemRef | undefined;
  agent?: Agent | undefined;
  resource?: GivenResource | undefined;
}

/** Sizes a fleet's work. Finished items count until they age out. */
export interface WorkCounts {
  ready: number;
  running: number;
  waiting: number;
  done: number;
  failed: number;
  cancelled: number;
  /** Counts the items that wait at one of their own. */
  gates: number;
  unknown_effects: number;
}
