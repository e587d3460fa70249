import type { Actor } from "./actor.js";
import { ANSWER_MS } from "./caller.js";
import { backoff, now } from "./clock.js";
import { RetiredError } from "./errors.js";
import * as wire from "./generated/wire.js";
import type { Grant } from "./grant.js";
import { Unanswered } from "./link.js";
import { subjectOf } from "./request.js";
import { ignore, Latch, Scope, waitUntil } from "./signals.js";
import { quote } from "./text.js";
import { Trust } from "./trust.js";

const MAX_BEAT_BACKOFF_MS = 2000;

/** Beats until a session ends, and acts on the answers. */
export class Presence {
  readonly trust: Trust;
  /** Aborts when the session is retired, or else when it ends. */
  readonly wanted: Scope;
  readonly #actor: Actor;
  /** When the next beat is due, and what cuts short the wait for it. */
  #due: number;
  #hurried = new Latch();
  #lastSent: number;
  #unanswered = false;
  #progress = false;

  /** `opened` is when the session's opening was first sent. */
  constructor(actor: Actor, opened: number) {
    this.#actor = actor;
    this.#lastSent = opened;
    this.#due = opened + actor.info.interval_ms;
    this.trust = new Trust(actor, opened);
    this.wanted = new Scope(actor.life.signal);
    this.#listen();
    this.#keepAlive().catch(ignore);
  }

  /** Starts trusting a grant, once a recent beat allows it. */
  async adopt(grant: Grant, signal: AbortSignal): Promise<void> {
    await this.trust.adopt(grant, this.beatNow, signal);
  }

  readonly beatNow = (): void => {
    this.#beatBy(now());
  };

  /** Has a beat report progress, well within a limit on stalling, if there is one. */
  progress(stallMs: number | undefined): void {
    if (stallMs) {
      this.#progress = true;
      this.#beatBy(this.#lastSent + stallMs / 8);
    }
  }

  #beatBy(time: number): void {
    if (time < this.#due) {
      this.#due = time;
      this.#hurried.open();
    }
  }

  #listen(): void {
    const { caller, info, life } = this.#actor;
    const retryBeat = (): void => {
      if (this.#unanswered) {
        this.beatNow();
      }
    };
    caller.link.onReconnect.add(retryBeat);
    life.own({ [Symbol.dispose]: () => caller.link.onReconnect.delete(retryBeat) });
    // The notice only hastens the beat that brings the same news.
    const retiring = subjectOf(caller.fleet, `agent.session.retiring.${info.id}`, info.agent);
    life.own(caller.link.listen(retiring, this.beatNow));
  }

  /** It rejects when the session ends. */
  async #keepAlive(): Promise<never> {
    const { info, life } = this.#actor;
    let retries;
    for (;;) {
      life.signal.throwIfAborted();
      while (now() < this.#due) {
        this.#hurried = new Latch();
        await waitUntil(this.#due, this.#hurried.opened, life.signal);
      }
      this.#lastSent = now();
      this.#due = this.#lastSent + info.interval_ms;
      this.#unanswered = true;
      try {
        await this.#beat(this.#lastSent);
        this.#unanswered = false;
        retries = undefined;
      } catch (error) {
        this.#actor.notice(error);
        retries ??= backoff(Math.min(info.interval_ms / 2, MAX_BEAT_BACKOFF_MS));
        this.#due = Math.min(this.#due, now() + retries.next().value);
      }
    }
  }

  async #beat(sent: number): Promise<void> {
    const { caller, info, life } = this.#actor;
    const progress = this.#progress;
    this.#progress = false;
    const fences = this.trust.fences.slice(0, wire.MAX_FENCES);
    const request = this.#actor.encode("agent.beat", { fences, progress: progress || undefined });
    // Leave time to reconnect and beat again within the grace.
    const timeoutMs = Math.min((info.grace_ms - info.interval_ms) / 2, ANSWER_MS);
    let reply;
    try {
      reply = await caller.send(request, timeoutMs, life.signal);
    } catch (error) {
      this.#progress ||= progress;
      if (error instanceof Unanswered && error.fault === "timed out") {
        caller.mover.leave("agent.beat", sent); // A connection that has gone dark looks like no other fault.
      }
      throw error;
    }
    this.trust.revoke(reply.lost ?? []);
    this.trust.extend(sent);
    if (reply.retiring) {
      this.wanted.abort(retired(reply.retiring));
    }
  }
}

function retired({ by, note }: wire.Retirement): RetiredError {
  const who = by ? ` by ${quote(by)}` : "";
  const why = note ? ` (${quote(note)})` : "";
  return new RetiredError(`the session was retired${who}${why}; close it, and open no other`);
}
