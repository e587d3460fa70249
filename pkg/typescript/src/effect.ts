import type { Assignment } from "./assignment.js";
import { ANSWER_MS } from "./caller.js";
import { ConflictError, InvalidError, NotStartedError } from "./errors.js";
import * as wire from "./generated/wire.js";
import { ignore, linger } from "./signals.js";
import { cut, quote } from "./text.js";

/**
 * Does something outside the mesh, and stops if the attempt's signal aborts. A string that it returns is kept as the
 * receipt. If it throws anything but a NotStartedError, it is unknown whether it happened.
 */
export type Perform = (signal: AbortSignal) => unknown;

/**
 * Finds out whether an earlier try happened. It returns the receipt or true if so, and false or null if not. It must
 * throw rather than guess. An empty string is refused, since it could mean either.
 */
export type ReadBack = (signal: AbortSignal) => string | boolean | null | Promise<string | boolean | null>;

/** How to perform an effect. */
export interface EffectOptions {
  /** Decides about an earlier try whose outcome is unknown. Without it, that is left to a person. */
  check?: ReadBack | undefined;
  /** Says what the action is. It must be the same in every attempt. */
  intent?: string | undefined;
}

/**
 * One action of an item, which is taken at most once.
 *
 * @internal
 */
export class Effect {
  readonly #assignment: Assignment;
  readonly #signal: AbortSignal;
  readonly #key: string;
  readonly #options: EffectOptions;

  constructor(assignment: Assignment, key: string, options: EffectOptions) {
    this.#assignment = assignment;
    this.#signal = assignment.grant.signal;
    this.#key = key;
    this.#options = options;
  }

  /** Returns the receipt, once the effect is committed. */
  async run(perform: Perform): Promise<string> {
    if (typeof perform !== "function") {
      throw new InvalidError(`effect ${quote(this.#key)} needs a function to call, not ${quote(perform)}`);
    }
    const begun = await this.#begin().catch((error: unknown) => this.#readBack(error));
    const effect = begun.state === "committed" ? begun : await this.#perform(perform);
    return effect.receipt ?? "";
  }

  async #begin(): Promise<wire.Effect> {
    this.#signal.throwIfAborted();
    using patience = linger(this.#signal, ANSWER_MS); // With the answer it can be settled as absent, not unknown.
    const request = { key: this.#key, intent: this.#options.intent };
    const reply = await this.#assignment.write("agent.effect.begin", request, patience.signal);
    return reply.effect;
  }

  /** Gets past a refusal to begin, if that is for an unknown outcome of this very effect. */
  async #readBack(refusal: unknown): Promise<wire.Effect> {
    const { check, intent = "" } = this.#options;
    const earlier = refusal instanceof ConflictError ? refusal.effect : undefined;
    const same = earlier?.key === this.#key && (earlier.intent ?? "") === intent.toWellFormed();
    if (!check || !same || earlier.state !== "unknown") {
      throw refusal;
    }
    const found: unknown = await check(this.#signal);
    if (found === true || (typeof found === "string" && found !== "")) {
      return await this.#settle("committed", found);
    }
    // An empty string or a forgotten return could mean either, and a wrong guess skips the action or takes it twice.
    if (found !== false && found !== null) {
      throw new InvalidError(
        `the check of effect ${quote(this.#key)} returned ${quote(found)}; ` +
          "return the receipt or true if it happened, and false or null if it did not",
      );
    }
    await this.#settle("absent");
    return await this.#begin();
  }

  async #perform(perform: Perform): Promise<wire.Effect> {
    // The leave to act may have been slow to come. Nothing is awaited between this look and the action.
    if (this.#signal.aborted) {
      await this.#settle("absent").catch(ignore);
      throw this.#signal.reason;
    }
    let receipt;
    try {
      receipt = await perform(this.#signal);
    } catch (error) {
      // An effect that stays open becomes unknown when its attempt ends.
      await this.#settle(error instanceof NotStartedError ? "absent" : "unknown").catch(ignore);
      throw error;
    }
    return await this.#settle("committed", receipt);
  }

  /** This outlasts the attempt's signal, and cuts a long receipt, since what has happened must be recorded. */
  async #settle(state: "committed" | "absent" | "unknown", returned?: unknown): Promise<wire.Effect> {
    using patience = linger(this.#assignment.stop, ANSWER_MS);
    const receipt = typeof returned === "string" ? cut(returned, wire.MAX_RECEIPT_BYTES) : undefined;
    const request = { key: this.#key, state, receipt };
    const reply = await this.#assignment.write("agent.effect.settle", request, patience.signal);
    return reply.effect;
  }
}
