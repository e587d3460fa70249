import { Acquirer } from "./acquirer.js";
import type { Actor } from "./actor.js";
import { Attempt, type ItemSpec } from "./attempt.js";
import { RETRY_FOR_MS } from "./caller.js";
import { now } from "./clock.js";
import { reportCrash } from "./crash.js";
import { ClosedError, InvalidError, NotLiveError, UnavailableError } from "./errors.js";
import * as wire from "./generated/wire.js";
import type { Lease } from "./lease.js";
import { Mail } from "./mail.js";
import type { AcquireOptions, CloseOptions } from "./options.js";
import { Presence } from "./presence.js";
import type { ReplyOf, SessionEndpoint, SessionRequestOf } from "./request.js";
import { abortable, type CallOptions } from "./signals.js";
import { Taker } from "./taker.js";
import { cut, quote } from "./text.js";
import { type Handler, work } from "./work.js";

/** A live session. It beats by itself, for as long as the event loop turns. */
export class Session extends Mail implements AsyncDisposable {
  /** The session as it was opened. */
  readonly info: wire.Session;
  readonly id: string;
  readonly agent: string;
  /** Aborts when the session ends: with NotLiveError, ClosedError or DeniedError. An outage does not end it. */
  readonly signal: AbortSignal;
  /**
   * Aborts with the session or, before that, with a RetiredError when an operator retires it. Its leases are then still
   * good: stop working, close it, and open no other.
   */
  readonly untilRetired: AbortSignal;
  /** The least time between a lapse and the mesh granting the same to another: what a holder has to stop in. */
  readonly marginMs: number;
  readonly #actor: Actor;
  readonly #presence: Presence;
  readonly #acquirer: Acquirer;
  readonly #taker: Taker;
  #closed: Promise<void> | undefined;

  /** @internal */
  constructor(actor: Actor, opened: number) {
    super(actor);
    this.#actor = actor;
    this.#presence = new Presence(actor, opened);
    this.#acquirer = new Acquirer(actor, this.#presence);
    this.#taker = new Taker(actor, this.#presence);
    this.info = actor.info;
    this.id = actor.info.id;
    this.agent = actor.info.agent;
    this.signal = actor.life.signal;
    this.untilRetired = this.#presence.wanted.signal;
    this.marginMs = this.#presence.trust.marginMs;
    reportCrash(actor);
  }

  /**
   * Takes a lease on all of the resources or on none. If another session or another task of this one still holds any
   * after `waitMs`, it rejects with HeldError. An acquire that is aborted is withdrawn.
   */
  async acquire(resources: string | readonly string[], options: AcquireOptions = {}): Promise<Lease> {
    return await this.#acquirer.acquire(resources, options);
  }

  /** Calls `use` under a lease, and releases that. If it was lost before `use` returned, this rejects. */
  async withLease<T>(
    resources: string | readonly string[],
    use: (lease: Lease) => T | Promise<T>,
    options: AcquireOptions = {},
  ): Promise<T> {
    const lease = await this.acquire(resources, options);
    try {
      const result = await use(lease);
      if (!(lease.signal.reason instanceof ClosedError)) {
        lease.check();
      }
      return result;
    } finally {
      await lease.release();
    }
  }

  /**
   * Passes one item of a queue after another to a handler. It resolves once `signal` aborts, or the session is retired
   * or closed, and the handler has returned. It rejects if the session ends in any other way.
   *
   * Stopping aborts the attempt's signal. If the handler then throws, its item is given back as no failure.
   */
  async work(queue: string, handler: Handler, options: CallOptions = {}): Promise<void> {
    await work(this.#taker, queue, handler, options.signal, this.untilRetired);
  }

  /**
   * Waits through outages for an item, and starts an attempt at it, which the caller must end and release. A session
   * has one attempt at a time, so this also waits for the last to be over. A take that is aborted is withdrawn.
   */
  async take(queue: string = wire.DEFAULT_QUEUE, options: CallOptions = {}): Promise<Attempt> {
    return new Attempt(await this.#taker.take(queue, options.signal));
  }

  /** Adds an item as this session. */
  async add(spec: ItemSpec, options: CallOptions = {}): Promise<wire.AddReply> {
    return await this.call("agent.work.add", spec, options);
  }

  /** Says what the session is doing, and returns once that is stored. With no note, the last one stays. */
  async setStatus(status: wire.Status, note?: string, options: CallOptions = {}): Promise<void> {
    const last = now() + RETRY_FOR_MS;
    while (now() < last) {
      const reply = await this.call("agent.beat", { status, note }, options); // The mesh waits before it says pending.
      if (!reply.pending) {
        return;
      }
    }
    throw new UnavailableError("the mesh has yet to store the status");
  }

  /** Says that the session is getting on, so that it is not taken for stalled. Call it as often as you like. */
  progress(): void {
    this.#presence.progress(this.info.stall_ms);
  }

  /** Calls any of an agent's endpoints as this session. Nothing watches over a lease or an item that is got so. */
  async call<E extends SessionEndpoint>(
    endpoint: E,
    request: SessionRequestOf<E>,
    options: CallOptions = {},
  ): Promise<ReplyOf<E>> {
    return await this.#actor.call(endpoint, request, { signal: options.signal });
  }

  /** Signs out and frees the session's leases, so stop what they protect first. It is no error if it has ended. */
  async close(options: CloseOptions = {}): Promise<void> {
    if (!Number.isSafeInteger(options.exitCode ?? 0)) {
      throw new InvalidError(`exitCode must be a whole number, not ${quote(options.exitCode)}`);
    }
    this.#closed ??= this.#signOut(options);
    await abortable(this.#closed, options.signal);
  }

  async #signOut({ exitCode, note = "" }: CloseOptions): Promise<void> {
    if (this.signal.aborted) {
      return;
    }
    const request = { exit_code: exitCode, note: cut(note, wire.MAX_NOTE_BYTES) };
    this.#actor.life.abort(new ClosedError(`session ${this.id} was closed`));
    try {
      await this.#actor.caller.call(this.#actor.encode("agent.session.close", request));
    } catch (error) {
      if (!(error instanceof NotLiveError)) {
        throw error;
      }
    }
  }

  /** Closes the session. It cannot see whether its block threw, as {@link Client.withSession} does. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.close();
  }
}
