import type { Actor } from "./actor.js";
import { CONFIRM_MS, ROUND_MS } from "./caller.js";
import { now } from "./clock.js";
import { ClosedError, NotLiveError, StaleFenceError } from "./errors.js";
import * as wire from "./generated/wire.js";
import { Grant } from "./grant.js";
import type { Presence } from "./presence.js";
import type { ReplyOf, SessionEndpoint, SessionRequestOf } from "./request.js";
import { ignore, Scope, waitUntil } from "./signals.js";
import { cut } from "./text.js";

/** A take that got an item, with all that is known of it. */
export type Taken = wire.TakeReply & { item: wire.Item; attempt: wire.Attempt };

type Fenced<E extends SessionEndpoint> = Omit<SessionRequestOf<E>, "item" | "fence">;
type Concluding = "agent.work.complete" | "agent.work.fail" | "agent.work.wait";

/** This spares a quick attempt the request that would tell it of a cancellation. */
const WATCH_AFTER_MS = 200;

/** The state of an attempt. Its grant may end long before the mesh is known to have ended it. */
export class Assignment {
  readonly actor: Actor;
  readonly taken: Taken;
  readonly grant: Grant;
  /** Aborts once the mesh is known to have ended the attempt, so that the session may take another. */
  readonly open: Scope;
  /** Aborts when the worker is told to stop. What has happened then gets only a little longer to be recorded. */
  readonly stop: AbortSignal | undefined;
  readonly #presence: Presence;
  /** The requests under way that may end the attempt. */
  readonly #ending = new Set<Promise<unknown>>();
  #released: Promise<void> | undefined;
  #deadline = Infinity;

  constructor(actor: Actor, presence: Presence, taken: Taken, stop: AbortSignal | undefined) {
    this.actor = actor;
    this.taken = taken;
    this.stop = stop;
    this.grant = new Grant(`the attempt at item ${taken.item.id}`);
    this.open = new Scope(actor.life.signal);
    this.#presence = presence;
  }

  /** Whether it is yet to be concluded or given back. */
  get unsettled(): boolean {
    return !this.open.signal.aborted && !this.#released;
  }

  /** The time until its item's limit, which may be Infinity. */
  get leftMs(): number {
    return Math.max(this.#deadline - now(), 0);
  }

  /** Starts trusting the attempt, and watching for its end. */
  async begin(signal: AbortSignal): Promise<void> {
    const { item, left_ms = 0 } = this.taken;
    if (item.timeout_ms) {
      const stopMs = Math.min(item.timeout_ms / 10, this.#presence.trust.marginMs); // The mesh added it.
      this.#deadline = now() + left_ms - stopMs;
    }
    await this.#presence.adopt(this.grant, signal);
    if (item.timeout_ms) {
      this.grant.beforeEachLook(this.#checkTime);
      this.grant.at(this.#deadline, this.#checkTime);
    }
    this.grant.at(now() + WATCH_AFTER_MS, () => {
      this.#watch(this.grant.signal).catch(ignore);
    });
  }

  readonly #checkTime = (): void => {
    if (now() >= this.#deadline) {
      this.grant.lose("timed_out");
    }
  };

  progress(): void {
    const limits = [this.taken.attempt.stall_ms, this.actor.info.stall_ms].filter((ms) => ms !== undefined);
    this.#presence.progress(limits.length > 0 ? Math.min(...limits) : undefined);
  }

  /** Sends a request under the attempt's fence. */
  async write<E extends SessionEndpoint>(endpoint: E, request: Fenced<E>, signal?: AbortSignal): Promise<ReplyOf<E>> {
    const fenced: object = { ...request, ...this.#name };
    try {
      return await this.actor.call(endpoint, fenced as SessionRequestOf<E>, { signal });
    } catch (error) {
      if (!signal?.aborted) {
        this.#notice(error);
      }
      throw error;
    }
  }

  /** Sends a request that ends the attempt, unless the item that it returns is still running. */
  async conclude<E extends Concluding>(endpoint: E, request: Fenced<E>, signal?: AbortSignal): Promise<wire.Item> {
    return await this.#mayEnd(async () => {
      const { item } = await this.write(endpoint, request, this.#unlessOwn(signal));
      if (item.state !== "running") {
        this.#finish();
      }
      return item;
    });
  }

  async spend(key: string, units: number, signal?: AbortSignal): Promise<wire.SpendReply> {
    return await this.#mayEnd(async () => {
      const reply = await this.write("agent.budget.spend", { key, units }, this.#unlessOwn(signal));
      if (reply.capped) {
        this.grant.lose("capped");
        this.#finish();
        this.grant.signal.throwIfAborted();
      }
      return reply;
    });
  }

  /** Gives the item back as no failure. It never rejects, and after a few seconds goes on in the background. */
  async release(note: string): Promise<void> {
    this.#released ??= this.#giveBack(note);
    await waitUntil(now() + CONFIRM_MS, this.#released);
  }

  async #giveBack(note: string): Promise<void> {
    this.grant.refresh();
    this.grant.abort(new ClosedError("the attempt was released"));
    if (this.leftMs === 0) {
      await this.#watch(this.open.signal).catch(ignore); // The mesh is about to end it as timed out.
    } else if (!this.open.signal.aborted) {
      const request = { ...this.#name, note: cut(note, wire.MAX_NOTE_BYTES) };
      await this.actor.insist("agent.work.release", request).catch(ignore);
    }
    this.#finish();
    this.#presence.progress(this.taken.attempt.stall_ms); // The session may show as stalled by this attempt.
  }

  /** Returns once the mesh has ended the attempt. */
  async #watch(signal: AbortSignal): Promise<void> {
    try {
      for (;;) {
        await this.actor.insist("agent.work.watch", { ...this.#name, wait_ms: ROUND_MS }, { signal });
      }
    } catch (error) {
      signal.throwIfAborted();
      await Promise.allSettled(this.#ending); // The news may be of our own request, whose answer is still to come.
      this.#notice(error);
    }
  }

  async #mayEnd<T>(ask: () => Promise<T>): Promise<T> {
    const asking = ask();
    this.#ending.add(asking);
    try {
      return await asking;
    } finally {
      this.#ending.delete(asking);
    }
  }

  /** Ending the attempt aborts its own signal, perhaps before the answer is here. */
  #unlessOwn(signal: AbortSignal | undefined): AbortSignal | undefined {
    return signal === this.grant.signal ? undefined : signal;
  }

  #notice(error: unknown): void {
    if (error instanceof StaleFenceError || error instanceof NotLiveError) {
      this.grant.refresh();
      this.grant.lose("revoked", error);
      this.#finish();
    }
  }

  #finish(): void {
    const over = new ClosedError("the attempt is over");
    this.grant.abort(over);
    this.open.abort(over);
  }

  get #name(): { item: string; fence: number } {
    return { item: this.taken.item.id, fence: this.taken.attempt.fence };
  }
}
