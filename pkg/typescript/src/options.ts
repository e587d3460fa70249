import type { CallOptions } from "./signals.js";

/** Which fleet to connect to. Without any of it, that is the environment's, and then a mesh on this machine. */
export interface ConnectOptions extends CallOptions {
  /** A NATS URL, or several with commas. It defaults to $NATS_URL. */
  server?: string | undefined;
  /** It defaults to $MUSTER_FLEET, and then to "default". */
  fleet?: string | undefined;
  /** The path of a NATS credentials file. It defaults to $NATS_CREDS. */
  creds?: string | undefined;
  /** The path of the authority that signed the server's certificate. It defaults to $NATS_CA, then the system's. */
  ca?: string | undefined;
  /** The path of the client's certificate. It defaults to $NATS_CERT. */
  cert?: string | undefined;
  /** The path of that certificate's key. It defaults to $NATS_KEY. */
  key?: string | undefined;
  /** What the subjects of replies start with. It defaults to $MUSTER_INBOX_PREFIX, then to what `creds` allow. */
  inboxPrefix?: string | undefined;
}

/** How to open a session. */
export interface OpenOptions extends CallOptions {
  /** The time between beats. The grace is a multiple of it. It defaults to the fleet's setting. */
  intervalMs?: number | undefined;
  /** When the session expires, whatever it does. It defaults to the fleet's setting. */
  lifetimeMs?: number | undefined;
  /** After how long without progress, a status or a note it shows as stalled. By default it never does. */
  stallMs?: number | undefined;
  /** A stable name for this process across its successive sessions. */
  seat?: string | undefined;
  /** The id of the session that started this one. */
  parent?: string | undefined;
  title?: string | undefined;
  labels?: Readonly<Record<string, string>> | undefined;
  /** The session that this one replaces. If that or its agent was retired, opening rejects with RetiredError. */
  follows?: { readonly info: { readonly serial: number } } | undefined;
}

/** How to close a session. */
export interface CloseOptions extends CallOptions {
  /** Any but 0 raises an alarm, and counts as a crash of the session's attempt. */
  exitCode?: number | undefined;
  note?: string | undefined;
}

/** How to acquire a lease. */
export interface AcquireOptions extends CallOptions {
  /** How long to wait in line: 0 by default, or Infinity. Only `signal` cuts short the wait for a mesh that is down. */
  waitMs?: number | undefined;
  /** Takes one of so many slots of one resource. */
  slots?: number | undefined;
  /** Takes a reader's lease, which any number may hold and which authorises no write. */
  shared?: boolean | undefined;
}
