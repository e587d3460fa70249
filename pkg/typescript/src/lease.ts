import type { Actor } from "./actor.js";
import { CONFIRM_MS } from "./caller.js";
import { now } from "./clock.js";
import { ClosedError, LostError } from "./errors.js";
import type * as wire from "./generated/wire.js";
import type { Grant } from "./grant.js";
import { type CallOptions, waitUntil } from "./signals.js";

/** How to write a record. */
export interface PutOptions extends CallOptions {
  /** Makes the write a ConflictError unless the record is at this version. One never written is at 0. */
  ifVersion?: number | undefined;
}

/**
 * The use of resources, for as long as its signal has not aborted. Always release it, also after a loss: that is how
 * the SDK learns that its holder has stopped.
 */
export class Lease implements AsyncDisposable {
  /** The lease as it was granted. */
  readonly info: wire.Lease;
  readonly #actor: Actor;
  readonly #grant: Grant;
  readonly #release: () => Promise<void>;
  #released: Promise<void> | undefined;
  /** Set once a call has thrown because of the loss. */
  #told = false;

  /** @internal */
  constructor(actor: Actor, info: wire.Lease, grant: Grant, release: () => Promise<void>) {
    this.info = info;
    this.#actor = actor;
    this.#grant = grant;
    this.#release = release;
  }

  /** Higher than that of every earlier holder. Pass it to what the lease protects, so that it can refuse older ones. */
  get fence(): number {
    return this.info.fence;
  }

  /** Which of its resource's slots it holds, from 0, if it is of that kind. */
  get slot(): number | undefined {
    return this.info.slot;
  }

  /**
   * Aborts with a LostError when the lease can no longer be trusted, or with a ClosedError when it is released. Each
   * look at it reads the clock, so it is right even straight after the event loop was blocked.
   */
  get signal(): AbortSignal {
    this.#grant.refresh();
    return this.#grant.signal;
  }

  /** Throws the signal's reason if it has one. Call it before each step that the lease protects. */
  check(): void {
    if (this.signal.aborted) {
      this.#told = true;
      throw this.signal.reason;
    }
  }

  /**
   * Writes a record of JSON that the lease covers. Once the lease is gone that rejects with StaleFenceError or
   * NotLiveError, whatever this process believes.
   */
  async put(resource: string, value: unknown, options: PutOptions = {}): Promise<wire.Record> {
    const request = { fence: this.fence, resource, value, if_version: options.ifVersion };
    try {
      const reply = await this.#actor.call("agent.record.put", request, { signal: options.signal });
      return reply.record;
    } catch (error) {
      this.#told ||= this.signal.aborted;
      throw error;
    }
  }

  /**
   * Aborts the signal and frees the lease, so stop what it protects first. It never rejects. If the mesh has not
   * confirmed it within five seconds, it returns, and the release goes on in the background.
   */
  async release(): Promise<void> {
    if (!this.signal.aborted) {
      this.#grant.abort(new ClosedError("the lease was released"));
    }
    this.#released ??= this.#release();
    await waitUntil(now() + CONFIRM_MS, this.#released);
  }

  /** Releases the lease. If it had been lost, and neither check() nor put() has said so, this throws the LostError. */
  async [Symbol.asyncDispose](): Promise<void> {
    await this.release();
    if (!this.#told && this.signal.reason instanceof LostError) {
      throw this.signal.reason;
    }
  }
}
