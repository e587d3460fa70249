/// <reference lib="es2022.error" preserve="true" />
/// <reference lib="esnext.disposable" preserve="true" />

export type { Attempt, ItemSpec, Note, Wait } from "./attempt.js";
export { type AgentCallOptions, type Client, connect } from "./client.js";
export type { EffectOptions, Perform, ReadBack } from "./effect.js";
export {
  ClaimedError,
  ClosedError,
  ConflictError,
  CursorExpiredError,
  DeniedError,
  type ErrorCode,
  FrozenError,
  FullError,
  HeldError,
  InvalidError,
  type Loss,
  LostError,
  MusterError,
  NotFoundError,
  NotLiveError,
  NotStartedError,
  OverloadedError,
  PermanentError,
  RetiredError,
  StaleFenceError,
  TooLargeError,
  UnavailableError,
} from "./errors.js";
export * as wire from "./generated/wire.js";
export type { Lease, PutOptions } from "./lease.js";
export type { AcceptOptions, ReplyOptions, SendOptions } from "./mail.js";
export type { AcquireOptions, CloseOptions, ConnectOptions, OpenOptions } from "./options.js";
export type { AgentEndpoint, Endpoint, ReplyOf, RequestOf, SessionEndpoint, SessionRequestOf } from "./request.js";
export type { Session } from "./session.js";
export type { CallOptions } from "./signals.js";
export type { Handler } from "./work.js";
