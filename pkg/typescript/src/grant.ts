import { type Loss, LostError } from "./errors.js";
import { Scope } from "./signals.js";

const EXPLANATIONS: Record<Loss, string> = {
  lapsed:
    "no beat was answered in time, as when the mesh is out of reach or the event loop is blocked, " +
    "or the session's lifetime is all but over",
  revoked: "the mesh took it away",
  session_ended: "its session ended",
  timed_out: "it ran out of time",
  capped: "the spend has reached its cap",
};

/** The time for which a lease or an attempt can be trusted. Once it is over, it never comes back. */
export class Grant extends Scope {
  /** A lease's fence, which beats ask about. */
  readonly fence: number | undefined;
  readonly #what: string;
  readonly #deadlines: (() => void)[] = [];

  constructor(what: string, fence?: number) {
    super();
    this.#what = what;
    this.fence = fence;
    // No timer runs while the event loop is blocked, so every look at the signal reads the clock first.
    const inherited = (key: keyof AbortSignal): PropertyDescriptor => ({
      get: (): unknown => {
        this.refresh();
        return Reflect.get(AbortSignal.prototype, key, this.signal);
      },
    });
    Object.defineProperties(this.signal, {
      aborted: inherited("aborted"),
      reason: inherited("reason"),
      throwIfAborted: inherited("throwIfAborted"),
    });
  }

  /** Has `check` called before every look at the signal. It should end the grant if its time is up. */
  beforeEachLook(check: () => void): void {
    this.#deadlines.push(check);
  }

  refresh(): void {
    for (const check of this.#deadlines) {
      check();
    }
  }

  lose(why: Loss, cause?: unknown): void {
    const detail = cause instanceof Error ? ` (${cause.message})` : "";
    const message = `${this.#what} was lost: ${EXPLANATIONS[why]}${detail}`;
    this.abort(new LostError(why, message, cause === undefined ? undefined : { cause }));
  }

  override abort(reason: unknown): void {
    this.#deadlines.length = 0;
    super.abort(reason);
  }
}
