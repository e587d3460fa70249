import type { Actor } from "./actor.js";
import { Assignment, type Taken } from "./assignment.js";
import { ROUND_MS } from "./caller.js";
import { isPassing, StaleFenceError } from "./errors.js";
import type * as wire from "./generated/wire.js";
import type { Presence } from "./presence.js";
import { newRequestId, type SessionRequestOf } from "./request.js";
import { abortable, ignore, Latch, onAbort, Scope } from "./signals.js";
import { parseName } from "./text.js";

type Request = SessionRequestOf<"agent.work.take">;

/** Gets a session its attempts, one at a time, and leaves no item with nobody. */
export class Taker {
  readonly #actor: Actor;
  readonly #presence: Presence;
  /** Set from a take until its attempt is over, since the mesh would give a second take the same attempt. */
  #turn: Latch | undefined;

  constructor(actor: Actor, presence: Presence) {
    this.#actor = actor;
    this.#presence = presence;
  }

  /** Waits through outages for an item. `stop` is for {@link Assignment.stop}. */
  async take(queue: string, signal: AbortSignal | undefined, stop?: AbortSignal): Promise<Assignment> {
    const name = parseName("queue", queue);
    using scope = new Scope(signal, this.#actor.life.signal);
    while (this.#turn) {
      await abortable(this.#turn.opened, scope.signal);
    }
    scope.signal.throwIfAborted();
    this.#turn = new Latch();

    const assignment = this.#assign(await this.#waitInLine(name, scope.signal), stop);
    try {
      await assignment.begin(scope.signal);
    } catch (error) {
      void assignment.release("its worker could not start");
      throw error;
    }
    return assignment;
  }

  /** Returns an item, or else sees to it that the turn ends. */
  async #waitInLine(queue: string, signal: AbortSignal): Promise<Taken> {
    for (;;) {
      const request = { request_id: newRequestId(), queue, wait_ms: ROUND_MS };
      try {
        const reply = await this.#actor.call("agent.work.take", request, { signal });
        if (isTaken(reply)) {
          return reply;
        }
      } catch (error) {
        if (signal.aborted) {
          void this.#abandon(request);
          throw signal.reason;
        }
        if (!isPassing(error) && !(error instanceof StaleFenceError)) {
          this.#endTurn();
          throw error;
        }
      }
    }
  }

  /** Repeating a take with no wait returns what it was granted, or else uses up its id, so that no copy can be. */
  async #abandon(request: Request): Promise<void> {
    const reply = await this.#actor.insist("agent.work.take", { ...request, wait_ms: 0 }).catch(ignore);
    if (reply && isTaken(reply)) {
      await this.#assign(reply).release("its worker had stopped waiting");
    } else {
      this.#endTurn();
    }
  }

  #assign(taken: Taken, stop?: AbortSignal): Assignment {
    const assignment = new Assignment(this.#actor, this.#presence, taken, stop);
    onAbort(assignment.open.signal, () => {
      this.#endTurn();
    });
    return assignment;
  }

  #endTurn(): void {
    this.#turn?.open();
    this.#turn = undefined;
  }
}

function isTaken(reply: wire.TakeReply): reply is Taken {
  return reply.attempt !== undefined && reply.item !== undefined;
}
