import type * as wire from "./generated/wire.js";

/** The mesh's codes, and those of the SDK. */
export type ErrorCode = wire.Code | "denied" | "lost" | "retired" | "closed";

/** The base of every error that the SDK makes. */
export abstract class MusterError extends Error {
  override readonly name: string = this.constructor.name;
  abstract readonly code: ErrorCode;
  /** The mesh's refusal as it came, if this is one. */
  declare readonly refusal?: wire.Error;
}

/** The request is malformed. The message names the cause. */
export class InvalidError extends MusterError {
  readonly code = "invalid";
}

/** The agent is frozen, or an ancestor was killed or frozen with its tree. */
export class FrozenError extends MusterError {
  readonly code = "frozen";
}

/** There is no such thing. */
export class NotFoundError extends MusterError {
  readonly code = "not_found";
}

/** The fence is not that of a current grant which allows this. */
export class StaleFenceError extends MusterError {
  readonly code = "stale_fence";
}

/** The cursor is from another life of the fleet, or its facts are trimmed. Take a new snapshot. */
export class CursorExpiredError extends MusterError {
  readonly code = "cursor_expired";
}

/** A text or a list is over its limit. */
export class TooLargeError extends MusterError {
  readonly code = "too_large";
}

/** There are as many of something as there may be. */
export class FullError extends MusterError {
  readonly code = "full";
}

/** The mesh was too busy for as long as the SDK tried. Nothing was changed. */
export class OverloadedError extends MusterError {
  readonly code = "overloaded";
}

/** The mesh gave no answer in time. A change may or may not have been made. */
export class UnavailableError extends MusterError {
  readonly code = "unavailable";
}

/** The server refused the credentials or what was asked with them, or the agent lacks the authority for an order. */
export class DeniedError extends MusterError {
  readonly code = "denied";
}

/** An operator asked the session to stop. Close it, and open no other. */
export class RetiredError extends MusterError {
  readonly code = "retired";
}

/** This program itself closed the client or the session, released the lease or ended the attempt. */
export class ClosedError extends MusterError {
  readonly code = "closed";
}

/** A lease is in the way. */
export class HeldError extends MusterError {
  readonly code = "held";

  /** That lease. It is absent only if another task of this session is still asking for it. */
  get holder(): wire.Lease | undefined {
    return this.refusal?.holder as wire.Lease | undefined;
  }
}

/** Another agent's claim is in the way. */
export class ClaimedError extends MusterError {
  readonly code = "claimed";

  get holder(): wire.Claim | undefined {
    return this.refusal?.holder as wire.Claim | undefined;
  }
}

/** The state of things forbids it. */
export class ConflictError extends MusterError {
  readonly code = "conflict";

  /** The effect that is in the way, if one is. */
  get effect(): wire.Effect | undefined {
    return this.refusal?.effect;
  }
}

/** The session has ended, and nothing revives it. */
export class NotLiveError extends MusterError {
  readonly code = "not_live";

  /** Why it ended, if that is known. */
  get reason(): wire.Reason | undefined {
    return this.refusal?.reason;
  }
}

/**
 * Why a lease or an attempt was lost.
 *
 * - `lapsed`: no beat was answered in time, or the session's lifetime is all but over.
 * - `revoked`: the mesh took it away, as when an item is cancelled.
 * - `session_ended`: the error's `cause` says how.
 * - `timed_out`, `capped`: the attempt reached its item's time limit, or a limit on spending.
 */
export type Loss = "lapsed" | "revoked" | "session_ended" | "timed_out" | "capped";

/** A lease or an attempt can no longer be trusted. Stop what it protects. */
export class LostError extends MusterError {
  readonly code = "lost";
  readonly why: Loss;

  constructor(why: Loss, message: string, options?: ErrorOptions) {
    super(message, options);
    this.why = why;
  }
}

/** Throw it from a handler of work to fail the item at once, since trying again cannot help. */
export class PermanentError extends Error {
  override readonly name = "PermanentError";
}

/** Throw it from an effect's action that is certain to have done nothing, so that it may be performed again. */
export class NotStartedError extends Error {
  override readonly name = "NotStartedError";
}

const BY_CODE: { [Code in wire.Code]: new (message: string) => MusterError & { code: Code } } = {
  invalid: InvalidError,
  frozen: FrozenError,
  not_found: NotFoundError,
  held: HeldError,
  claimed: ClaimedError,
  stale_fence: StaleFenceError,
  conflict: ConflictError,
  not_live: NotLiveError,
  cursor_expired: CursorExpiredError,
  too_large: TooLargeError,
  full: FullError,
  overloaded: OverloadedError,
  unavailable: UnavailableError,
};

/** Returns the error for a refusal. */
export function refused(refusal: wire.Error): MusterError {
  const Class = refusal.denied ? DeniedError : BY_CODE[refusal.code];
  const error: MusterError = new Class(refusal.message);
  Object.assign(error, { refusal });
  return error;
}

/** Says whether asking again might change the answer. */
export function isPassing(error: unknown): error is UnavailableError | OverloadedError {
  return error instanceof UnavailableError || error instanceof OverloadedError;
}
