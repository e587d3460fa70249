import type { Actor } from "./actor.js";
import { now, Timer } from "./clock.js";
import { refused } from "./errors.js";
import type { Grant } from "./grant.js";
import { abortable, Latch } from "./signals.js";

/** Ends a session's grants before the mesh may give them to another. */
export class Trust {
  /** The least time between a lapse and the mesh granting the same to another. */
  readonly marginMs: number;
  readonly #actor: Actor;
  readonly #grants = new Set<Grant>();
  /** Trust never goes past it. */
  readonly #limit: number;
  #until = -Infinity;
  #lapse: Timer | undefined;
  #extended = new Latch();

  /** `opened` is when the session's opening was first sent. */
  constructor(actor: Actor, opened: number) {
    const { info, life } = actor;
    const lifetimeMs = Date.parse(info.expires_at) - Date.parse(info.started_at);
    this.#actor = actor;
    this.marginMs = Math.min(info.grace_ms, lifetimeMs) / 10;
    // The lifetime began between the send and the reply. Trust assumes the one, and the session's signal the other.
    this.#limit = opened + lifetimeMs - this.marginMs;
    life.at(now() + lifetimeMs, () => {
      life.abort(refused({ code: "not_live", reason: "expired", message: `session ${info.id} reached its lifetime` }));
    });
    life.own({ [Symbol.dispose]: () => this.#lapse?.cancel() });
    this.extend(opened);
  }

  /** The fences of the leases that are trusted. */
  get fences(): number[] {
    return Array.from(this.#grants, (grant) => grant.fence).filter((fence) => fence !== undefined);
  }

  /** Counts an answered beat from when it was sent: a slow reply must not lengthen the trust. */
  extend(sent: number): void {
    this.#check(); // What has lapsed never returns, even if its timer is late.
    if (this.#actor.life.signal.aborted) {
      return;
    }
    this.#until = Math.min(sent + this.#actor.info.grace_ms * 0.9, this.#limit);
    this.#lapse?.cancel();
    this.#lapse = new Timer(this.#until, this.#check);
    this.#extended.open();
    this.#extended = new Latch();
  }

  revoke(fences: readonly number[]): void {
    for (const grant of this.#grants) {
      if (grant.fence !== undefined && fences.includes(grant.fence)) {
        grant.lose("revoked");
      }
    }
  }

  /** Takes a grant into its care. A grant proves nothing about silence, so after an outage that takes a beat. */
  async adopt(grant: Grant, beatNow: () => void, signal: AbortSignal): Promise<void> {
    while (now() >= this.#until) {
      if (now() >= this.#limit) {
        grant.lose("lapsed");
        grant.signal.throwIfAborted();
      }
      beatNow();
      await abortable(this.#extended.opened, signal);
    }
    signal.throwIfAborted();
    const ended = this.#actor.life.signal;
    this.#grants.add(grant);
    grant.own({ [Symbol.dispose]: () => this.#grants.delete(grant) });
    grant.beforeEachLook(this.#check);
    grant.whenAborts(ended, () => {
      this.#check(); // A lapse that came first is the cause, whichever timer ran first.
      grant.lose("session_ended", ended.reason);
    });
  }

  readonly #check = (): void => {
    if (now() >= this.#until) {
      for (const grant of this.#grants) {
        grant.lose("lapsed");
      }
    }
  };
}
